-- Reads `joint`, the counts in the cells (a, b) of pairs of grouped columns; returns each pair's mutual
-- information as a share of the entropy of a: 1 where b's group tells a's, 0 if they are independent.

with cells as (
    select
        pair,
        n,
        sum(n) over (partition by pair, a) as in_a,
        sum(n) over (partition by pair, b) as in_b,
        sum(n) over (partition by pair) as total
    from (select pair, a, b, list_sum(mass)::double as n from joint)
)

select
    pair,
    exact_sum(n / total * ln(n * total / (in_a * in_b)))
        / exact_sum(n / total * ln(total / in_a)) as share
from cells
group by pair
order by pair
