-- Reads `atoms` and `anchors`; fills `rungs`, which lines the atoms up for cutting, with the smoothed counts at
-- or below each position. Many levels line up by class mix, in 64 steps. `trust` is the weight that smoothing
-- leaves on the data: noise in the smoothed counts is that much smaller.
{% from "parts.sql" import sum_counts %}

insert into rungs
with chosen as (
    select unit, method, atom, size, prior, rarest, size / (size + coalesce(list_sum(added), 0)) as trust,
        if(added is null, counts, times(plus(counts, added), trust)) as counts
    from atoms
    join units using (unit)
    join signal using (col, fold)
    left join anchors using (unit, atom)
    where split and method in ('optimal', 'ranked', 'tree', 'mdlp') and unit not in (select unit from rungs)
),

-- Levels sort by the class that they favour, then by how much. With two classes that is the event rate.
leaning as (
    select *, list_position(excess, list_max(excess)) as favoured, round(list_max(excess), 7) as lean
    from (select *, minus(times(counts, 1 / size), prior) as excess from chosen where method = 'ranked')
),

stepped as (
    select unit, atom, atom as step, on_grid(counts) as counts, size, trust from chosen where method <> 'ranked'
    union all
    select unit, atom, ceil(64 * sum(size) over by_mix / sum(size) over (partition by unit)), on_grid(counts), size, trust
    from leaning
    window by_mix as (partition by unit order by favoured = rarest, favoured, if(favoured = rarest, lean, -lean))
    union all
    select unit, null, -1, times(any_value(prior), 0), 0, 0 from chosen group by unit
),

steps as (
    select unit, step, list(atom) as atoms, {{ sum_counts("counts", classes) }} as counts, sum(size) as size,
        sum((size * trust)::decimal(18, 6)) as trusted
    from stepped
    group by all
)

select unit, (row_number() over upwards - 1)::integer as position, atoms, (count(*) over whole - 1)::integer as top,
    {{ sum_counts("counts", classes, "upwards") }} as below, sum(size) over upwards as size_below,
    (sum(trusted) over whole)::double / sum(size) over whole as trust
from steps
window upwards as (partition by unit order by step), whole as (partition by unit)
