-- The tables that the methods write to: a cut after a position of `rungs`, or a round of merged atoms.

create table cuts (unit integer, position integer);

create table clusters (
    unit integer, round integer, id integer, atoms integer[],
    merged struct(a integer[], b integer[], statistic double, p_value double, reason varchar)
);
