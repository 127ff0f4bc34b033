-- Reads `joint`, class counts for the cells (a, b) of pairs of columns; returns what each pair adds to its two
-- single effects: the G statistic against the model with no three-way term, fitted by iterative proportional
-- fitting (Deming and Stephan 1940). That model is the logistic regression on both columns, additive in log-odds.

with recursive cells as materialized (
    select *, sum(n) over (partition by pair, a, class) as in_a, sum(n) over (partition by pair, b, class) as in_b
    from (
        select pair, a, b, list_sum(counts) as size, unnest(counts) as n, unnest(range(len(counts))) as class
        from (select pair, a, b, on_grid(times(mass, $scale)) as counts from joint)
        where list_sum(counts) > 0
    )
    qualify in_a > 0 and in_b > 0
),

fitted(round, pair, a, b, class, n, size, in_a, in_b, expected) as (
    select 0, pair, a, b, class, n, size, in_a, in_b, size from cells
    union all
    select * replace (round + 1 as round, expected * size / sum(expected) over (partition by pair, a, b) as expected)
    from (
        select * replace (expected * in_b / sum(expected) over (partition by pair, b, class) as expected)
        from (
            select * replace (expected * in_a / sum(expected) over (partition by pair, a, class) as expected)
            from fitted
            where round < 20
        )
    )
),

tests as (
    select pair, sum(n) as total, round(2 * sum(if(n > 0, n * ln(n / expected), 0)), 5) as statistic,
        count(*) - count(distinct (a, b)) - count(distinct (a, class)) - count(distinct (b, class))
            + count(distinct a) + count(distinct b) + count(distinct class) - 1 as freedom
    from fitted
    where round = 20
    group by pair
)

select pair, chi_square_tail(greatest(statistic, 0), freedom) as p_value,
    -- Nats a row, less Akaike's charge for the extra parameters.
    (statistic / 2 - freedom) / total as gain
from tests
where freedom > 0
order by gain desc, pair
