-- The tables that the methods write to: trends, atoms lined up, the positions cut after, rounds of merged
-- atoms, and the leaves of interactions.

create table trends (col bigint, fold bigint, bucket double, atoms integer[], counts double[], size double, toward double[]);

create table rungs (
    unit integer, position integer, atoms integer[], top integer, below double[], size_below double, trust double
);

create table solutions (unit integer, stops integer[], cost double);

create table clusters (
    unit integer, round integer, id integer, atoms integer[],
    merged struct(a integer[], b integer[], statistic double, p_value double, reason varchar)
);

create table leaves (unit integer, masks bigint[], id integer);
