-- Reads the chosen `groups`; returns what each encodes to. With smoothed class shares p and the table's shares q:
-- entropy = -Σ p log p, and for each class the weight of evidence = logit p - logit q.

with sized as (
    select col, fold, grp, slots, rows, counts, list_sum(counts) as size, prior,
        count(*) filter (rows > 0) over (partition by unit) > 1 as several,
        case when not several then 0
            when list_sum(added) > 0 then if(trended, least(list_sum(added), size), list_sum(added))
            else coalesce(smoothing, least(strength, 64)) end as smoothing,
        if(several and trended and list_sum(added) > 0, times(added, 1 / list_sum(added)), null) as toward
    from groups
    join units using (unit)
    join strengths using (col, fold)
    left join (select unit, grp, added from proposals) using (unit, grp)
    semi join (select unit from fits where chosen) using (unit)
),

shares as (
    select *, smoothed(counts, size, coalesce(toward, prior), smoothing) as probability,
        -- An unsmoothed group that lacks a class would have infinite odds; it gets one row at the prior mix.
        smoothed(counts, size, prior, 1) as cushioned
    from sized
)

select col, fold, grp, slots, rows, counts, smoothing, toward, probability,
    least(entropy_of(probability, 1), ln({{ classes }})) / $nats_per_unit as entropy,
    list_transform(prior, lambda q, class: case
        when q in (0, 1) or abs(probability[class] - q) < 1e-15 then 0
        when probability[class] in (0, 1) then logit(cushioned[class]) - logit(q)
        else logit(probability[class]) - logit(q)
    end) as woe
from shares
order by col, fold, grp <= 0, abs(grp)
