-- Reads `scores` and `bands`; returns each band's rows, its predicted and observed rate of the positive
-- class, and what a cut-off at its lowest score would do. `psi` is the period's, against the bands' rows
-- at fit; over the sum of the two samples' reciprocal sizes, it follows a chi-square law.

with counted as (
    select
        period,
        band,
        sum(rows) as rows,
        sum(events) as events,
        sum(events + others) as mass,
        sum((events + others) / (1 + exp((score - $offset) / $factor))) as expected
    from scores
    asof join bands on score >= low
    where class = $positive
    group by period, band
),

shares as (
    select
        period, band, low, high, expected,
        coalesce(counted.rows, 0) as rows,
        coalesce(counted.events, 0) as events,
        coalesce(counted.mass, 0) as mass,
        sum(counted.rows) over (partition by period) as all_rows,
        sum(fitted) over (partition by period) as all_fitted,
        coalesce(counted.rows, 0) / all_rows as share,
        fitted / all_fitted as fitted_share
    from (select distinct period from counted)
    cross join bands
    left join counted using (period, band)
)

select
    period,
    band,
    if(isfinite(low), low, null) as low,
    if(isfinite(high), high, null) as high,
    round(rows)::bigint as rows,
    share,
    fitted_share,
    expected / nullif(mass, 0) as predicted,
    events / nullif(mass, 0) as rate,
    sum(mass) over above / nullif(sum(mass) over whole, 0) as accepted,
    sum(events) over above / nullif(sum(mass) over above, 0) as rate_accepted,
    1 - sum(events) over above / nullif(sum(events) over whole, 0) as positives_declined,
    sum((share - fitted_share) * ln(
        greatest(share, {{ tuned.least_psi_share }}) / greatest(fitted_share, {{ tuned.least_psi_share }})
    )) over whole as psi,
    chi_square_tail(
        greatest(psi, 0) / (1 / all_rows + 1 / all_fitted) / if(period < 0, $rows_each, $in_a_period),
        greatest(count(*) over whole - 1, 1)
    ) as psi_p_value
from shares
window
    whole as (partition by period),
    above as (partition by period order by band desc rows unbounded preceding)
order by period, band
