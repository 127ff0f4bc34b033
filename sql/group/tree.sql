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
                first.size_below as low_size, last.size_below as high_size,
                burden(criterion, minus(last.below, first.below), last.size_below - first.size_below) as unsplit
            from trees
            join units using (unit)
            join rungs as first on first.unit = trees.unit and first.position = start
            join rungs as last on last.unit = trees.unit and last.position = stop
            where fresh and leaves < max_groups
        ),

        splits as (
            select unit, start, position, criterion, a_size, b_size,
                round(unsplit - burden(criterion, a_counts, a_size) - burden(criterion, b_counts, b_size), 7) as gain
            from (
                select unit, start, position, criterion, unsplit, minus(below, low) as a_counts,
                    size_below - low_size as a_size, minus(high, below) as b_counts, high_size - size_below as b_size
                from rungs
                join new_leaves using (unit)
                where position > start and position < stop
                    and least(size_below - low_size, high_size - size_below) >= min_size
            )
        ),

        winners as (
            select unit, start, unnest(best)
            from (
                select unit, start,
                    max({merit: merit(criterion, gain, a_size, b_size), earliness: -position, gain: gain}) as best
                from splits
                group by all
            )
            where best.gain > 0
        ),

        best_in_leaf as (
            select unit, start, position, gain, method = 'tree' or gain > ln(greatest(a_size + b_size - 1, 1))
                + ln(3 ^ len(present(counts)) - 2) - len(present(counts)) * entropy_of(counts, a_size + b_size)
                + len(present(a_counts)) * entropy_of(a_counts, a_size)
                + len(present(b_counts)) * entropy_of(b_counts, b_size) as pays
            from (
                select unit, start, position, gain, method, minus(high, low) as counts, minus(below, low) as a_counts,
                    size_below - low_size as a_size, minus(high, below) as b_counts, high_size - size_below as b_size
                from (select *, -earliness as position from winners)
                join new_leaves using (unit, start)
                join rungs using (unit, position)
            )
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
