-- Part of tree.sql. Reads the `fresh` leaves of `trees`; returns the best split of each, its gain,
-- and whether it `pays` for its description (Fayyad and Irani 1993).
{% from "parts.sql" import may_part %}

with new_leaves as materialized (
    select
        trees.unit, start, stop, method, criterion, min_size,
        small_size, whole_entropy, share_of_all, prior, min_events,
        first.below as low,
        last.below as high,
        first.size_below as low_size,
        last.size_below as high_size,
        burden(criterion, minus(last.below, first.below), last.size_below - first.size_below) as unsplit
    from trees
    join units using (unit)
    join rungs as first on first.unit = trees.unit and first.position = start
    join rungs as last on last.unit = trees.unit and last.position = stop
    where fresh and leaves < max_groups
),

{% set sides -%}
minus(below, low) as a_counts,
size_below - low_size as a_size,
minus(high, below) as b_counts,
high_size - size_below as b_size
{%- endset %}

splits as (
    select unit, start, position, criterion, a_size, b_size, round(
        unsplit - burden(criterion, a_counts, a_size) - burden(criterion, b_counts, b_size), 7
    ) as gain
    from (
        select new_leaves.*, position, {{ sides }}
        from rungs
        join new_leaves using (unit)
        where position > start
            and position < stop
            and least(size_below - low_size, high_size - size_below) >= min_size
    )
    where {{ may_part("plus(a_counts, b_counts)", events) }}
),

winners as (
    select unit, start, -best.earliness as position, best.gain as gain
    from (
        select unit, start, max({
            merit: merit(criterion, gain, a_size, b_size), earliness: -position, gain: gain
        }) as best
        from splits
        group by all
    )
    where best.gain > 0
)

select
    unit, start, position, gain,
    method = 'tree' or gain > (
        ln(greatest(a_size + b_size - 1, 1))
        + ln(3 ^ len(present(counts)) - 2)
        - len(present(counts)) * entropy_of(counts, a_size + b_size)
        + len(present(a_counts)) * entropy_of(a_counts, a_size)
        + len(present(b_counts)) * entropy_of(b_counts, b_size)
    ) as pays
from (
    select unit, start, position, gain, method, minus(high, low) as counts, {{ sides }}
    from winners
    join new_leaves using (unit, start)
    join rungs using (unit, position)
)
