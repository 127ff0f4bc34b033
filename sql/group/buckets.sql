-- Reads `atoms`; makes `buckets`, views of each column drawn without looking at the target, so that tests and
-- estimates on them are unbiased: levels as they are, or ordered values in 5 and up to 100 equal parts.
{% from "parts.sql" import sum_counts %}

create table buckets as
with ranked as (
    select col, fold, ordered, atom, counts, size, count(*) over whole as atoms,
        (sum(size) over (partition by unit order by atom) - size / 2) / sum(size) over whole as midrank
    from atoms
    join units using (unit)
    where trial = 1 and size > 0
    window whole as (partition by unit)
),

viewed as (
    select col, fold, 'fine' as view, if(ordered and atoms > 100, floor(100 * midrank), atom) as bucket, counts, size
    from ranked
    union all
    select col, fold, 'coarse', floor(5 * midrank), counts, size from ranked where ordered
    union all
    select col, fold, 'missing', 1, counts, size from ranked
    union all
    select col, fold, 'missing', 0, counts, size from cells where slot = 0 and size > 0
)

select col, fold, view, bucket, {{ sum_counts("counts", classes) }} as counts, sum(size) as size
from viewed
group by all
