-- Reads `scores`; returns about a hundred points of the ROC curve: the shares of the others and of the
-- positive class that a cut-off declines, evenly spaced along the curve.

select max(others) as others, max(events) as events
from (
    select
        sum(others) over so_far / nullif(sum(others) over (), 0) as others,
        sum(events) over so_far / nullif(sum(events) over (), 0) as events
    from scores
    where period = -1 and class = $positive
    window so_far as (order by score rows unbounded preceding)
)
where others + events is not null
group by ceil(50 * (others + events))
order by others, events
