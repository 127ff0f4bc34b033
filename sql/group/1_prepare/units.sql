-- Reads `trials` and `samples`; makes `units`, one grouping problem for each trial and sample.
-- Every later statement solves all the units at once, on counts divided by the `design_effect`.
{% set events_added = tuned.smoothing_events_of_bands if continuous else tuned.smoothing_events %}

create table units as
select
    row_number() over (order by col, sample, trial)::integer as unit,
    *,
    min_group_share * total - 1e-9 as min_size,
    small_share * total - 1e-9 as small_size,
    total * entropy_of(prior, 1) as whole_entropy,
    min_group_events * share_of_all / design_effect - 1e-9 as min_events,
    ceil(round({{ events_added }} / greatest(1 - list_max(prior), 1e-9), 6)) as usual_rows
{% if clustered %}
from (
    select * replace (
        smoothing / design_effect as smoothing,
        scale / design_effect as scale,
        times(totals, 1 / design_effect) as totals,
        total / design_effect as total
    )
    from trials
    cross join samples
    join (select col, sample, effect as design_effect from effects where view = 'column') using (col, sample)
)
{% else %}
from (select *, 1 as design_effect from trials)
cross join samples
{% endif %}
