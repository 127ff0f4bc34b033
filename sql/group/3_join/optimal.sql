-- Reads `rungs`; adds to `solutions` the positions that minimise Σ size × entropy + penalty × groups,
-- exactly, by dynamic programming, under min_size, max_groups and a direction. Each round extends
-- paths by one group. A path is kept only if it is cheaper than every shorter one to the same state.
{% set directed = monotonic and not first_cut %}

insert into solutions
with recursive

unsolved as materialized (
    select
        unit, directions, max_groups, classes, min_size,
        {{ "positive, prior[positive] as positive_share, strength" if directed }}
    from units
    {{ "join strengths using (col, sample)" if directed }}
    join signal using (col, sample)
    {{ "anti join solutions using (unit)" if not first_cut }}
    where split and {{ "trended" if first_cut else "method in ('optimal', 'ranked')" }}
),

segments as materialized (
    select
        unit, start, stop,
        -- Whole millionths of a nat, so that ties are exact and always break the same way.
        round(1e6 * (size * entropy_of(counts, size) + penalty))::bigint as cost,
{% if directed %}
        round(counts[positive] / size, 12) as rate,
        round((counts[positive] + strength * positive_share) / (size + strength), 12) as smoothed_rate
{% else %}
        null::double as rate,
        null::double as smoothed_rate
{% endif %}
    from (
        select
            unsolved.*,
            low.position as start,
            high.position as stop,
            minus(high.below, low.below) as counts,
            high.size_below - low.size_below as size,
            {{ tuned.least_penalty }} + high.trust ^ 2 * (
                {{ tuned.class_penalty }} * (classes - 1) + {{ tuned.search_penalty }} * ln(high.top)
            ) as penalty
        from unsolved
        join rungs as low using (unit)
        join rungs as high using (unit)
        where low.position < high.position
            and high.size_below - low.size_below >= greatest(min_size, 1e-9)
            -- A column that carries signal is cut at least once.
            and (low.position > 0 or high.position < high.top)
    )
),

-- With a direction, the state includes where the last group starts, as its rate limits the next.
-- `stops` has a bit for each position, so there are at most 127.
paths using key (unit, direction, stop, start) as (
    select
        unit,
        unnest(directions) as direction,
        0 as stop,
        0 as start,
        max_groups as room,
        0::bigint as cost,
        null::double as rate,
        null::double as smoothed_rate,
        0::hugeint as stops
    from unsolved

    union all

    select extended.*
    from (
        select
            unit,
            direction,
            segment.stop as stop,
            if(direction = 0, 0, segment.start) as start,
            min(room) - 1 as room,
            min(path.cost + segment.cost) as cost,
            min(segment.rate) as rate,
            min(segment.smoothed_rate) as smoothed_rate,
            arg_min(stops, (path.cost + segment.cost) * 128 + if(direction = 0, segment.start, path.start))
                | (1::hugeint << segment.stop) as stops
        from paths as path
        join segments as segment using (unit)
        where segment.start = path.stop and room > 0 and (direction = 0 or path.stop = 0 or (
            direction * (segment.rate - path.rate) > 0
            and direction * (segment.smoothed_rate - path.smoothed_rate) > 0
        ))
        group by 1, 2, 3, 4
    ) as extended
    left join recurring.paths as known using (unit, direction, stop, start)
    where known.cost is null or extended.cost < known.cost
)

select unit, [bit for bit in range(1, top) if has_bit(paths.stops, bit)] as stops, cost / 1e6 as cost
from paths
join rungs using (unit)
where position = 0 and stop = top
qualify row_number() over (partition by unit order by paths.cost, direction desc, start) = 1
