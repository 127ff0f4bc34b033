-- Reads `proposals` and `placements`; makes `groups`, with every slot in exactly one. Missing on its
-- own is group 0, special codes keep their slot's number, and group -1, with no rows, is for unseen.
{% from "parts.sql" import sum_counts %}

create table groups as
with members as (
    select unit, grp, unnest(slots) as slot from proposals

    union all

    select unit, if(slot = 0 and joins, grp, slot) as grp, slot
    from units
    join slot_counts using (col, sample)
    left join placements using (unit)
    where slot < 0 or (
        slot = 0 and (rows > 0 or joins) {{ "and col not in (select col from pinned where slot = 0)" if pins }}
    )
)

select
    unit,
    grp,
    flatten(list(slots)) as slots,
    sum(rows * repeats)::bigint as rows,
    {{ sum_counts("sums", 2) ~ "::double[] as sums," if continuous }}
    times({{ sum_counts("mass", classes, times="repeats") }}::double[], any_value(scale)) as counts
from members
join units using (unit)
join slot_counts using (col, sample, slot)
group by all
