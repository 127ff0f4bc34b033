-- Reads `levels` and `samples`; returns a `p_value` for each column of many levels. Pearson's test is
-- biased where a level holds few entities and an entity's rows depend on its label, as when leavers
-- have fewer. So this one asks if different replicates agree on each level's residual (Chen and Qin 2010).
{% from "parts.sql" import sum_counts %}
{% set fold = "replicate % " ~ parts ~ " + 1" %}

{# Observed less expected, class by class, on Pearson's scale. #}
{% macro residuals(mass) -%}
[{% for class in range(1, classes + 1) -%}
    ({{ mass }}[{{ class }}] - mix[{{ class }}] * {{ mass }}_size) * spread[{{ class }}],
{%- endfor %}]
{%- endmacro %}

-- As in buckets.sql, each class counts for the rows that it is worth.
with unweighed as (
{% if weighted %}
    select col, level, replicate, list_transform(mass, lambda n, c: n * unweighing[c]) as mass
    from levels
    cross join (select unweighing from samples where sample = 0)
{% else %}
    from levels
{% endif %}
),

-- A cell far larger than its peers is one entity, such as a house account, and is cut down to size.
bounded as materialized (
    select col, level, replicate, times(mass, size / whole_size) as mass, size
    from (
        select *, least(whole_size, {{ tuned.most_cell_ratio }} * greatest(large, usual)) as size
        from (select * replace (mass::double[] as mass), list_sum(mass)::double as whole_size from unweighed)
        join (
            select col, quantile_disc(list_sum(mass), {{ tuned.large_cell_quantile }}) as large
            from unweighed
            group by col
        ) using (col)
        join (
            select col, level, if(2 * count(*) > {{ tuned.replicates }}, median(list_sum(mass)), 0) as usual
            from unweighed
            group by all
        ) using (col, level)
    )
),

-- Each cell, with the same level's in the next replicate of its fold.
cells as materialized (
    select
        own.col, own.level, own.replicate,
        own.{{ fold }} as fold,
        own.mass as own,
        own.size as own_size,
        next.mass as next,
        next.size as next_size
    from bounded as own
    left join bounded as next
        on next.col = own.col and next.level = own.level and next.replicate = own.replicate + {{ parts }}
),

mixes as (
    select
        col, sample, scale, n,
        times(totals, 1 / n) as mix,
        list_transform(mix, lambda share: if(share > 0, 1 / sqrt(share), 0)) as spread
    from (
        select col, sample, scale, {{ sum_counts("own", classes) }} as totals, sum(own_size) as n
        from (
            select col, fold, {{ sum_counts("own", classes) }} as own, sum(own_size) as own_size
            from cells
            group by all
        )
        join samples on fold <> sample
        group by all
    )
),

scored as materialized (
    select
        col, sample, level, replicate, own_size, scale, n,
        {{ residuals("own") }} as residual,
        case when next is not null then list_dot_product(residual, {{ residuals("next") }}) else 0 end
            as crossed,
        list_dot_product(residual, residual) as square
    from cells
    join mixes using (col)
    where fold <> sample
),

-- A level weighs by its entities, which the replicates that it reaches count without a label.
by_level as materialized (
    select
        col, sample, level,
        1 / greatest(count(*), sum(own_size * scale) / $largest) as weight,
        sum(own_size / n) as share,
        {{ sum_counts("residual", classes) }} as score,
        greatest(sum(square) ^ 2 - sum(square ^ 2), 0) as pairs
    from scored
    group by all
),

wholes as (
    select
        col, sample,
        sum(weight * list_dot_product(score, score)) as statistic,
        sum(weight * share ^ 2) as overlap,
        2 * sum(weight ^ 2 * pairs) as if_levels_are_apart,
        sum(weight ^ 2 * pairs) ^ 3 / nullif(sum((weight ^ 2 * pairs) ^ 1.5) ^ 2, 0) as levels
    from by_level
    group by all
),

-- What a replicate's residuals share, whatever the level, is taken out of its products.
by_replicate as (
    select
        col, sample,
        square - 2 * list_dot_product(common, along) + overlap * list_dot_product(common, common) as square,
        case when next_common is not null then
            crossed - list_dot_product(common, next_along) - list_dot_product(next_common, along)
                + overlap * list_dot_product(common, next_common)
        end as crossed
    from (
        select *, lead(common) over in_fold as next_common, lead(along) over in_fold as next_along
        from (
            select
                col, sample, replicate,
                sum(weight * square) as square,
                sum(weight * crossed) as crossed,
                {{ sum_counts("residual", classes) }} as common,
                {{ sum_counts("residual", classes, times="weight * share") }} as along
            from scored
            join by_level using (col, sample, level)
            group by all
        )
        window in_fold as (partition by col, sample, {{ fold }} order by replicate)
    )
    join wholes using (col, sample)
),

-- The variance is larger where an entity moves among a few levels, which neighbours' products show.
moments as (
    select
        col, sample, statistic, expected,
        greatest(if_levels_are_apart / (classes - 1), 2 * replicates * (replicates - 1) * scatter) as variance,
        greatest(least(levels * (classes - 1), 2 * expected ^ 2 / variance), 1) as degrees
    from (
        select col, sample, sum(square) as expected, count(*) as replicates, var_samp(crossed) as scatter
        from by_replicate
        group by all
    )
    join wholes using (col, sample)
    join (select col, sample, len(present(mix)) as classes from mixes) using (col, sample)
    where classes > 1 and if_levels_are_apart > 1e-9 * expected ^ 2
)

-- Where no two entities share a level, there is no evidence.
select col, sample, coalesce(p_value, 1) as p_value
from (select unnest($cols) as col)
cross join samples
left join (
    select col, sample, chi_square_tail(
        round(greatest(degrees + (statistic - expected) * sqrt(2 * degrees / variance), 0), 4),
        round(degrees, 4)
    ) as p_value
    from moments
) using (col, sample)
