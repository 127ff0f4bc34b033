-- Reads `buckets` and `trends`; makes `strengths`, how many rows to add to a group at the table's class mix, or
-- to a bucket at its trend's. `auto` is empirical Bayes: the m for which Dirichlet(m × mix) best predicts the buckets.

create table strengths as
with estimated as (
    select col, fold, prior, ordered, if(method = 'ranked', 1024, 64) as most
    from units
    where trial = 1 and smoothing is null
),

-- Many small levels have the same counts, so each pattern is scored once.
patterns as (
    select col, fold, 'prior' as anchor, any_value(prior) as mix, counts, size, count(*) as repeats, 1 as least, most
    from buckets
    join estimated using (col, fold)
    where view = if(ordered, 'coarse', 'fine') or (view = 'missing' and bucket = 0)
    group by all
    union all
    select col, fold, 'trend', toward, counts, size, 1, 0.25, 1024 from trends
),

likelihoods as (
    select col, fold, anchor, m, exact_sum(repeats * (
        lgamma(m) - lgamma(size + m)
            + list_sum(list_transform(counts, lambda n, c: if(n > 0, lgamma(n + m * mix[c]) - lgamma(m * mix[c]), 0)))
    )) as likelihood
    from patterns
    join (select 2 ^ power as m from range(-2, 11) as grid(power)) on m between least and most
    group by all
),

best as (
    select col, fold, min(m) filter (anchor = 'prior') as to_prior, min(m) filter (anchor = 'trend') as to_trend,
        min(likelihood) filter (anchor = 'trend') as trend_likelihood
    from (
        select * from likelihoods
        qualify row_number() over (partition by col, fold, anchor order by round(likelihood, 6) desc, m desc) = 1
    )
    group by all
)

-- Cuts go where buckets stray furthest from the trend, so a group strays more by chance than a bucket does.
select col, fold, coalesce(smoothing, to_prior, 1) as strength, 2 * to_trend as trend_strength, trend_likelihood
from units
left join best using (col, fold)
where trial = 1
