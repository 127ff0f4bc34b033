-- Reads `rungs`; adds to `solutions` the splits of a one-column decision tree, grown best first while the
-- size-weighted impurity falls. `mdlp` also asks that a split pay for its description (Fayyad and Irani 1993).
-- Each round finds the best split of the two new leaves, and makes the best split among all leaves.

insert into solutions
with recursive trees(unit, leaves, start, stop, fresh, position, gain, pays, justified) as (
    select unit, 1, 0, top, true, null::integer, null::double, false, true
    from rungs
    join units using (unit)
    where position = 0 and method in ('tree', 'mdlp')

    union all (
        with new_leaves as materialized (
            select trees.unit, start, stop, method, criterion, min_size, first.below as low, last.below as high,
                first.size_below as low_size, last.size_below as high_size
            from trees
            join units using (unit)
            join rungs as first on first.unit = trees.unit and first.position = start
            join rungs as last on last.unit = trees.unit and last.position = stop
            where fresh and leaves < max_groups
        ),

        splits as not materialized (
            select *, round(split_gain(criterion, counts, a_counts, a_size, b_counts, b_size), 7) as gain
            from (
                select unit, start, position, method, criterion, minus(high, low) as counts,
                    minus(below, low) as a_counts, size_below - low_size as a_size,
                    minus(high, below) as b_counts, high_size - size_below as b_size
                from new_leaves
                join rungs using (unit)
                where position > start and position < stop
                    and least(size_below - low_size, high_size - size_below) >= min_size
            )
        ),

        best_in_leaf as (
            select unit, start, position, gain, method = 'tree' or gain > ln(greatest(a_size + b_size - 1, 1))
                + ln(3 ^ len(present(counts)) - 2) - len(present(counts)) * entropy_of(counts, a_size + b_size)
                + len(present(a_counts)) * entropy_of(a_counts, a_size)
                + len(present(b_counts)) * entropy_of(b_counts, b_size) as pays
            from splits
            semi join (
                select unit, start, arg_max(position, (merit(criterion, gain, a_size, b_size), -position)) as position
                from splits
                where gain > 0
                group by all
            ) using (unit, start, position)
        ),

        known as materialized (
            select unit, leaves, start, stop, justified, coalesce(best.position, trees.position) as position,
                coalesce(best.gain, trees.gain) as gain, coalesce(best.pays, trees.pays) as pays
            from trees
            left join best_in_leaf as best using (unit, start)
        ),

        -- The first split is always made; whether it stands is decided below, on all rows.
        taken as (
            select unit, start as split_start, justified and pays as still_justified
            from known
            join units using (unit)
            where position is not null and leaves < max_groups and (leaves = 1 or (justified and pays))
            qualify row_number() over (partition by unit order by gain desc, position) = 1
        )

        select unit, leaves + 1, unnest(if(halved, [start, position], [start])), unnest(if(halved, [position, stop], [stop])),
            halved, if(halved, null, position), if(halved, null, gain), pays, still_justified
        from (select *, start = split_start as halved from known join taken using (unit))
    )
),

grown as (
    select unit, col, trial, fold, list(start order by start)[2:] as stops, any_value(justified) as justified
    from (from trees qualify leaves = max(leaves) over (partition by unit))
    join units using (unit)
    group by all
)

select unit, stops, null
from (
    select *, bool_and(justified) filter (fold = 0) over (partition by col, trial) as justified_on_all_rows,
        col in (select col from trials where trial > 1) as competes
    from grown
)
where if(competes, justified, justified_on_all_rows)
