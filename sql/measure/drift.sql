-- Reads `fitted`, a map's groups with one more for unseen values, and `batch`, new rows counted into
-- them. Makes `shifts`, a row per period and group. Its part of the population stability index is
-- (new - old) × ln(new / old) of its share. Its gain is that of the map's lifts, at the batch's mix.
{% from "parts.sql" import sum_counts %}

create table shifts as
with gathered as (
    select
        col,
        period,
        position,
        sum(rows) as new_rows,
        sum(labelled) as labelled_rows,
        sum(rows) filter (missing) as missing_rows,
        sum(rows) filter (unseen) as unseen_rows,
        {{ sum_counts("sums", 2) ~ "::double[] as sums," if continuous }}
        {{ sum_counts("mass", classes) }}::double[] as new_counts
    from batch
    group by all
),

-- In the shares, an entity's `$rows_each` in a period count as one. In what its labels tell, they count
-- by the column's design effect, which grows if they are more than the `$fitted_each`.
paired as (
    select
        col, period, position, rows, counts, probability, missing_rows, unseen_rows,
        {{ "sums, observed_mean, deviation," if continuous }}
        1 / least($rows_each, greatest(design_effect, if(
            $fitted_each > 1, 1 + (design_effect - 1) * ($rows_each - 1) / ($fitted_each - 1), $rows_each
        ))) as worth,
        coalesce(new_rows, 0)::bigint as new_rows,
        coalesce(labelled_rows, 0)::bigint as labelled_rows,
        coalesce(new_counts, times(counts, 0)) as new_counts
    from fitted
    cross join (select distinct period from batch)
    left join gathered using (col, period, position)
),

totalled as (
    select
        *,
        list_sum(counts) as size,
        list_sum(new_counts) as new_size,
        rows / sum(rows) over whole as share,
        new_rows / sum(new_rows) over whole as new_share,
        sum(labelled_rows) over whole as all_labelled_rows,
        {{ sum_counts("counts", classes, "whole") }} as totals,
        {{ sum_counts("new_counts", classes, "whole") }} as new_totals
    from paired
    window whole as (partition by col, period)
),

mixed as (
    select
        *,
        times(totals, 1 / list_sum(totals)) as prior,
        nullif(list_sum(new_totals), 0) as labelled,
        list_transform(probability, lambda p, c: p / prior[c]) as lifts,
        len(present(new_totals)) > 1 as has_classes,
        times(new_totals, 1 / coalesce(labelled, 1)) as new_prior,
        ln(
            greatest(new_share, {{ tuned.least_psi_share }}) / greatest(share, {{ tuned.least_psi_share }})
        ) as log_ratio,
        -- Weights are scaled to the rows that bear them.
        all_labelled_rows / coalesce(labelled, 1) as scale
    from totalled
)

select
    col, period, position, rows, new_rows, share, new_share, missing_rows, unseen_rows,
    labelled_rows, worth,
    (new_share - share) * log_ratio as psi,
    new_share * log_ratio as divergence,
    if(size > 0, entropy_of(counts, size) / $nats_per_unit, null) as entropy,
    if(new_size > 0, entropy_of(new_counts, new_size) / $nats_per_unit, null) as new_entropy,
{% if continuous %}
    observed_mean as fitted_mean,
    $median + $span * sums[1] / $ticks / nullif(new_size, 0) as mean,
    -- The last position is that of unseen values, which has the table's deviation.
    mean_error(
        $span * deviation_of(times(sums, 1 / $ticks / nullif(new_size, 0))),
        nullif(labelled_rows * worth, 0),
        arg_max(deviation, position) over (partition by col, period)
    ) as mean_error,
{% else %}
    counts[$positive] / nullif(size, 0) as fitted_rate,
    new_counts[$positive] / nullif(new_size, 0) as rate,
{% endif %}
    new_size / labelled as labelled_share,
    case when has_classes then information_part(
        times(new_counts, scale), new_size * scale, times(new_totals, scale), all_labelled_rows
    ) end as information_value,
    gain_on(counts, lifts, prior, 1) / list_sum(totals) / $nats_per_unit as gain,
    gain_on(counts, lifts, prior, 2) / list_sum(totals) / $nats_per_unit ^ 2 as squared_gain,
    case when has_classes then gain_on(new_counts, lifts, new_prior, 1) / labelled / $nats_per_unit end
        as new_gain,
    gain_on(new_counts, lifts, new_prior, 2) / labelled / $nats_per_unit ^ 2 as new_squared_gain
from mixed
