-- Reads `buckets`; makes `signal`: does a column say anything about the target? Chi-square tests on
-- each view and a Kruskal-Wallis rank test combine by Simes' rule. `live` is decided on all rows.
{% from "parts.sql" import sum_counts, tail, with_p_value %}

{# Adds a view's own design effect, as the factor that takes its statistic from the column's. #}
{% macro designed(tables, view) -%}
{% if clustered -%}
(
    select
        tables.*,
        whole.effect / coalesce(own.effect, whole.effect) as worth,
        coalesce(own.spread, 1) as spread,
        coalesce(own.freedom, 1e6) as freedom
    from {{ tables }} as tables
    join (from effects where view = 'column') as whole using (col, sample)
    left join effects as own on (own.col, own.sample, own.view) = (tables.col, tables.sample, {{ view }})
)
{%- else -%}
(select *, 1 as worth from {{ tables }})
{%- endif %}
{%- endmacro %}

create table signal as
with framed as (
    select
        col, sample, view, repeats, counts, size,
        {{ "sum(size) over upwards - size / 2 as middle," if ordered }}
        {{ sum_counts("counts", classes, "whole", times="repeats") }} as totals,
        sum(size * repeats) over whole as n
    from buckets
    window
        upwards as (partition by col, sample, view order by bucket),
        whole as (partition by col, sample, view)
),

tables as (
    select
        col, sample, view,
        any_value(totals) as totals,
        any_value(n) as n,
        sum(repeats)::double as r,
        min(size) as least,
        -- Less than an entity is no rarer, in a permutation, than one.
        exact_sum(repeats / {{ "greatest(size, 1)" if clustered else "size" }}) as inverses,
        exact_sum(repeats * pearson_term(counts, size, totals, n)) as statistic,
{% if ordered %}
        exact_sum(size * centred ^ 2) as scatter,
        {{ sum_counts("ranks", classes) }} as rank_sums
    from (select *, middle / n - 0.5 as centred, summable(times(counts, centred)) as ranks from framed)
{% else %}
    from framed
{% endif %}
    group by col, sample, view
    having r > 1
),

with_rank_test as (
{% if ordered %}
    select
        * exclude (worth {{ ", spread, freedom" if clustered }}),
        case when view = 'fine' and r > 2 and ordered then
            {{ tail("worth * kruskal", "len(present(totals)) - 1", clustered) }}
        end as p_ranks
    from (
        select *, greatest(n - 1, 0) / scatter * list_sum(
            list_transform(rank_sums, lambda s, class: if(totals[class] > 0, s * s / totals[class], 0))
        ) as kruskal
        from {{ designed("tables", "'ranks'") }}
    )
    join (select col, sample, ordered from units where trial = 1) using (col, sample)
{% else %}
    select *, null::double as p_ranks from tables
{% endif %}
    where len(present(totals)) > 1
),

corrected as (
    select * replace (worth * statistic as statistic) from {{ designed("with_rank_test", "tables.view") }}
),

tests as (
    select col, sample, unnest([view, 'ranks']) as view, unnest([p_value, p_ranks]) as p_value
{% if clustered %}
    from (
        select col, sample, view, p_ranks, coalesce(of_levels, p_value) as p_value
        from ({{ with_p_value("corrected", clustered) }})
        left join (select col, sample, 'fine' as view, p_value as of_levels from level_tests)
            using (col, sample, view)
    )
{% else %}
    from ({{ with_p_value("corrected") }})
{% endif %}
),

listed as (
    select
        col,
        sample,
        list(p_value) as every,
        list(if(view = 'missing', null, p_value)) as observed,
        min(if(view = 'missing', p_value, null)) as p_missing
    from tests
    where p_value is not null
    group by all
),

combined as (
    select
        col, sample, alpha, gated,
        simes(every) as p_value,
        simes(observed) as p_observed,
        coalesce(p_missing, 1) as p_missing
    from units
    left join listed using (col, sample)
    where trial = 1
)

select
    col, sample, p_value, live,
    -- The signal may lie in being missing alone; the observed values then stay together.
    not gated or (live and (p_observed <= alpha or p_observed < p_missing)) as split
from (
    select *, not gated or bool_or(sample = 0 and p_value <= alpha) over (partition by col) as live
    from combined
)
