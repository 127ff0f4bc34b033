-- Reads `fitted`, a map's groups with one more for unseen values, and `batch`, new rows counted into
-- them. Makes `shifts`, a row per group. Its part of the population stability index is
-- (new - old) × ln(new / old) of its share. Its gain is that of the map's lifts, at the batch's mix.
{% from "parts.sql" import sum_counts %}

create table shifts as
with gathered as (
    select
        col,
        position,
        sum(rows) as new_rows,
        sum(rows) filter (missing) as missing_rows,
        sum(rows) filter (unseen) as unseen_rows,
        {{ sum_counts("mass", classes) }}::double[] as new_counts
    from batch
    group by all
),

paired as (
    select
        col, position, rows, counts, probability, missing_rows, unseen_rows,
        coalesce(new_rows, 0)::bigint as new_rows,
        coalesce(new_counts, times(counts, 0)) as new_counts
    from fitted
    left join gathered using (col, position)
),

totalled as (
    select
        *,
        list_sum(counts) as size,
        list_sum(new_counts) as new_size,
        rows / sum(rows) over whole as share,
        new_rows / sum(new_rows) over whole as new_share,
        {{ sum_counts("counts", classes, "whole") }} as totals,
        {{ sum_counts("new_counts", classes, "whole") }} as new_totals
    from paired
    window whole as (partition by col)
),

mixed as (
    select
        *,
        times(totals, 1 / list_sum(totals)) as prior,
        nullif(list_sum(new_totals), 0) as labelled,
        list_transform(probability, lambda p, c: p / prior[c]) as lifts
    from totalled
)

select
    col, position, rows, new_rows, share, new_share, missing_rows, unseen_rows,
    (new_share - share) * ln(
        greatest(new_share, {{ tuned.least_psi_share }}) / greatest(share, {{ tuned.least_psi_share }})
    ) as psi,
    if(size > 0, entropy_of(counts, size) / $nats_per_unit, null) as entropy,
    if(new_size > 0, entropy_of(new_counts, new_size) / $nats_per_unit, null) as new_entropy,
    new_size / labelled as labelled_share,
    gain_on(counts, lifts, prior) / list_sum(totals) / $nats_per_unit as gain,
    case when len(present(new_totals)) > 1 then
        gain_on(new_counts, lifts, times(new_totals, 1 / coalesce(labelled, 1)))
            / labelled / $nats_per_unit
    end as new_gain
from mixed
order by col, position
