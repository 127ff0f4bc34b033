-- Reads `atoms`; makes `buckets`, views of each column drawn without looking at the target, so that tests and
-- estimates on them are unbiased: levels as they are, or ordered values in 5 parts, in small parts, and as two
-- tails and a middle.
{% from "parts.sql" import sum_counts %}

create table buckets as
with ranked as (
    select col, fold, ordered, atom, counts, size, count(*) over whole as atoms,
        least(greatest(floor(sum(size) over whole / 5), 2), 128) as parts,
        (sum(size) over (partition by unit order by atom) - size / 2) / sum(size) over whole as midrank
    from atoms
    join units using (unit)
    where trial = 1 and size > 0
    window whole as (partition by unit)
),

viewed as (
    select col, fold, 'fine' as view, if(ordered and atoms > parts, floor(parts * midrank), atom) as bucket,
        if(ordered, atom, null) as atom, counts, size
    from ranked
    union all
    select col, fold, 'coarse', floor(5 * midrank), null, counts, size from ranked where ordered
    union all
    select col, fold, 'tails', (midrank > 0.05)::int + (midrank > 0.95)::int, null, counts, size
    from ranked
    where ordered and atoms > 10
    union all
    select col, fold, 'missing', 1, null, counts, size from ranked
    union all
    select col, fold, 'missing', 0, null, counts, size from cells where slot = 0 and size > 0
)

select col, fold, view, bucket, list(atom) filter (atom is not null) as atoms,
    {{ sum_counts("counts", classes) }} as counts, sum(size) as size
from viewed
group by all
