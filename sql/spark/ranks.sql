-- Reads the columns of bins.sql and `wanted`, some bins with the ranks sought inside each; returns
-- the values at those ranks, with the values beside them in the bin. Only those bins are shuffled.
-- A column with few values returns them all.
{% from "spark/parts.sql" import numbers with context %}

with counted as (
    select /*+ broadcast(bins) */ bin, x, sum(frequency) as row_count
    from ({{ numbers(table, columns, bins) }})
    join (select bin from {{ wanted }}) as bins using (bin)
    group by bin, x
),

ranked as (
    select
        *,
        sum(row_count) over (partition by bin order by x rows unbounded preceding) as through,
        coalesce(lag(x) over upwards, x) as previous,
        coalesce(lead(x) over upwards, x) as next
    from counted
    window upwards as (partition by bin order by x)
),

marked as (
    select /*+ broadcast(sought) */
        ranked.*,
        col,
        room,
        exists(ranks, rank -> rank >= through - row_count and rank < through) as sought
    from ranked
    join {{ wanted }} as sought using (bin)
)

select col, bin, x, through - row_count as below, through, previous, next
from marked
where sought
{% if any_room %}
    or col in (select col from marked where room >= 0 group by col having count(*) <= max(room))
{% endif %}
