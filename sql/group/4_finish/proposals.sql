-- Reads `solutions` and `clusters`; makes `proposals`, each unit's groups of observed values, numbered
-- from 1: in their own order where they have one, otherwise by rising share of the rarest class, or mean.
{% from "parts.sql" import sum_counts %}
{% set ordered_by = "amount * tick * scale" if continuous else "counts[rarest]" %}

create table proposals as
with joined as (
    select unit, unnest(atoms) as atom, id
    from (
        select unit, atoms, coalesce(len([stop for stop in stops if stop < position]), 0) as id
        from rungs
        left join solutions using (unit)
{% if "merge" in methods or "leaves" in methods %}
        union all
        select unit, atoms, id
        from clusters
        semi join (select unit, max(round) as round from clusters group by unit) using (unit, round)
{% endif %}
    )
),

gathered as (
    select
        unit,
        split,
        if(split, coalesce(id, atom), 0) as id,
        flatten(list(slots)) as slots,
        round(exact_sum(list_sum(added) * repeats)) as anchored,
        {{ sum_counts("counts", classes, times="repeats") }} as counts,
        {{ "sum(sums[1]) as amount," if continuous }}
        sum(size * repeats) as size
    from atoms
    join units using (unit)
    join signal using (col, sample)
    left join anchors using (unit, atom)
    left join joined using (unit, atom)
    group by 1, 2, 3
)

select
    unit, slots, counts, size,
    {{ "amount * tick * scale as lifted," if continuous }}
    if(split, anchored, null) as anchored,
    row_number() over (
        partition by unit
        order by if(ordered or method in ('fixed', 'leaves'), 0, round({{ ordered_by }} / size, 12)), id
    )::integer as grp
from gathered
join units using (unit)
