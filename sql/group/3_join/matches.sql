-- Part of merge.sql. Reads the last of the `rounds`; returns, for each unit, the pairs to merge now.
-- A pair's `need` says why it would merge. Only pairs with the unit's most pressing need do.
{% from "parts.sql" import compared, may_part %}
{% set alike, too_small, too_few, too_many = 1, 2, 3, 4 %}

with pairs as (
    select
        unit, a.groups, alpha, tolerance, min_size, max_groups,
        small_size, whole_entropy, share_of_all, prior, min_events,
        a.id as a,
        b.id as b,
        a.counts as a_counts,
        a.size as a_size,
        b.counts as b_counts,
        b.size as b_size,
{% if continuous %}
        moments,
        times(a.sums, tick * scale / a.size) as a_moments,
        times(b.sums, tick * scale / b.size) as b_moments
{% endif %}
    from rounds as a
    join units using (unit)
    join rounds as b using (unit)
    where a.id < b.id and b.id = coalesce(a.neighbour, b.id)
),

tested as (
{% if continuous %}
    -- Like bands may hold unlike amounts, so the means are compared too.
    select * replace (simes([p_value, chi_square_tail((a_moments[1] - b_moments[1]) ^ 2 / (
        mean_error(deviation_of(a_moments), a_size, deviation_of(moments)) ^ 2
        + mean_error(deviation_of(b_moments), b_size, deviation_of(moments)) ^ 2
    ), 1)]) as p_value)
{% endif %}
    from ({{ compared("pairs") }})
),

judged as (
    select unit, a, b, statistic, p_value, case
        -- A column that carries signal keeps two groups.
        when groups > 2 and p_value > alpha and tolerance + 1e-12 >= list_max(
            list_transform(a_counts, lambda n, class: abs(n / a_size - b_counts[class] / b_size))
        ) then {{ alike }}
        when least(a_size, b_size) < min_size then {{ too_small }}
{% if events %}
        when not (holds_each(a_counts, prior, min_events) and holds_each(b_counts, prior, min_events))
            then {{ too_few }}
{% endif %}
        when not {{ may_part("plus(a_counts, b_counts)", false) }} then {{ too_small }}
        when groups > max_groups then {{ too_many }}
    end as need
    from tested
),

-- The least pair is preferred. Ties break on xor, which pairs 2 with 3 and 4 with 5, so that equal
-- levels halve in each round. A level of next to no weight has a p-value of NaN, and goes first.
favourites as (
    select unit, min(pair) as pair
    from (
        select unit, unnest([a, b]) as id, {
            need: need,
            unlikeness: -round(least(p_value, 2), 12),
            distance: round(statistic, 9),
            tie: xor(a, b),
            a: a,
            b: b,
            statistic: statistic,
            p_value: p_value
        } as pair
        from judged
        where need is not null
    )
    group by unit, id
)

-- To meet max_groups, one pair merges at a time.
select unit, list_filter(
    mutual, lambda pair: pair.need = best.need and (pair.need <> {{ too_many }} or pair = best)
) as pairs
from (
    select unit, list(pair) as mutual, min(pair) as best
    from (select unit, pair from favourites group by all having count(*) = 2)
    group by unit
)
