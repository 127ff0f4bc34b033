-- Reads `rungs`; makes `segments`, each run of positions that may be a group, with its cost in nats:
-- size × entropy, a penalty, and the price of being small. Its `height` says whether the next group
-- rises or falls from it, and `turn` is what it costs to change direction there.
-- Bands cannot tell a large amount from a larger, so along an order a continuous target's mean counts too:
-- the cost falls by what a normal law gains from it.
{% from "parts.sql" import sum_counts %}

create table segments as
with axes as (
{% if continuous %}
    -- A mix is as high as its mean band. A trend that was asked for goes by the mean itself.
    select unit, range({{ classes }})::double[] as class_heights from units
{% elif classes > 2 and ordered %}
    -- With no class named, a mix is as high as the mean rank of its classes along the column.
    select unit, list_transform(any_value(totals), lambda n, c: moments[c] / (n + 1)) as class_heights
    from (
        select unit, {{ sum_counts("moment", classes, exact=true) }} as moments
        from (
            select unit, times(
                minus(below, lag(below) over upwards),
                (size_below + lag(size_below) over upwards) / 2 / max(size_below) over whole - 0.5
            ) as moment
            from rungs
            window upwards as (partition by unit order by position), whole as (partition by unit)
        )
        group by unit
    )
    join units using (unit)
    group by unit, moments
{% else %}
    select unit, null::double[] as class_heights from units
{% endif %}
),

settings as materialized (
    select
        unit, prior, smoothing, usual_rows, min_size, min_events,
        total, small_size, whole_entropy, share_of_all, classes,
        method = 'ranked' as is_ranked,
        shapes <> ['any'] as is_strict,
        if(
            is_strict or class_heights is null,
            list_transform(prior, lambda q, c: (c = positive)::int),
            class_heights
        ) as heights,
{% if continuous %}
        tick * scale as per_amount,
        moments,
        if(is_strict, moments[1], list_dot_product(prior, heights)) as prior_height
{% else %}
        list_dot_product(prior, heights) as prior_height
{% endif %}
    from units
    join axes using (unit)
    where method in ('optimal', 'ranked')
),

climbs as materialized (
    select
        *,
{% if continuous %}
        if(is_strict, amount_below * per_amount, list_dot_product(below, heights)) as height_below,
{% else %}
        list_dot_product(below, heights) as height_below,
{% endif %}
        if(
            is_ranked,
            {{ tuned.least_penalty }} + trust ^ 2 * (
                {{ tuned.class_penalty }} * (classes - 1) + {{ tuned.search_penalty }} * ln(top)
            ),
            {{ tuned.step_penalty }} * (classes - 1)
        ) as penalty
    from rungs
    join settings using (unit)
),

runs as (
    select
        high.*,
        low.position as start,
        high.position as stop,
        minus(high.below, low.below) as counts,
        high.size_below - low.size_below as size,
        high.height_below - low.height_below as lifted,
{% if continuous %}
        (high.amount_below - low.amount_below) * high.per_amount - size * high.moments[1] as excess,
{% endif %}
        coalesce(
{% if classes > 2 %}
            if(high.is_strict, null, 0),
{% endif %}
            high.smoothing,
{% if monotonic %}
            if(high.is_strict, rows_to_add(counts, size, high.prior, high.usual_rows), null),
{% endif %}
            high.usual_rows
        ) as added
    from climbs as low
    join climbs as high using (unit)
    where low.position < high.position
        and high.size_below - low.size_below >= greatest(high.min_size, 1e-9)
{% if events %}
        and holds_each(minus(high.counted_below, low.counted_below), high.prior, high.min_events)
{% endif %}
),

priced as (
    select
        unit, start, stop, is_ranked, lifted, added, prior_height, size,
        size * entropy_of(counts, size)
{% if continuous %}
            -- No grouping gains over half a nat a row, so paid at the start, that keeps every path above 0.
            + if(start = 0, total / 2, 0)
            - if(is_ranked, 0, excess ^ 2 / size / 2)
                / greatest(deviation_of(moments) ^ 2, 1e-18)
{% endif %}
            + penalty
            + if(is_ranked, 0, least({{ tuned.narrow_share }} * total / size, 1))
            + small_group_price(size, small_size, whole_entropy, share_of_all)
            -- A column that carries signal is cut, unless every cut has that price.
            + if(start = 0 and stop = top, penalty + uncut_charge(), 0) as cost,
        {{ tuned.turn_penalty_of_bands if continuous else tuned.turn_penalty }} * share_of_all + if(
            size < {{ tuned.spike_share }} * total,
            greatest(
                {{ tuned.overwhelming_nats }} * share_of_all,
                {{ tuned.spike_entropy_share }} * whole_entropy
            ),
            0
        ) as turn
    from runs
)

-- Whole millionths of a nat, so that ties are exact and always break the same way.
select
    unit, start, stop,
    (1e6 * cost)::bigint as cost,
    if(is_ranked, null, (1e6 * turn)::bigint) as turn,
    if(is_ranked, stop, (1e12 * lifted / size)::bigint) as height,
    if(is_ranked, stop, (1e12 * (lifted + added * prior_height) / (size + added))::bigint) as smoothed_height
from priced
