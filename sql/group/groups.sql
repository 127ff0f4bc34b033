-- Reads `proposals` and `placements`; makes `groups`, with every slot in exactly one. Missing on its own is
-- group 0, special codes keep their slot's number, and group -1, which has no rows, is for unseen values.
{% from "parts.sql" import sum_counts %}

create table groups as
with members as (
    select unit, grp, unnest(slots) as slot from proposals
    union all
    select unit, if(slot = 0 and joins, grp, slot), slot
    from units
    join cells using (col, fold)
    left join placements using (unit)
    where slot < 0 or (slot = 0 and rows > 0 {{ "and col not in (select col from pinned where slot = 0)" if pins }})
)

select unit, grp, flatten(list(slots)) as slots, sum(rows * repeats)::bigint as rows,
    times({{ sum_counts("mass", classes, times="repeats") }}::double[], any_value(scale)) as counts
from members
join units using (unit)
join cells using (col, fold, slot)
group by all
