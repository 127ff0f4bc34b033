-- Reads `scores` and `tallies`; returns each column's gain out of fold: the mean, over rows, of the
-- log of the probability that the row's group gives its class, over the prior's, both from the
-- sample that leaves the row's fold out.

with members as (
    select col, sample as fold, unnest(slots) as slot, probability, cushioned, prior
    from scores
    where sample > 0
),

-- An interval that only this fold fills belongs to the group above it, or else to the last.
held_out as (
    select
        col, fold, mass,
        if(ordered and slot > 0, least(slot, highest), slot) as slot,
        ordered and slot > 0 as interval
    from tallies
    join (select col, fold, max(slot) as highest from members group by all) using (col, fold)
    join (select col, ordered from trials where trial = 1) using (col)
),

gains as (
    select held_out.col, list_sum(mass) as size, case
        when interval or members.slot = held_out.slot then list_sum(list_transform(
            mass,
            lambda n, c: if(
                n > 0 and prior[c] > 0,
                n * ln(if(probability[c] > 0, probability[c], cushioned[c]) / prior[c]),
                0
            )
        ))
        else 0
    end as gain
    from held_out
    asof left join members
        on members.col = held_out.col and members.fold = held_out.fold and held_out.slot <= members.slot
)

select col, round(coalesce(sum(gain), 0) / sum(size), 12) / $nats_per_unit as gain
from gains
group by col
order by col
