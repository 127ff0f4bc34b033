-- Reads `shifts`; returns them with `changes_order`: in its period, the group's rate is clearly above
-- that of a group which the fit put higher, or below one that it put lower. Clearly means that their
-- Wilson intervals do not meet. A continuous target has means, and their normal intervals.

with bounded as (
    select
        *,
{% if continuous %}
        mean - {{ tuned.order_errors }} * mean_error as low,
        mean + {{ tuned.order_errors }} * mean_error as high,
        fitted_mean as fitted_order,
{% else %}
        wilson(rate, labelled_rows * worth, -{{ tuned.order_errors }}) as low,
        wilson(rate, labelled_rows * worth, {{ tuned.order_errors }}) as high,
        round(fitted_rate, 9) as fitted_order,
{% endif %}
        fitted_order is not null as is_fitted
    from shifts
)

select
    * exclude (low, high, fitted_order, is_fitted),
    if(sum(gain) over whole > 1e-12, new_gain / sum(gain) over whole, null) as gain_kept,
    coalesce(high < max(low) over lower or low > min(high) over higher, false) as changes_order
from bounded
window
    whole as (partition by col, period),
    lower as (
        partition by col, period, is_fitted order by fitted_order
        range between unbounded preceding and current row exclude group
    ),
    higher as (
        partition by col, period, is_fitted order by fitted_order
        range between current row and unbounded following exclude group
    )
order by col, period, position
