-- Reads the chosen `groups`; makes `scores`, what each encodes to. With smoothed class shares p and
-- the prior q: entropy = -Σ p log p, and each class's weight of evidence = logit p - logit q.
-- A continuous target's mean is smoothed by the same rows, at the table's mean.
{% macro in_units(moments) -%}
least(greatest($median + $span * {{ moments }}[1], $least), $greatest)
{%- endmacro %}

create table scores as
with sized as (
    select
        col, sample, grp, slots, rows, counts, prior, design_effect, anchored,
        list_sum(counts) as size,
{% if continuous %}
        moments,
        if(size > 0, times(sums, tick * scale / size), moments) as own_moments,
{% endif %}
        sum((rows > 0)::int) over (partition by unit) > 1 as several,
        coalesce(anchored, smoothing, rows_to_add(counts, size, prior, usual_rows)) as smoothing
    from groups
    join units using (unit)
    left join (select unit, grp, anchored from proposals) using (unit, grp)
    {{ "semi join (select unit from fits where chosen) using (unit)" if competing }}
),

shares as (
    select
        *,
        smoothed(counts, size, prior, smoothing) as probability,
        smoothed(counts, size, prior, 1) as cushioned
    -- The map shows rows as they were counted, and smoothing in the same rows.
    from (
        select * replace (
            times(counts, design_effect) as counts,
            size * design_effect as size,
            if(several, round(smoothing * design_effect, 9), 0) as smoothing
        )
        from sized
    )
)

select
    col, sample, grp, slots, rows, counts, smoothing, probability, cushioned, prior,
    several and anchored is not null as by_level,
{% if continuous %}
    if(size > 0, {{ in_units("own_moments") }}, null) as observed_mean,
    smoothed_mean(observed_mean, size, {{ in_units("moments") }}, smoothing) as mean,
    deviation_of(own_moments) * $span as deviation,
{% endif %}
    least(entropy_of(probability, 1), ln({{ classes }})) / $nats_per_unit as entropy,
    list_transform(prior, lambda q, c: weight_of_evidence(probability[c], cushioned[c], q)) as woe
from shares
order by col, sample, grp <= 0, abs(grp)
