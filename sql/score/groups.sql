-- Reads the chosen `groups`; returns what each encodes to. With smoothed class shares p and the table's shares q:
-- entropy = -Σ p log p, and for each class the weight of evidence = logit p - logit q.

with sized as (
    select col, fold, grp, slots, rows, counts, list_sum(counts) as size, prior, case
        when count(*) filter (rows > 0) over (partition by unit) < 2 then 0
        when smoothing is not null then smoothing
        -- Levels that were gathered by looking at the target each bring their own share of doubt.
        when method = 'ranked' and grp > 0 then strength * atoms
        else least(strength, 64)
    end as smoothing
    from groups
    join units using (unit)
    join strengths using (col, fold)
    semi join (select unit from fits where chosen) using (unit)
),

shares as (
    select *, smoothed(counts, size, prior, smoothing) as probability,
        -- An unsmoothed group that lacks a class would have infinite odds; it gets one row at the prior mix.
        smoothed(counts, size, prior, 1) as cushioned
    from sized
)

select col, fold, grp, slots, rows, counts, smoothing, probability,
    least(entropy_of(probability, 1), ln({{ classes }})) / $nats_per_unit as entropy,
    list_transform(prior, lambda q, class: case
        when q in (0, 1) or abs(probability[class] - q) < 1e-15 then 0
        when probability[class] in (0, 1) then logit(cushioned[class]) - logit(q)
        else logit(probability[class]) - logit(q)
    end) as woe
from shares
order by col, fold, grp <= 0, abs(grp)
