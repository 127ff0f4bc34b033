-- Reads `solutions` and `clusters`; makes `proposals`, each unit's groups of observed values, numbered from 1:
-- in their own order where they have one, otherwise by rising share of the rarest class.
{% from "parts.sql" import sum_counts %}

create table proposals as
with from_cuts as (
    select unit, unnest(atoms) as atom, id
    from (
        select unit, atoms, count(cuts.position) over (
            partition by unit order by position rows between unbounded preceding and 1 preceding
        ) as id
        from rungs
        left join (select unit, unnest(stops) as position from solutions) as cuts using (unit, position)
    )
),

from_merges as (
    select unit, unnest(atoms) as atom, id
    from (select * from clusters qualify round = max(round) over (partition by unit))
),

gathered as (
    select unit, split, if(split, coalesce(id, atom), 0) as id, flatten(list(slots)) as slots,
        {{ sum_counts("added", classes, times="repeats", exact=true) }} as added,
        {{ sum_counts("counts", classes, times="repeats") }} as counts, sum(size * repeats) as size
    from atoms
    join units using (unit)
    join signal using (col, fold)
    left join anchors using (unit, atom)
    left join (from from_cuts {{ "union all from from_merges" if "merge" in methods or "leaves" in methods }})
        using (unit, atom)
    group by 1, 2, 3
)

select unit, slots, if(split, added, null) as added, counts, size, row_number() over (
    partition by unit order by if(ordered or method in ('fixed', 'leaves'), 0, round(counts[rarest] / size, 12)), id
)::integer as grp
from gathered
join units using (unit)
