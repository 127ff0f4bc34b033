-- Reads `proposals`; makes `placements`: for each unit, the observed group that missing would join, the
-- chi-square test between the two, and whether it does. Unless an option names the group, it is the one
-- with the nearest class mix.
{% from "parts.sql" import compared, may_part %}

{# The share of the positive class, or the mean, as observed and as encoded. #}
{% macro rates(counts, lifted) -%}
list_transform([{{ counts }}], lambda own: [
    ({{ lifted }} + m * prior_height) / (list_sum(own) + m)
    for m in [0, coalesce(smoothing, rows_to_add(own, list_sum(own), prior, usual_rows))]
])[1]
{%- endmacro %}

{% if not missing %}
create table placements (
    unit integer, grp integer, statistic double, p_value double, joins boolean, breaks_trend boolean
)
{% else %}
create table placements as
with pairs as (
    select
        unit, grp, missing, alpha, gated, live,
        prior, small_size, whole_entropy, share_of_all, min_events,
{% if monotonic %}
        shapes, smoothing, usual_rows,
        {{ "moments[1]" if continuous else "prior[positive]" }} as prior_height,
        {{ "sums[1] * tick * scale" if continuous else "slot_counts.counts[positive]" }} as a_lifted,
{% endif %}
        {{ "lifted" if continuous else "proposals.counts[positive]" }} as b_lifted,
        slot_counts.counts as a_counts,
        slot_counts.size as a_size,
        proposals.counts as b_counts,
        proposals.size as b_size,
        list_contains(proposals.slots, 0) as pinned,
        round(case
            when missing = 'highest' then coalesce(-b_lifted / nullif(b_size, 0), 2)
            -- An empty interval belongs to the group above it, or else to the last.
            when missing = 'like' and ordered and like_slot > list_max(proposals.slots) then 1e6 - grp
            when missing = 'like' and ordered then grp
            when missing = 'like' then (not list_contains(proposals.slots, like_slot))::int
            else hellinger(
                smoothed(a_counts, a_size, prior, {{ tuned.missing_match_strength }}),
                smoothed(b_counts, b_size, prior, {{ tuned.missing_match_strength }})
            )
        end, 12) as distance
    from proposals
    join units using (unit)
    join slot_counts using (col, sample)
    join signal using (col, sample)
    where slot = 0
        and (missing in ('highest', 'like') or pinned or (slot_counts.size > 0 and proposals.size > 0))
),

-- With a trend, the group that takes missing must stay between its neighbours, smoothed or not.
directed as (
{% if monotonic %}
    select *, shapes = ['any'] or list_bool_and(list_transform(joined, lambda rate, i:
        coalesce((rate - before[i]) * (own[i] - before[i]) > 0, true)
        and coalesce((after[i] - rate) * (after[i] - own[i]) > 0, true)
    )) as keeps_direction
    from (
        select *, lag(own) over in_order as before, lead(own) over in_order as after
        from (
            select
                *,
                {{ rates("b_counts", "b_lifted") }} as own,
                {{ rates("plus(a_counts, b_counts)", "a_lifted + b_lifted") }} as joined
            from pairs
        )
        window in_order as (partition by unit order by grp)
    )
{% else %}
    select *, true as keeps_direction from pairs
{% endif %}
),

nearest as (
    select unit, groups, unnest(pair)
    from (
        select unit, count(*) as groups, arg_min(
            struct_pack(
                grp, a_counts, a_size, b_counts, b_size,
                missing, alpha, gated, live, pinned, keeps_direction,
                prior, small_size, whole_entropy, share_of_all, min_events
            ),
            (not pinned, missing = 'merge' and not keeps_direction, distance, -b_size, grp)
        ) as pair
        from directed
        group by unit
    )
)

select
    unit, grp, statistic, p_value,
    case
        when pinned or missing in ('merge', 'highest', 'like') then true
        when missing = 'separate' then false
        when not live then true
        when not keeps_direction then false
        when not {{ may_part("plus(a_counts, b_counts)", events) }} and a_size <= b_size then true
        when gated and groups = 1 then false  -- being missing is the column's only signal
        else p_value > alpha
    end as joins,
    missing in ('highest', 'like') and not keeps_direction as breaks_trend
from ({{ compared("nearest") }})
{% endif %}
