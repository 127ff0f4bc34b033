-- Makes `evidence`, a row for each column and fold with the reasons behind its chosen groups: the test for signal, where
-- missing went, and, for the full sample, each merge and each trial's goodness of fit.

create table evidence as
with merges as (
    select unit, list(merged order by round, id) as merges
    from clusters
    semi join (from fits where fold = 0) using (unit)
    where merged is not null
    group by unit
)

{% if competing %}
, contests as (
    select col, fold, list({trial: trial, groups: groups, log_likelihood: log_likelihood, score: score} order by trial) as contest
    from fits
    where fold = 0
    group by all
)
{% endif %}

select col, fold, trial, totals, scale, entropy_of(prior, 1) as target_entropy,
    -- The share of the target's entropy that the groups remove: Theil's U.
    round(1 + log_likelihood / total / entropy_of(prior, 1), 12) as explained,
    missing_rows, signal.p_value, live, split, merges, pools.unit is not null as pooled,
    {{ "contest" if competing else "null" }} as contest, {{ "masks" if "leaves" in methods else "null" }} as masks,
    placements.grp as nearest, placements.statistic as missing_statistic, placements.p_value as missing_p_value
from fits
join samples using (fold)
join signal using (col, fold)
left join merges using (unit)
left join (select col, fold, rows as missing_rows from cells where slot = 0) using (col, fold)
left join (select unit from atoms where atom = 0) as pools using (unit)
left join placements using (unit)
{% if competing %}
left join contests using (col, fold)
{% endif %}
{% if "leaves" in methods %}
left join (select unit, list(masks order by id) as masks from leaves group by unit) using (unit)
{% endif %}
where chosen
order by col, fold
