-- Reads `joint`, the counts in the cells (a, b) of pairs of grouped columns, and their groups' `evidence`.
-- Returns each pair's mutual information as a `share` of the entropy of a (1 where b's group tells a's,
-- 0 if they are independent), and the size of Pearson's `correlation` between their weights of evidence.

with cells as (
    select
        pair,
        n / sum(n) over whole as p,
        sum(n) over (partition by pair, a) / sum(n) over whole as in_a,
        sum(n) over (partition by pair, b) / sum(n) over whole as in_b,
        of_a[a + 1] as x,
        of_b[b + 1] as y
    from (select pair, a, b, list_sum(mass)::double as n from joint)
    join evidence using (pair)
    window whole as (partition by pair)
),

moments as (
    select
        pair,
        exact_sum(p * ln(p / (in_a * in_b))) / exact_sum(-p * ln(in_a)) as share,
        exact_sum(p * x * y) - exact_sum(p * x) * exact_sum(p * y) as covariance,
        (exact_sum(p * x * x) - exact_sum(p * x) ^ 2)
            * (exact_sum(p * y * y) - exact_sum(p * y) ^ 2) as variances
    from cells
    group by pair
)

select
    share,
    if(variances > 0, least(abs(covariance) / sqrt(greatest(variances, 0)), 1), 0) as correlation
from moments
order by pair
