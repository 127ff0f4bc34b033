-- Reads `shifts` and `known_missing`; returns a row per column. `collapse` is the part of the rows
-- that used to hold a known value and are now missing or unseen, or 0 if chance could explain it.

with summed as (
    select
        col,
        sum(new_rows) as rows,
        sum(psi order by position) as psi,
        coalesce(sum(unseen_rows), 0) / sum(new_rows) as unseen_share,
        coalesce(sum(missing_rows), 0) / sum(new_rows) as missing_share,
        any_value(known_missing.rows) / sum(shifts.rows) as fitted_missing_share,
        sum(labelled_share * abs(new_entropy - entropy) order by position) as entropy_change,
        sum(new_gain order by position) as information_gain,
        sum(gain order by position) as fitted_gain
    from shifts
    join known_missing using (col)
    group by col
)

select
    col, psi, unseen_share, missing_share, fitted_missing_share,
    if(
        greatest(fitted_missing_share, {{ tuned.collapse_least_missing_share }})
            ^ (rows * (unseen_share + missing_share)) < {{ tuned.drift_chance }},
        greatest(unseen_share + missing_share - fitted_missing_share, 0) / (1 - fitted_missing_share),
        0
    ) as collapse,
    entropy_change,
    information_gain,
    if(fitted_gain > 1e-12, information_gain / fitted_gain, null) as gain_kept
from summed
order by col
