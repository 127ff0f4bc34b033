-- Reads `proposals`; makes `placements`: for each unit, the observed group whose class mix is nearest
-- to that of the missing values, the chi-square test between the two, and whether missing joins it.
{% from "parts.sql" import compared %}

{% if not missing %}
create table placements (unit integer, grp integer, statistic double, p_value double, joins boolean)
{% else %}
create table placements as
with pairs as (
    select
        unit, grp, missing, alpha, gated, live,
        {{ "directions, positive, prior, strength," if monotonic }}
        slot_counts.counts as a_counts,
        slot_counts.size as a_size,
        proposals.counts as b_counts,
        proposals.size as b_size,
        list_contains(proposals.slots, 0) as pinned,
        round(hellinger(
            smoothed(a_counts, a_size, prior, {{ tuned.missing_match_strength }}),
            smoothed(b_counts, b_size, prior, {{ tuned.missing_match_strength }})
        ), 12) as distance
    from proposals
    join units using (unit)
    join slot_counts using (col, sample)
    join signal using (col, sample)
    {{ "join strengths using (col, sample)" if monotonic }}
    where slot = 0 and slot_counts.size > 0 and proposals.size > 0
),

-- With a direction, the group that takes missing must stay between its neighbours, smoothed or not.
directed as (
{% if monotonic %}
    select *, directions = [0] or list_bool_and(list_transform(joined, lambda rate, i:
        coalesce((rate - before[i]) * (own[i] - before[i]) > 0, true)
        and coalesce((after[i] - rate) * (after[i] - own[i]) > 0, true)
    )) as keeps_direction
    from (
        select *, lag(own) over in_order as before, lead(own) over in_order as after
        from (
            select
                *,
                [(b_counts[positive] + m * prior[positive]) / (b_size + m) for m in [0, strength]] as own,
                [
                    (a_counts[positive] + b_counts[positive] + m * prior[positive]) / (a_size + b_size + m)
                    for m in [0, strength]
                ] as joined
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
                missing, alpha, gated, live, pinned, keeps_direction
            ),
            (not pinned, missing = 'merge' and not keeps_direction, distance, -b_size, grp)
        ) as pair
        from directed
        group by unit
    )
)

select unit, grp, statistic, p_value, case
    when pinned or missing = 'merge' then true
    when missing = 'separate' then false
    when not live then true
    when gated and groups = 1 then false  -- being missing is the column's only signal
    else p_value > alpha and keeps_direction
end as joins
from ({{ compared("nearest") }})
{% endif %}
