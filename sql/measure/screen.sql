-- Reads `quarters`: for pairs of halved columns and each class, the rows in both upper halves and in
-- each. Returns the pairs whose association differs most between classes, by Woolf's test on the log
-- odds ratios, with the usual half a row added to each cell.

with cells as (
    select
        a,
        b,
        in_both + 0.5 as n11,
        in_a - in_both + 0.5 as n10,
        in_b - in_both + 0.5 as n01,
        rows - in_a - in_b + in_both + 0.5 as n00
    from quarters
),

odds as (
    select
        a,
        b,
        ln(n11 * n00 / (n10 * n01)) as log_odds,
        1 / (1 / n11 + 1 / n10 + 1 / n01 + 1 / n00) as precision
    from cells
)

select a, b
from odds
group by a, b
order by
    round(sum(precision * log_odds ^ 2) - sum(precision * log_odds) ^ 2 / sum(precision), 6) desc, a, b
limit {{ tuned.pairs_shortlisted }}
