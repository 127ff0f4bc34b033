-- Reads the chosen `groups`; makes `scores`, what each encodes to. With smoothed class shares p and
-- the prior q: entropy = -Σ p log p, and each class's weight of evidence = logit p - logit q.

create table scores as
with sized as (
    select
        col, sample, grp, slots, rows, counts, prior, trended, smoothing, strength, added,
        {{ "design_effect," if clustered }}
        list_sum(counts) as size,
        list_sum(added) as anchored,
        sum((rows > 0)::int) over (partition by unit) > 1 as several
    from groups
    join units using (unit)
    join strengths using (col, sample)
    left join (select unit, grp, added from proposals) using (unit, grp)
    {{ "semi join (select unit from fits where chosen) using (unit)" if competing }}
),

-- One of a trend's rows is at the prior, so that no trend makes a group surer than its size allows.
pulled as (
    select
        * replace (case
            when not several then 0
            when anchored > 0 then if(trended, on_trend + 1, anchored)
            else coalesce(smoothing, least(strength, {{ tuned.most_strength }}))
        end as smoothing),
        if(several and trended and anchored > 0, smoothed(kept, on_trend, prior, 1), null) as toward
    from (
        select
            *,
            least(anchored, greatest(size - 1, 0)) as on_trend,
            times(added, least(1, greatest(size - 1, 0) / anchored)) as kept
        from sized
    )
),

shares as (
    select
        *,
        smoothed(counts, size, coalesce(toward, prior), smoothing) as probability,
        smoothed(counts, size, prior, 1) as cushioned
{% if clustered %}
    -- The map shows rows as they were counted, and smoothing in the same rows.
    from (
        select * replace (
            times(counts, design_effect) as counts,
            size * design_effect as size,
            round(smoothing * design_effect, 9) as smoothing
        )
        from pulled
    )
{% else %}
    from pulled
{% endif %}
)

select
    col, sample, grp, slots, rows, counts, smoothing, toward, probability, cushioned, prior,
    least(entropy_of(probability, 1), ln({{ classes }})) / $nats_per_unit as entropy,
    list_transform(prior, lambda q, c: weight_of_evidence(probability[c], cushioned[c], q)) as woe
from shares
order by col, sample, grp <= 0, abs(grp)
