-- Reads `shifts` and `known_missing`; returns a row per column and period. `collapse` is the part of
-- the rows that used to hold a known value and are now missing or unseen, or 0 if chance could explain
-- it. The last four fields allow for the batch's size: a G test of the shares, and one-sided bounds.

with summed as (
    select
        col,
        period,
        sum(new_rows)::bigint as rows,
        sum(new_rows) / $rows_each as size,
        sum(labelled_rows * worth) as labelled_size,
        sum(shifts.rows) / $fitted_each as fitted_size,
        count(*) filter (shifts.rows > 0 or new_rows > 0) as groups,
        sum(psi order by position) as psi,
        sum(divergence order by position) as divergence,
        coalesce(sum(unseen_rows), 0) / sum(new_rows) as unseen_share,
        coalesce(sum(missing_rows), 0) / sum(new_rows) as missing_share,
        any_value(known_missing.rows) / sum(shifts.rows) as fitted_missing_share,
        sum(labelled_share * abs(new_entropy - entropy) order by position)
            / sum(if(new_entropy - entropy is null, null, labelled_share) order by position) as entropy_change,
        sum(information_value order by position) as information_value,
        sum(new_gain order by position) as information_gain,
        nullif(greatest(sum(gain order by position), 1e-12), 1e-12) as fitted_gain,
        -- A few rows may show less variance than there is.
        greatest(
            sum(new_squared_gain order by position) - sum(new_gain order by position) ^ 2,
            sum(squared_gain order by position) - sum(gain order by position) ^ 2,
            0
        ) as gain_variance
    from shifts
    join known_missing using (col)
    group by col, period
)

select
    col, period, psi, unseen_share, missing_share, fitted_missing_share,
    if(
        greatest(fitted_missing_share, {{ tuned.collapse_least_missing_share }})
            ^ (rows * (unseen_share + missing_share)) < {{ tuned.drift_chance }},
        greatest(unseen_share + missing_share - fitted_missing_share, 0) / (1 - fitted_missing_share),
        0
    ) as collapse,
    entropy_change,
    information_value,
    information_gain,
    information_gain / fitted_gain as gain_kept,
    rows,
    chi_square_tail(
        2 * greatest(divergence, 0) / (1 / size + 1 / fitted_size), greatest(groups - 1, 1)
    ) as psi_p_value,
    round(wilson(unseen_share, size, -{{ tuned.drift_errors }}), 12) as unseen_share_low,
    round(wilson(missing_share, size, -{{ tuned.drift_errors }}), 12) as missing_share_low,
    (information_gain + {{ tuned.drift_errors }} * sqrt(gain_variance / nullif(labelled_size, 0)))
        / fitted_gain as gain_kept_high
from summed
order by col, period
