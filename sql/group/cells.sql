-- Reads `tallies`, the class counts of each column, slot and fold; makes `cells`, the counts that each sample
-- trains on: the whole less its own fold. Slots from 1 hold observed values, 0 missing, below -1 special codes.
{% from "parts.sql" import sum_counts %}

create table cells as
with whole as (
    select col, slot, sum(rows)::bigint as rows, {{ sum_counts("mass", classes) }}::bigint[] as mass
    from tallies
    group by all
),

training as (
    select whole.col, samples.fold, whole.slot, scale, whole.rows - coalesce(own.rows, 0) as rows,
        if(own.rows is null, whole.mass, minus(whole.mass, own.mass)) as mass
    from whole
    cross join samples
    left join tallies as own on own.col = whole.col and own.slot = whole.slot and own.fold = samples.fold
)

select *, list_sum(counts) as size
from (select * exclude (scale), on_grid(times(mass, scale)) as counts from training)
