-- Part of leaves.sql. Reads `inside`, the cells of each node; returns its ways to split in two, with
-- the gain and a G-test of each, corrected for the number tried. Each axis is lined up twice. An
-- ordered one has missing first, then last. Levels are set apart one by one, then cut in the order
-- of their class mix, which Scheffé's degrees of freedom allow for.
{% from "parts.sql" import may_part, sum_counts %}

with margins as (
    select unit, path, axis, position, {{ sum_counts("counts", classes) }} as counts, sum(size) as size
    from inside
    group by all
),

wholes as (
    select unit, path, {{ sum_counts("counts", classes) }} as totals, sum(size) as total
    from margins
    where axis = 1
    group by all
),

-- Positions that this node happens to lack are lined up too, so that every value reaches a leaf.
lined_up as (
    select
        unit, path, axis, position, line, sorted, totals, total,
        coalesce(size, 0) as size,
        coalesce(counts, times(totals, 0)) as counts,
        case
            when not sorted and line = 1 then 0
            when not sorted then round(smoothed(
                coalesce(counts, times(totals, 0)),
                coalesce(size, 0),
                times(totals, 1 / total),
                {{ tuned.level_order_strength }}
            )[list_position(totals, list_max(totals))], 12)
            when reserved then if(line = 1, -1, 1)
            else 0
        end as place
    from wholes
    join (select unit, col from units) using (unit)
    join axes using (col)
    left join margins using (unit, path, axis, position)
    cross join (values (1), (2)) as lines(line)
),

halves as (
    select distinct on (unit, path, axis, mask) * from (
        select
            unit, path, axis, totals, total,
            sorted or line = 1 as blind,
            count(*) filter (size > 0) over (partition by unit, path, axis, line) as positions,
            if(sorted or line = 2, bit_or(1::bigint << position) over upwards, 1::bigint << position) as mask,
            if(sorted or line = 2, {{ sum_counts("counts", classes, "upwards") }}, counts) as a_counts,
            if(sorted or line = 2, sum(size) over upwards, size) as a_size
        from lined_up
        window upwards as (partition by unit, path, axis, line order by place, position)
        qualify size > 0
    )
    order by unit, path, axis, mask, blind desc
),

measured as (
    select
        unit, sample, path, axis, mask, criterion, alpha, blind, positions, totals, a_counts, a_size,
        minus(totals, a_counts) as b_counts,
        halves.total - a_size as b_size,
        count(*) over (partition by unit, path) as tried
    from halves
    join (select * exclude (totals, total) from units) using (unit)
    where least(a_size, halves.total - a_size) >= greatest(min_size, {{ tuned.leaf_least_rows }})
        and {{ may_part("totals", events) }}
)

select
    unit, sample, path, axis, mask, criterion, alpha, a_size, b_size, tried,
    round(split_gain(criterion, totals, a_counts, a_size, b_counts, b_size), 7) as gain,
    chi_square_tail(
        greatest(2 * split_gain('entropy', totals, a_counts, a_size, b_counts, b_size), 0),
        greatest(len(present(totals)) - 1, 1) * if(blind, 1, positions - 1)
    ) * if(blind, tried, 2) as p_value
from measured
