-- Makes `reasons`, a row for each column and sample with what lies behind its chosen groups: the test
-- for signal, where missing went and, for all rows, each merge and each trial's goodness of fit.

create table reasons as
with merges as (
    select unit, list(merged order by round, id) as merges
    from clusters
    semi join (from fits where sample = 0) using (unit)
    where merged is not null
    group by unit
)

{% if competing %}
, contests as (
    select col, sample, list(struct_pack(trial, groups, log_likelihood, score) order by trial) as contest
    from fits
    where sample = 0
    group by all
)
{% endif %}

select
    col, sample, trial, totals, scale, missing_rows, signal.p_value, live, split, merges,
    times(missing_mass::double[], scale) as missing_counts,
    contradicted,
    breaks_trend,
    {{ "effect" if clustered else "1::double" }} as design_effect,
    {{ weighted }} as weighted,
    -- The share of the target's entropy that the groups remove: Theil's U.
    round(1 + log_likelihood * design_effect / total / entropy_of(prior, 1), 12) as explained,
    pools.unit is not null as pooled,
    {{ "contest" if competing else "null" }} as contest,
    {{ "masks" if "leaves" in methods else "null" }} as masks,
    placements.grp as nearest,
    placements.statistic as missing_statistic,
    placements.p_value as missing_p_value
from fits
join samples using (sample)
join signal using (col, sample)
{{ "join (select col, sample, effect from effects where view = 'column') using (col, sample)" if clustered }}
left join merges using (unit)
left join (
    select col, sample, rows as missing_rows, mass as missing_mass from slot_counts where slot = 0
) using (col, sample)
left join (select unit from atoms where atom = 0) as pools using (unit)
left join placements using (unit)
left join solutions using (unit)
{% if competing %}
left join contests using (col, sample)
{% endif %}
{% if "leaves" in methods %}
left join (select unit, list(masks order by id) as masks from leaves group by unit) using (unit)
{% endif %}
where chosen
order by col, sample
