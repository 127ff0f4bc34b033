-- Makes the tables that several methods write to.

-- Atoms lined up for cutting, with the smoothed counts at or below each position, and those as counted.
create table rungs (
    unit integer,
    position integer,
    atoms integer[],
    top integer,
    below double[],
    counted_below double[],
    size_below double,
    {{ "amount_below double," if continuous }}
    trust double
);

-- The positions to cut after, and whether the data contradicts the trend that was asked for.
create table solutions (unit integer, stops integer[], contradicted boolean);

-- The atoms that are together after each round of merging, and the merge that joined them.
create table clusters (
    unit integer,
    round integer,
    id integer,
    atoms integer[],
    merged struct(a integer[], b integer[], statistic double, p_value double, reason varchar)
);
