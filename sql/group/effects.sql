-- Reads `replicates`, `pools` and `samples`; returns `effects`: how far the rows of entities inflate
-- each test. A test's score is a sum over rows. Its variance between replicates, over its variance if
-- rows were independent, is the design effect, with a second-order `spread` (Rao and Scott 1981, 1984).
{% set fold = "replicate % " ~ parts ~ " + 1" %}

{# How far the score moves without a replicate: the jackknife, which holds even if one entity has half
   the rows. `of` picks the replicate or the next one. #}
{% macro residual(of="") -%}
{% set rest = "greatest(n - " ~ of ~ "in_all, 1e-9 * n)" -%}
n / {{ rest }} * (
    {{ of }}scored - share * {{ of }}all_scored - score * {{ of }}in_all / n
    + ({{ of }}in_class - share * {{ of }}in_all) * (({{ of }}all_scored - mean * {{ of }}in_all) / {{ rest }} - mean)
)
{%- endmacro %}

-- The views of buckets.sql. Each of a view's parts scores its own rows 1; `ranks` has one part.
with parts as (
    select
        col,
        pool,
        unnest(['fine', 'coarse', 'tails', 'ranks', 'missing']) as view,
        unnest([
            nullif(pool, 0),
            floor({{ tuned.coarse_buckets }} * rank),
            (rank > {{ tuned.tail_bucket_share }})::int + (rank > 1 - {{ tuned.tail_bucket_share }})::int,
            0 * rank,
            least(pool, 1)
        ])::integer as part,
        unnest([1, 1, 1, rank - 0.5, 1]) as value
    from (select *, if(pool > 0, midrank, null) as rank from pools)
),

summed as (
    select
        col, view, part, replicate, class,
        sum(mass::double) as mass,
        sum(value * mass) as scored,
        sum(value * value * mass) as squared
    from replicates
    join parts using (col, pool)
    where part is not null
    group by all
),

cells as materialized (
    select
        *,
        {{ fold }} as fold,
{% for name in ["scored", "all_scored", "in_class", "in_all"] %}
        lead({{ name }}) over in_fold as next_{{ name }},
{% endfor %}
    from (
        select
            *,
            sum(scored) over over_classes as all_scored,
            sum(squared) over over_classes as all_squared,
            sum(mass) over (partition by col, view, replicate, class) as in_class,
            sum(mass) over (partition by col, view, replicate) as in_all
        from summed
        window over_classes as (partition by col, view, part, replicate)
    )
    where in_all > 0 {{ "and class = 1  -- the other tells the same" if classes == 2 }}
    window in_fold as (partition by col, view, part, class, {{ fold }} order by replicate)
),

totals as (
    select
        col, view, part, class, sample, scale,
        sum(in_all) as n,
        sum(in_class) / n as share,
        sum(all_scored) / n as mean,
        sum(scored) - share * sum(all_scored) as score,
        n * n / sum(in_all * in_all) as replicates,
        -- Pearson's weights.
        n / (sum(all_squared) * share) as weight,
        (1 - 2 * share) * (sum(squared) - 2 * mean * sum(scored) + mean ^ 2 * sum(in_class))
            + share ^ 2 * (sum(all_squared) - mean ^ 2 * n) - score ^ 2 / n as if_independent
    from cells
    join samples on fold <> sample
    group by col, view, part, class, sample, scale
    having sum(all_squared) > 1e-9 * n and share > 0 and share < 1
),

views as (
    select
        col, sample, view,
        any_value(scale) as scale,
        any_value(replicates) as replicates,
        sum(weight * if_independent) as if_independent,
        sum(weight * n * (1 - share) * share * mean * (1 - mean)) as if_unrelated,
        if(view = 'ranks', 1, count(distinct part) - 1) * greatest(count(distinct class) - 1, 1) as terms
    from totals
    group by col, sample, view
    having terms > 0
),

-- Products of two replicates' residuals give the sum of the squared eigenvalues. One replicate that
-- outweighs the rest is an eigenvalue by itself; like replicates have a kurtosis of at most 3.
observed as (
    select
        col, sample, view,
        sum(own) as variance,
        (avg(crossed ^ 2) + greatest(avg(own ^ 2) - 3 * avg(own) ^ 2, 0) / count(*)) / avg(own) ^ 2
            as concentration
    from (
        select col, sample, view, sum(weight * own * own) as own, sum(weight * own * next) as crossed
        from (
            select
                col, sample, view, replicate, weight,
                {{ residual() }} as own,
                {{ residual("next_") }} as next
            from cells
            join totals using (col, view, part, class)
            where fold <> sample
        )
        group by col, sample, view, replicate
    )
    group by all
),

measured as (
    select
        col, sample, view, terms,
        round(greatest(replicates - 1, 1), 2) as freedom,
        -- One replicate, or a perfect predictor, leaves no variance to compare.
        round(greatest(least(if(
            replicates > 1.001 and if_independent > 1e-9 * abs(if_unrelated),
            scale * variance * (replicates - 1) / replicates / if_independent,
            $largest
        ), $largest), 1), 2) as effect,
        if(isfinite(concentration), round(greatest(least(terms * concentration, terms), 1), 2), 1) as spread,
        chi_square_tail(effect * freedom * terms, freedom * terms) < {{ tuned.effect_chance }} as is_clear
    from views
    join observed using (col, sample, view)
),

tests as (
    select col, sample, view, effect, if(is_clear, spread, 1) as spread, freedom * terms as freedom
    from measured
),

-- A column's counts follow the views that its groups are most like.
columns as (
    select col, sample, max(effect) as effect
    from measured
    join (select col, count(midrank) > 0 as ordered from pools group by col) using (col)
    where is_clear and view in (if(ordered, 'coarse', 'fine'), 'missing')
    group by all
)

from tests
union all by name
select col, sample, 'column' as view, coalesce(effect, 1) as effect
from (select distinct col from pools)
cross join samples
left join columns using (col, sample)
