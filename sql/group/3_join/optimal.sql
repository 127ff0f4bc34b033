-- Reads `segments`; adds to `solutions` the groups of least cost, by dynamic programming under
-- max_groups and a shape. Each round extends paths by one group. A path ends in the group from `start`
-- to `stop`, and has paid for the next one to go in its `direction`: 1 up, or -1 down.
-- A shape that was asked for keeps a path for every last group, and so is exact. Otherwise only the
-- cheapest to each `stop` is kept, which is many times quicker and seldom gives other groups.

insert into solutions
with recursive

-- A shape says which way the first step may go, and to which direction a path may turn.
known_shapes (shape, first_steps, turns_to) as (
    values
        ('any', [1, -1], [1, -1]),
        ('ascending', [1], []),
        ('descending', [-1], []),
        ('auto', [1, -1], []),
        ('peak', [1, -1], [-1]),
        ('valley', [1, -1], [1])
),

problems as materialized (
    select
        unit * 4 + place as problem, unit, place, max_groups, top, turns_to,
        if(method = 'ranked', [1], first_steps) as first_steps,
        shape <> 'any' as is_strict
    from (select *, unnest(shapes) as shape, unnest(range(len(shapes))) as place from units)
    join known_shapes using (shape)
    join (select unit, top from rungs where position = 0) using (unit)
    where method in ('optimal', 'ranked')
),

choices as materialized (
    select
        problem, start, stop, cost, height, smoothed_height, top, max_groups, first_steps, is_strict,
        if(list_contains(turns_to, 1), turn, null) as turn_up,
        if(list_contains(turns_to, -1), turn, null) as turn_down
    from problems
    join segments using (unit)
),

-- `stops` has a bit for each position, so there are at most 127.
paths as (
    select
        problem,
        max_groups - 1 as room,
        start, stop, height, smoothed_height,
        unnest(first_steps) as direction,
        cost,
        1::hugeint << stop as stops,
        stop = top as is_complete
    from choices
    where start = 0

    union all

    select problem, room, start, stop, height, smoothed_height, direction, best.cost, stops, stop = top
    from (
        select
            problem, room, stop, direction,
            coalesce(own_start, ranking // 2 % 128)::integer as start,
            ranking // 256 as cost,
            stops | (1::hugeint << stop) as stops
        from (
            select
                problem, stop, own_start,
                any_value(room) - 1 as room,
                unnest([1, -1]) as direction,
                unnest([min(upwards), min(downwards)]) as ranking,
                unnest([arg_min(stops, upwards), arg_min(stops, downwards)]) as stops
            from (
                select
                    next.problem, next.stop, room, stops,
                    if(is_strict, next.start, null) as own_start,
                    -- The cost, with the place that it came from below it, to break ties.
                    (path.cost + next.cost) * 256
                        + if(is_strict, path.start, next.start) * 2
                        + (direction = 1)::int as onwards,
                    onwards + if(direction = 1, 0, 256 * turn_up) as upwards,
                    onwards + if(direction = 1, 256 * turn_down, 0) as downwards
                from paths as path
                join choices as next on next.problem = path.problem and next.start = path.stop
                where (room > 1 or (room = 1 and next.stop = top))
                    and direction * (next.height - path.height) >= is_strict::int
                    and direction * (next.smoothed_height - path.smoothed_height) >= is_strict::int
            )
            group by problem, stop, own_start
        )
        where ranking is not null
    ) as best
    join choices using (problem, start, stop)
),

best as (
    select unit, place, top, stops, cost / 1e6 as cost
    from paths
    join problems using (problem)
    where is_complete
    qualify row_number() over (partition by problem order by paths.cost, stops) = 1
)

select
    unit,
    [bit for bit in range(1, top) if has_bit(best.stops, bit)] as stops,
{% if monotonic %}
    -- The second shape is the opposite of the first, and the third is what the two have in common.
    coalesce(
        plain - opposite >= greatest(
            {{ tuned.contradiction_nats }}, {{ tuned.contradiction_share }} * (uncut - opposite)
        )
        and plain - cost < {{ tuned.contradiction_share }} * (plain - opposite),
        false
    ) as contradicted
from best
join (
    select unit, min(if(place = 1, cost, null)) as opposite, min(if(place = 2, cost, null)) as common
    from best
    group by unit
) using (unit)
left join (
    select unit, arg_max(cost, stop) / 1e6 - uncut_charge() as uncut
    from segments
    where start = 0
    group by unit
) using (unit)
cross join lateral (select coalesce(common, uncut) as plain)
where place = 0
{% else %}
    false as contradicted
from best
{% endif %}
