-- Reads `scores`; returns each period's AUC, Gini, Kolmogorov-Smirnov distance and log-loss. A low score
-- means the class. The standard error is DeLong's (1988), with an entity's rows counted as one.

with running as (
    select
        *,
        ($offset - score) / $factor as log_odds,
        nullif(sum(events) over whole, 0) as all_events,
        nullif(sum(others) over whole, 0) as all_others,
        sum(events) over so_far / all_events as events_so_far,
        sum(others) over so_far / all_others as others_so_far,
        -- The share of the other side that is ranked rightly against this score; a tie is a half.
        1 - others_so_far + others / all_others / 2 as of_an_event,
        events_so_far - events / all_events / 2 as of_an_other
    from scores
    window
        whole as (partition by period, class),
        so_far as (partition by period, class order by score rows unbounded preceding)
),

by_class as (
    select
        period,
        sum(rows) as rows,
        sum(labelled) as labelled,
        sum(events * of_an_event / all_events) as auc,
        sum(event_squares * of_an_event ^ 2 / all_events ^ 2 + other_squares * of_an_other ^ 2 / all_others ^ 2)
            - 2 * auc * sum(event_squares * of_an_event / all_events ^ 2 + other_squares * of_an_other / all_others ^ 2)
            + auc ^ 2 * sum(event_squares / all_events ^ 2 + other_squares / all_others ^ 2) as variance,
        max(abs(events_so_far - others_so_far)) as ks,
        sum(
            events * (ln(1 + exp(-abs(log_odds))) + greatest(-log_odds, 0))
{% if binary %}
            + others * (ln(1 + exp(-abs(log_odds))) + greatest(log_odds, 0))
{% endif %}
        ) / nullif(sum(events + others), 0) as log_loss
    from running
    group by period, class
)

select
    period,
    round(max(rows))::bigint as rows,
    round(max(labelled))::bigint as labelled,
    avg(auc) as auc,
    2 * avg(auc) - 1 as gini,
    2 * avg(sqrt(abs(variance) * if(period < 0, $rows_each, $in_a_period))) as gini_error,
    avg(ks) as ks,
    sum(log_loss) as log_loss
from by_class
group by period
order by period
