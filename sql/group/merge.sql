-- Reads `atoms`; adds every round of chi-square merging to `clusters`. In a round, two groups merge if they
-- are alike and each is the other's likeliest partner. Once none are alike, groups merge to meet min_size,
-- then max_groups. Ordered atoms merge only with neighbours, which is ChiMerge (Kerber 1992).
{% from "parts.sql" import compared %}

insert into clusters
with recursive rounds(unit, round, groups, id, neighbour, atoms, counts, size, merged) as (
    select unit, 0, count(*) over (partition by unit), atom,
        if(ordered, coalesce(lead(atom) over (partition by unit order by atom), atom), null), [atom], counts, size,
        null::struct(a integer[], b integer[], statistic double, p_value double, reason varchar)
    from atoms
    join (from units join signal using (col, fold) where method = 'merge' and split) using (unit)

    union all (
        with pairs as (
            select unit, a.groups, a.id as a, b.id as b, alpha, tolerance, min_size, max_groups,
                a.counts as a_counts, a.size as a_size, b.counts as b_counts, b.size as b_size
            from rounds as a
            join units using (unit)
            join rounds as b using (unit)
            where a.id < b.id and b.id = coalesce(a.neighbour, b.id)
        ),

        judged as (
            select unit, a, b, statistic, p_value, case
                -- A column that carries signal keeps two groups.
                when groups > 2 and p_value > alpha and tolerance + 1e-12 >= list_max(list_transform(
                    a_counts, lambda n, class: abs(n / a_size - b_counts[class] / b_size)
                )) then 1
                when least(a_size, b_size) < min_size then 2
                when groups > max_groups then 3
            end as need
            from ({{ compared("pairs") }})
        ),

        -- The least pair is preferred. Ties break on xor, which pairs 2 with 3 and 4 with 5, so that equal levels
        -- halve in each round. A level of next to no weight has a p-value of NaN, and goes first.
        favourites as (
            select unit, min(pair) as pair
            from (
                select unit, unnest([a, b]) as id, {
                    need: need, unlikeness: -round(least(p_value, 2), 12), distance: round(statistic, 9), tie: xor(a, b),
                    a: a, b: b, statistic: statistic, p_value: p_value
                } as pair
                from judged
                where need is not null
            )
            group by unit, id
        ),

        matches as materialized (
            select unit, list_filter(pairs, lambda pair: pair.need = best.need and (pair.need < 3 or pair = best)) as pairs
            from (
                select unit, list(pair) as pairs, min(pair) as best
                from (select unit, pair from favourites group by all having count(*) = 2)
                group by unit
            )
        ),

        partnered as (
            select rounds.*, len(pairs) as merges, list_filter(pairs, lambda pair: id in (pair.a, pair.b))[1] as pair
            from rounds
            join matches using (unit)
        )

        select own.unit, own.round + 1, own.groups - merges, own.id, coalesce(other.neighbour, own.neighbour),
            list_concat(own.atoms, other.atoms), if(other.id is null, own.counts, plus(own.counts, other.counts)),
            own.size + coalesce(other.size, 0), if(other.id is null, null, {
                a: own.atoms, b: other.atoms, statistic: pair.statistic, p_value: pair.p_value,
                reason: ['alike', 'min_group_share', 'max_groups'][pair.need]
            })
        from (from partnered where id is distinct from pair.b) as own
        left join rounds as other on other.unit = own.unit and other.id = own.pair.b
    )
)

select unit, round, id, atoms, merged from rounds
