-- Reads the chosen `groups`; makes `scores`, what each encodes to. With smoothed class shares p and the table's shares q:
-- entropy = -Σ p log p, and for each class the weight of evidence = logit p - logit q.

create table scores as
with sized as (
    select col, fold, grp, slots, rows, counts, list_sum(counts) as size, prior,
        count(*) filter (rows > 0) over (partition by unit) > 1 as several,
        case when not several then 0
            when list_sum(added) > 0 then if(trended, least(list_sum(added), greatest(size - 1, 0)) + 1, list_sum(added))
            else coalesce(smoothing, least(strength, 64)) end as smoothing,
        if(several and trended and list_sum(added) > 0, 
            -- One of the rows is at the table's mix, so that no trend makes a group surer than its size allows.
            smoothed(times(added, least(1, greatest(size - 1, 0) / list_sum(added))), least(list_sum(added), greatest(size - 1, 0)), prior, 1),
            null) as toward
    from groups
    join units using (unit)
    join strengths using (col, fold)
    left join (select unit, grp, added from proposals) using (unit, grp)
    semi join (select unit from fits where chosen) using (unit)
),

shares as (
    select *, smoothed(counts, size, coalesce(toward, prior), smoothing) as probability,
        smoothed(counts, size, prior, 1) as cushioned
    from sized
)

select col, fold, grp, slots, rows, counts, smoothing, toward, probability, cushioned, prior,
    least(entropy_of(probability, 1), ln({{ classes }})) / $nats_per_unit as entropy,
    list_transform(prior, lambda q, c: weight_of_evidence(probability[c], cushioned[c], q)) as woe
from shares
order by col, fold, grp <= 0, abs(grp)
