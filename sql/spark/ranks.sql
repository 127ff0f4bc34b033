-- Reads the same columns and `wanted`, some cells with the ranks sought inside each; returns the values at those
-- ranks, with the values beside them. Only those cells are shuffled. A column with few values returns them all.
{% from "spark/parts.sql" import numbers with context %}

with counted as (
    select /*+ broadcast(cells) */ cell, x, count(*) as row_count
    from ({{ numbers(table, columns, scales) }})
    join (select cell from {{ wanted }}) as cells using (cell)
    group by cell, x
),

ranked as (
    select *, sum(row_count) over (partition by cell order by x rows unbounded preceding) as through,
        lag(x) over upwards as previous, lead(x) over upwards as next,
        count(*) over (partition by cell order by x rows between unbounded preceding and unbounded following) as values_in_cell
    from counted
    window upwards as (partition by cell order by x)
),

marked as (
    select /*+ broadcast(sought) */ ranked.*, col, room,
        exists(ranks, rank -> rank >= through - row_count and rank < through) as sought
    from ranked
    join {{ wanted }} as sought using (cell)
)

select col, cell, x, through - row_count as below, through, previous, next, values_in_cell
from marked
where sought
{% if any_room %}
    or col in (select col from marked where room >= 0 group by col having count(*) <= max(room))
{% endif %}
