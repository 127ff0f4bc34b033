-- Reads `buckets`; makes `strengths`, the rows at the prior mix to add to each group. `auto` is empirical
-- Bayes: the strength m of a Dirichlet(m × prior) that gives the buckets the highest marginal likelihood.

create table strengths as
with estimated as (
    select col, fold, prior, ordered, if(method = 'ranked', 20, 12) as steps
    from units
    where trial = 1 and smoothing is null
),

-- Many small levels have the same counts, so each pattern is scored once.
patterns as (
    select col, fold, counts, size, count(*) as repeats
    from buckets
    join estimated using (col, fold)
    where view = if(ordered, 'coarse', 'fine') or (view = 'missing' and bucket = 0)
    group by all
),

likelihoods as (
    select col, fold, strength, exact_sum(repeats * (
        lgamma(strength) - lgamma(size + strength) + list_sum(list_transform(counts, lambda n, class: if(
            n > 0, lgamma(n + strength * prior[class]) - lgamma(strength * prior[class]), 0
        )))
    )) as likelihood
    from patterns
    join estimated using (col, fold)
    join (select step, round(2 ^ (step / 2), 1) as strength from range(0, 21) as grid(step)) on step <= steps
    group by all
),

best as (
    select col, fold, strength
    from likelihoods
    qualify row_number() over (partition by col, fold order by round(likelihood, 6) desc, strength desc) = 1
)

select col, fold, coalesce(smoothing, strength, 1) as strength
from units
left join best using (col, fold)
where trial = 1
