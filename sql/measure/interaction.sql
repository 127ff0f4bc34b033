-- Reads `joint`, the counts in the cells (a, b) of pairs of columns; returns the pairs that add enough
-- to their two single effects, best first. The test is the G statistic against the model that is
-- additive in log-odds, fitted by iterative proportional fitting (Deming and Stephan 1940).

with recursive cells as materialized (
    select
        *,
        sum(n) over (partition by pair, a, class) as in_a,
        sum(n) over (partition by pair, b, class) as in_b
    from (
        select
            pair, a, b,
            list_sum(counts) as size,
            unnest(counts) as n,
            unnest(range(len(counts))) as class
        from (
            select pair, a, b, summable(times(mass, $scale / ($effects::double[])[pair + 1])) as counts
            from joint
        )
        where list_sum(counts) > 0
    )
    qualify in_a > 0 and in_b > 0
),

additive as (
    select 0 as round, pair, a, b, class, n, size, in_a, in_b, size as expected from cells

    union all

    select * replace (
        round + 1 as round,
        expected * size / sum(expected) over (partition by pair, a, b) as expected
    )
    from (
        select * replace (expected * in_b / sum(expected) over (partition by pair, b, class) as expected)
        from (
            select * replace (expected * in_a / sum(expected) over (partition by pair, a, class) as expected)
            from additive
            where round < {{ tuned.pair_fitting_rounds }}
        )
    )
),

tests as (
    select
        pair,
        sum(n) as total,
        round(2 * sum(if(n > 0, n * ln(n / expected), 0)), 5) as statistic,
        count(*) - count(distinct (a, b)) - count(distinct (a, class)) - count(distinct (b, class))
            + count(distinct a) + count(distinct b) + count(distinct class) - 1 as freedom
    from additive
    where round = {{ tuned.pair_fitting_rounds }}
    group by pair
),

measured as (
    select
        pair,
        statistic,
        chi_square_tail(greatest(statistic, 0), freedom) as p_value,
        -- Nats a row, less Akaike's charge for the extra parameters.
        (statistic / 2 - freedom) / total as gain,
        times($totals::double[], 1 / ($effects::double[])[pair + 1]) as totals
    from tests
    where freedom > 0
)

select pair, statistic
from measured
-- Bonferroni's correction, for every pair of the columns screened.
where p_value * ($columns * ($columns - 1) / 2) <= $alpha
    and gain >= $least_share * entropy_of(totals, list_sum(totals))
    and gain >= $least_nats * (len(totals) - 1) / list_sum(totals)
order by gain desc, pair
