-- Reads `scored`; makes `scores`, with a row for each class and distinct score, in each period and in
-- all together, which is period -1. `events` is the mass in the class, and `others` the rest.

create table scores as
select
    {{ "coalesce(period, -1)" if by_period else "-1" }} as period,
    class,
    score,
    sum(rows) as rows,
    sum(labelled) as labelled,
    sum(if(is_event, mass, 0)) as events,
    sum(if(is_event, 0, mass)) as others,
    sum(if(is_event, square, 0)) as event_squares,
    sum(if(is_event, 0, square)) as other_squares
from scored
group by class, score{{ ", rollup (scored.period)" if by_period }}
