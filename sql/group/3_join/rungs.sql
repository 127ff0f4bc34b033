-- Reads `atoms` and `anchors`; fills `rungs`, which lines the atoms up for cutting, with the smoothed
-- counts at or below each position. Many levels line up by class mix, or by their mean band.
-- `trust` is the weight that smoothing leaves on the data.
{% from "parts.sql" import sum_counts %}
{% set amount = "amount," if continuous else "" %}

insert into rungs
with chosen as (
    select
        unit, method, prior, rarest, atom, repeats, size, trust,
        {{ "sums[1] as amount," if continuous }}
        atoms.counts as counted,
        if(added is null, counted, times(plus(counted, added), trust)) as counts
    from (
        -- Rows of next to no weight can have a size of 0.
        select *, if(size > 0, size / (size + coalesce(list_sum(added), 0)), 0) as trust
        from atoms
        join units using (unit)
        join signal using (col, sample)
        left join anchors using (unit, atom)
        where split and method in ('optimal', 'ranked', 'tree', 'mdlp')
    ) as atoms
),

stepped as (
    select unit, atom, repeats, counts, counted, size, trust, {{ amount }} atom as step
    from chosen
{% if "ranked" in methods %}
    where method <> 'ranked'

    union all

    -- Levels sort by the class that they favour, then by how much: with two, by the event rate.
    select unit, atom, repeats, counts, counted, size, trust, {{ amount }} ceil(
        {{ tuned.ranked_steps }} * sum(size * repeats) over by_mix / sum(size * repeats) over whole
    ) as step
    from (
        select
            *,
{% if continuous %}
            rarest as favoured,
            round(list_dot_product(excess, range({{ classes }})), 7) as lean
{% else %}
            list_position(excess, list_max(excess)) as favoured,
            round(list_max(excess), 7) as lean
{% endif %}
        from (
            select *, minus(times(counts, 1 / size), prior) as excess
            from chosen
            where method = 'ranked'
        )
    )
    window
        whole as (partition by unit),
        by_mix as (
            partition by unit
            order by favoured = rarest, favoured, if(favoured = rarest, lean, -lean)
        )
{% endif %}
),

steps as (
    select
        unit,
        step,
        list(atom) as atoms,
        {{ sum_counts("counts", classes, times="repeats") }} as counts,
        {{ sum_counts("counted", classes, times="repeats") if events else "null::double[]" }} as counted,
        sum(size * repeats) as size,
        {{ "sum(amount) as amount," if continuous }}
        sum((size * trust)::decimal(18, 6) * repeats::decimal(10)) as trusted
    from (select * replace (summable(counts) as counts) from stepped)
    group by unit, step
),

climbed as (
    select
        unit,
        (row_number() over upwards)::integer as position,
        atoms,
        (count(*) over whole)::integer as top,
        {{ sum_counts("counts", classes, "upwards") }} as below,
        {{ sum_counts("counted", classes, "upwards") if events else "counted" }} as counted_below,
        sum(size) over upwards as size_below,
        {{ "sum(amount) over upwards as amount_below," if continuous }}
        (sum(trusted) over whole)::double / sum(size) over whole as trust
    from steps
    window upwards as (partition by unit order by step), whole as (partition by unit)
)

from climbed
union all
select * replace (
    0 as position,
    [] as atoms,
    times(below, 0) as below,
    times(counted_below, 0) as counted_below,
    {{ "0 as amount_below," if continuous }}
    0 as size_below
)
from climbed
where position = 1
