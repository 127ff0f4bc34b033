-- Part of leaves.sql. Reads the `splits` of nodes near the root that have no `direct` one; returns
-- those that are significant given another axis, by a G-test summed over that axis's positions.
{% from "parts.sql" import sum_counts %}

with sides as (
    select
        unit, path, splits.axis, mask, position,
        inside.axis as other,
        has_bit(mask, positions[splits.axis]) as side,
        {{ sum_counts("inside.counts", classes) }} as counts,
        sum(inside.size) as size,
        any_value(tried) as tried,
        any_value(alpha) as alpha
    from (
        from splits
        anti join direct using (unit, path)
        where len(path) < {{ tuned.lookahead_depth }}
    ) as splits
    join inside using (unit, path)
    where inside.axis <> splits.axis
    group by all
),

by_position as (
    select
        unit, path, axis, mask, other, position, tried, alpha,
        count(*) as halves,
        sum(size) as size,
        {{ sum_counts("counts", classes) }} as counts,
        exact_sum(size * entropy_of(counts, size)) as apart
    from sides
    group by all
),

given_other as (
    select
        unit, path, axis, mask, other,
        any_value(tried) as tried,
        any_value(alpha) as alpha,
        2 * exact_sum(size * entropy_of(counts, size) - apart) as statistic,
        sum((halves - 1) * (len(present(counts)) - 1)) as freedom
    from by_position
    group by all
)

select unit, path, axis, mask, statistic - freedom as merit
from given_other
join units using (unit, alpha)
where freedom > 0
    and chi_square_tail(greatest(statistic, 0), freedom) * tried * (len(strides) - 1) <= alpha
