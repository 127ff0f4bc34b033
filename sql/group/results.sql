-- The tables that several methods write to: atoms lined up, the positions cut after, and rounds of merged atoms.

create table rungs (
    unit integer, position integer, atoms integer[], top integer, below double[], size_below double, trust double
);

create table solutions (unit integer, stops integer[], cost double);

create table clusters (
    unit integer, round integer, id integer, atoms integer[],
    merged struct(a integer[], b integer[], statistic double, p_value double, reason varchar)
);
