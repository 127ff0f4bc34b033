-- Reads `buckets`; makes `signal`: does a column say anything about the target? Chi-square tests on each view
-- and a Kruskal-Wallis test of trend combine by Simes' rule. `live` is decided once, on all rows.
{% from "parts.sql" import sum_counts, with_p_value %}

create table signal as
with framed as (
    select col, fold, view, repeats, counts, size, {{ "sum(size) over upwards - size / 2 as middle," if ordered }}
        {{ sum_counts("counts", classes, "whole", times="repeats") }} as totals, sum(size * repeats) over whole as n
    from buckets
    window upwards as (partition by col, fold, view order by bucket),
        whole as (partition by col, fold, view)
),

tables as (
    select col, fold, view, any_value(totals) as totals, any_value(n) as n, sum(repeats)::double as r,
        min(size) as least, exact_sum(repeats / size) as inverses,
        exact_sum(repeats * pearson_term(counts, size, totals, n)) as statistic,
{% if ordered %}
        exact_sum(size * rank ^ 2) as spread, {{ sum_counts("ranks", classes) }} as rank_sums
    from (select *, on_grid(times(counts, rank)) as ranks from (select *, middle / n - 0.5 as rank from framed))
{% else %}
    from framed
{% endif %}
    group by col, fold, view
    having r > 1
),

with_trend as (
{% if ordered %}
    select *, if(view = 'fine' and r > 2 and ordered, chi_square_tail(
        greatest(n - 1, 0) / spread
            * list_sum(list_transform(rank_sums, lambda s, class: if(totals[class] > 0, s * s / totals[class], 0))),
        len(present(totals)) - 1
    ), null) as p_trend
    from tables
    join (select col, fold, ordered from units where trial = 1) using (col, fold)
{% else %}
    select *, null::double as p_trend from tables
{% endif %}
    where len(present(totals)) > 1
),

tests as (
    select * from (
        select col, fold, unnest([view, 'trend']) as view, unnest([p_value, p_trend]) as p_value
        from ({{ with_p_value("with_trend") }})
    )
    where p_value is not null
),

listed as (
    select col, fold, list(p_value) as every, list(if(view = 'missing', null, p_value)) as observed,
        min(if(view = 'missing', p_value, null)) as p_missing
    from tests
    group by all
),

combined as (
    select col, fold, alpha, gated, simes(every) as p_value, simes(observed) as p_observed,
        coalesce(p_missing, 1) as p_missing
    from units
    left join listed using (col, fold)
    where trial = 1
)

select col, fold, p_value, live,
    -- The signal may lie in being missing alone; the observed values then stay together.
    not gated or (live and (p_observed <= alpha or p_observed < p_missing)) as split
from (select *, not gated or bool_or(fold = 0 and p_value <= alpha) over (partition by col) as live from combined)
