-- Reads `rungs`; adds to `solutions` the splits of a one-column decision tree, grown best first while
-- the size-weighted impurity falls. Each round finds the best split of the two new leaves, and makes
-- the best among all leaves. Under `mdlp` a split must pay for its description.

insert into solutions
with recursive trees as (
    select
        unit,
        1 as leaves,
        0 as start,
        top as stop,
        true as fresh,
        null::integer as position,
        null::double as gain,
        false as pays,
        true as justified
    from rungs
    join units using (unit)
    where rungs.position = 0 and method in ('tree', 'mdlp')

    union all (
        with best_in_leaf as ({% include "group/3_join/best_split.sql" %}),

        known as materialized (
            select
                unit, leaves, start, stop, justified,
                coalesce(best.position, trees.position) as position,
                coalesce(best.gain, trees.gain) as gain,
                coalesce(best.pays, trees.pays) as pays
            from trees
            left join best_in_leaf as best using (unit, start)
        ),

        -- The first split is always made; whether it stands is decided below, on all rows.
        taken as (
            select unit, start as split_start, justified and pays as still_justified
            from known
            join units using (unit)
            where position is not null
                and leaves < max_groups
                and (leaves = 1 or (justified and pays))
            qualify row_number() over (partition by unit order by gain desc, position) = 1
        )

        select
            unit,
            leaves + 1 as leaves,
            unnest(if(halved, [start, position], [start])) as start,
            unnest(if(halved, [position, stop], [stop])) as stop,
            halved as fresh,
            if(halved, null, position) as position,
            if(halved, null, gain) as gain,
            pays,
            still_justified as justified
        from (select *, start = split_start as halved from known join taken using (unit))
    )
),

grown as (
    select
        unit, col, trial, sample,
        list(start order by start)[2:] as stops,
        any_value(justified) as justified
    from (from trees qualify leaves = max(leaves) over (partition by unit))
    join units using (unit)
    group by all
)

select unit, stops, false as contradicted
from (
    select
        *,
        bool_and(justified) filter (sample = 0) over (partition by col, trial) as justified_on_all,
        col in (select col from trials where trial > 1) as competes
    from grown
)
where if(competes, justified, justified_on_all)
