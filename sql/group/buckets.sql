-- Reads `atoms`; makes `buckets`, views of each column drawn without looking at the target, so that tests and
-- estimates on them are unbiased: levels as they are, or ordered values in 5 parts, in small parts, and as two
-- tails and a middle.
{% from "parts.sql" import sum_counts %}

create table buckets as
with ranked as (
    select col, fold, ordered, atom, repeats, counts, size, count(*) over whole as atoms, sum(size) over whole as total,
        sum(size) over (partition by unit order by atom) - size / 2 as middle
    from atoms
    join (select unit, col, fold, ordered from units where trial = 1) using (unit)
    where size > 0
    window whole as (partition by unit)
),

viewed as (
    select col, fold, unnest(['fine', 'coarse', 'tails', 'missing']) as view, unnest([
        if(ordered and atoms > parts, floor(parts * midrank), atom),
        if(ordered, floor(5 * midrank), null),
        if(ordered and atoms > 10, (midrank > 0.05)::int + (midrank > 0.95)::int, null),
        1
    ]) as bucket, atom, repeats, counts, size
    from (select *, middle / total as midrank, least(greatest(floor(total / 5), 2), 128) as parts from ranked)
    union all
    select col, fold, 'missing', 0, null, 1, counts, size from cells where slot = 0 and size > 0
)

select col, fold, view, bucket, min(atom) as first_atom, max(atom) as last_atom, max(repeats // merged) as repeats,
    {{ sum_counts("counts", classes, times="merged") }} as counts, sum(size * merged) as size
from (select *, if(view = 'missing', repeats, 1) as merged from viewed where bucket is not null)
group by col, fold, view, bucket
