-- Reads `buckets` and `trends`; makes `strengths`: how many rows to add to a group at the prior mix,
-- or to a bucket at its trend's. `auto` is empirical Bayes: the power of two m for which
-- Dirichlet(m × mix) best predicts the buckets.

create table strengths as
with predicted as (
    select
        col, sample, counts, size, repeats,
        'prior' as centre,
        prior as mix,
        {{ tuned.least_strength }} as least,
        if(method = 'ranked', {{ tuned.most_ranked_strength }}, {{ tuned.most_strength }}) as most
    from buckets
    join (from units where trial = 1 and smoothing is null) using (col, sample)
    where view = if(ordered, 'coarse', 'fine') or (view = 'missing' and bucket = 0)
{% if trended %}

    union all

    select
        col, sample, counts, size,
        1 as repeats,
        'trend' as centre,
        toward as mix,
        {{ tuned.trend_least_strength }} as least,
        {{ tuned.trend_most_strength }} as most
    from trends
{% endif %}
),

likelihoods as (
    select col, sample, centre, m, exact_sum(repeats * (
        lgamma(m) - lgamma(size + m) + list_sum(list_transform(
            counts, lambda n, c: if(n > 0, lgamma(n + m * mix[c]) - lgamma(m * mix[c]), 0)
        ))
    )) as likelihood
    from (select *, 2 ^ unnest(range(log2(least)::int, log2(most)::int + 1)) as m from predicted)
    group by all
),

best as (
    select
        col,
        sample,
        max(if(centre = 'prior', fit, null)) as to_prior,
        max(if(centre = 'trend', fit, null)) as to_trend
    from (
        select *, {rounded: round(likelihood, 6), m: m, likelihood: likelihood} as fit
        from likelihoods
    )
    group by all
)

select
    col,
    sample,
    coalesce(smoothing, to_prior.m, {{ tuned.least_strength }}) as strength,
    {{ tuned.trend_strength_factor }} * to_trend.m as trend_strength,
    to_trend.likelihood as trend_likelihood
from units
left join best using (col, sample)
where trial = 1
