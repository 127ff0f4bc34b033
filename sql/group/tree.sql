-- Reads `rungs`; adds to `solutions` the splits of a one-column decision tree, grown best first while the
-- size-weighted impurity falls. `mdlp` also asks that a split pay for its description (Fayyad and Irani 1993).

insert into solutions
with recursive trees(unit, stops, justified) as (
    select unit, [0, top], true
    from rungs
    join units using (unit)
    where position = 0 and method in ('tree', 'mdlp')

    union all (
        with leaves as (
            select unit, stops, justified, unnest(stops[:-2]) as start, unnest(stops[2:]) as stop
            from trees
            join units using (unit)
            where len(stops) <= max_groups
        ),

        splits as (
            select unit, method, criterion, stops, justified, start, cut.position,
                minus(high, low) as counts, high_size - low_size as size,
                minus(cut.below, low) as a_counts, cut.size_below - low_size as a_size,
                minus(high, cut.below) as b_counts, high_size - cut.size_below as b_size
            from (
                select leaves.*, method, criterion, min_size, first.below as low, last.below as high,
                    first.size_below as low_size, last.size_below as high_size
                from leaves
                join units using (unit)
                join rungs as first on first.unit = leaves.unit and first.position = start
                join rungs as last on last.unit = leaves.unit and last.position = stop
            )
            join rungs as cut using (unit)
            where cut.position > start and cut.position < stop
                and least(cut.size_below - low_size, high_size - cut.size_below) >= min_size
        ),

        gains as (
            select *, round(split_gain(criterion, counts, a_counts, a_size, b_counts, b_size), 7) as gain from splits
        ),

        best_in_leaf as (
            select unit, stops, justified, position, gain, method = 'tree' or gain > ln(greatest(size - 1, 1))
                + ln(3 ^ len(present(counts)) - 2) - len(present(counts)) * entropy_of(counts, size)
                + len(present(a_counts)) * entropy_of(a_counts, a_size)
                + len(present(b_counts)) * entropy_of(b_counts, b_size) as pays
            from gains
            where gain > 0
            qualify row_number() over (
                partition by unit, start order by merit(criterion, gain, a_size, b_size) desc, position
            ) = 1
        )

        -- The first split is always made; whether it stands is decided below, on all rows.
        select unit, list_sort(list_append(stops, position)), justified and pays
        from best_in_leaf
        where len(stops) = 2 or (justified and pays)
        qualify row_number() over (partition by unit order by gain desc, position) = 1
    )
),

grown as (
    select unit, col, trial, fold, stops, justified
    from trees
    join units using (unit)
    qualify row_number() over (partition by unit order by len(stops) desc) = 1
)

select unit, stops[2:-2], null
from (
    select *, bool_and(justified) filter (fold = 0) over (partition by col, trial) as justified_on_all_rows,
        col in (select col from trials where trial > 1) as competes
    from grown
)
where if(competes, justified, justified_on_all_rows)
