-- Reads `scored`, with each row's score by a `rival` too; returns both Ginis, and the standard error of
-- their difference on the same rows (DeLong, DeLong and Clarke-Pearson 1988).

with placed as (
    select
        class, is_event, mass, square,
        sum(if(is_event, mass, 0)) over whole as all_events,
        sum(if(is_event, 0, mass)) over whole as all_others,
        -- The share of the other side that is ranked rightly against this row; a tie is a half.
{% for name in ("score", "rival") %}
        if(
            is_event,
            1 - (sum(if(is_event, 0, mass)) over (partition by class order by {{ name }})
                - sum(if(is_event, 0, mass)) over (partition by class, {{ name }}) / 2) / all_others,
            (sum(if(is_event, mass, 0)) over (partition by class order by {{ name }})
                - sum(if(is_event, mass, 0)) over (partition by class, {{ name }}) / 2) / all_events
        ) as by_{{ name }},
{% endfor %}
    from scored
    where mass > 0
    window whole as (partition by class)
    qualify all_events > 0 and all_others > 0
),

areas as (
    select
        class,
        sum(mass * by_score / all_events) as auc,
        sum(mass * by_rival / all_events) as rival_auc
    from placed
    where is_event
    group by class
),

by_class as (
    select
        auc,
        rival_auc,
        sum(square * ((by_score - by_rival - auc + rival_auc) / if(is_event, all_events, all_others)) ^ 2)
            as variance
    from placed
    join areas using (class)
    group by class, auc, rival_auc
)

select
    2 * avg(rival_auc) - 1 as champion,
    2 * avg(auc) - 1 as challenger,
    2 * avg(sqrt(variance * $rows_each)) as error
from by_class
