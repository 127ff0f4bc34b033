-- Reads `buckets` and `trends`; makes `strengths`, how many rows to add to a group at the table's class mix, or
-- to a bucket at its trend's. `auto` is empirical Bayes: the m for which Dirichlet(m × mix) best predicts the buckets.

create table strengths as
with predicted as (
    select col, fold, 'prior' as anchor, prior as mix, counts, size, repeats,
        1 as least, if(method = 'ranked', 1024, 64) as most
    from buckets
    join (from units where trial = 1 and smoothing is null) using (col, fold)
    where view = if(ordered, 'coarse', 'fine') or (view = 'missing' and bucket = 0)
{% if trended %}
    union all
    select col, fold, 'trend', toward, counts, size, 1, 0.25, 1024 from trends
{% endif %}
),

likelihoods as (
    select col, fold, anchor, m, exact_sum(repeats * (
        lgamma(m) - lgamma(size + m)
            + list_sum(list_transform(counts, lambda n, c: if(n > 0, lgamma(n + m * mix[c]) - lgamma(m * mix[c]), 0)))
    )) as likelihood
    from (select *, 2 ^ unnest(range(log2(least)::int, log2(most)::int + 1)) as m from predicted)
    group by all
),

best as (
    select col, fold, max(if(anchor = 'prior', rank, null)) as to_prior, max(if(anchor = 'trend', rank, null)) as to_trend
    from (select *, {rounded: round(likelihood, 6), m: m, likelihood: likelihood} as rank from likelihoods)
    group by all
)

-- Cuts go where buckets stray furthest from the trend, so a group strays more by chance than a bucket does.
select col, fold, coalesce(smoothing, to_prior.m, 1) as strength, 2 * to_trend.m as trend_strength,
    to_trend.likelihood as trend_likelihood
from units
left join best using (col, fold)
where trial = 1
