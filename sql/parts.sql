{# Pieces of SQL that a SQL macro cannot express. #}

{# The class-by-class sum of a column of counts, over a group or a named window, with each row taken
   `times` times. #}
{% macro sum_counts(counts, classes, over=none, times=none, exact=false) -%}
[{% for class in range(1, classes + 1) -%}
    {{ "exact_" if exact }}sum({{ counts }}[{{ class }}]{{ " * " ~ times if times }})
    {{- " over " ~ over if over }},
{%- endfor %}]
{%- endmacro %}

{# Whether `counts` may stand as the two groups `a_counts` and `b_counts`: a small one gains enough
   and, with `events`, both hold enough of each class. #}
{% macro may_part(counts, events) -%}
case
{% if events %}
    when not (holds_each(a_counts, prior, min_events) and holds_each(b_counts, prior, min_events))
        then false
{% endif %}
    when least(a_size, b_size) >= small_size then true
    else (a_size + b_size) * entropy_of({{ counts }}, a_size + b_size)
        - a_size * entropy_of(a_counts, a_size) - b_size * entropy_of(b_counts, b_size)
        >= small_group_price(least(a_size, b_size), small_size, whole_entropy, share_of_all)
end
{%- endmacro %}

{# The upper tail of the chi-square law or, if `clustered`, of Satterthwaite's F in its place. #}
{% macro tail(statistic, degrees, clustered) -%}
{% if clustered -%}
f_tail(({{ statistic }}) / ({{ degrees }}), ({{ degrees }}) / spread, freedom / spread)
{%- else -%}
chi_square_tail({{ statistic }}, {{ degrees }})
{%- endif %}
{%- endmacro %}

{# Adds `p_value` to contingency tables given as `statistic` (Pearson's), the class `totals`, and of
   the rows' sizes their number `r`, their sum `n`, the `least` and the sum of their `inverses`.
   Where an expected count is small the chi-square law can be far too kind. So the p-value is also
   taken from a chi-square scaled to the statistic's exact mean and variance under permutation
   (Haldane 1940, Dawson 1954), and the larger is kept. A `clustered` table also has its `spread`,
   which widens the law, and the `freedom` with which its design effect was measured. #}
{% macro with_p_value(tables, clustered=false) -%}
select
    * exclude (n, r, c, row_skew, class_skew, sparse, mean, variance),
    if(r < 2 or c < 2, 1, greatest(
        {{ tail("statistic", "(r - 1) * (c - 1)", clustered) }},
        case
            when not sparse then 0
            when variance > 1e-9 * mean
                then {{ tail("2 * statistic * mean / variance", "2 * mean ^ 2 / variance", clustered) }}
            else 1
        end
    )) as p_value
from (
    select
        *,
        n * (r - 1) * (c - 1) / (n - 1) as mean,
        if(
            n > 3,
            2 * n / (n - 3)
                * ((r - 1) * (n - r) / (n - 1) - row_skew)
                * ((c - 1) * (n - c) / (n - 1) - class_skew)
                + n * n / (n - 1) * row_skew * class_skew,
            0
        ) as variance
    from (
        select
            * exclude (least, inverses, totals),
            len(totals) as c,
            (n * inverses - r ^ 2) / (n - 2) as row_skew,
            (n * list_sum(list_transform(totals, lambda size: 1 / size)) - len(totals) ^ 2)
                / (n - 2) as class_skew,
            least * list_min(totals) < {{ tuned.sparse_expected_count }} * n as sparse
        from (select * replace (present(totals) as totals) from {{ tables }})
    )
)
{%- endmacro %}

{# Tests whether two groups differ, for rows that hold `a_counts`, `a_size`, `b_counts` and `b_size`.
   Adds `statistic` and `p_value`. #}
{% macro compared(pairs) -%}
{% set tables -%}
(
    select
        *,
        2 as r,
        least(a_size, b_size) as least,
        1 / a_size + 1 / b_size as inverses,
        pearson_term(a_counts, a_size, totals, n)
            + pearson_term(b_counts, b_size, totals, n) as statistic
    from (select *, plus(a_counts, b_counts) as totals, a_size + b_size as n from {{ pairs }})
)
{%- endset %}
{{ with_p_value(tables) }}
{%- endmacro %}
