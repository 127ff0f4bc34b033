-- Reads `atoms`; adds every round of chi-square merging to `clusters`. In a round, two groups merge if they
-- are alike and each is the other's likeliest partner. Once none are alike, groups merge to meet min_size,
-- then max_groups. Ordered atoms merge only with neighbours, which is ChiMerge (Kerber 1992).
{% from "parts.sql" import compared %}

insert into clusters
with recursive rounds(unit, round, id, atoms, counts, size, merged) as (
    select unit, 0, atom, [atom], counts, size,
        null::struct(a integer[], b integer[], statistic double, p_value double, reason varchar)
    from atoms
    join units using (unit)
    join signal using (col, fold)
    where method = 'merge' and split

    union all (
        with standing as materialized (
            select *, count(*) over (partition by unit) as groups,
                lead(id) over (partition by unit order by id) as neighbour
            from rounds
        ),

        pairs as (
            select unit, a.groups, a.id as a, b.id as b, alpha, tolerance, min_size, max_groups,
                a.counts as a_counts, a.size as a_size, b.counts as b_counts, b.size as b_size
            from standing as a
            join standing as b using (unit)
            join units using (unit)
            where a.id < b.id and (not ordered or b.id = a.neighbour)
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

        -- Ties break on xor, which pairs 2 with 3 and 4 with 5, so that equal levels halve in each round.
        wanted as materialized (
            select *, row_number() over (
                partition by unit order by need, round(p_value, 12) desc, round(statistic, 9), xor(a, b), a
            ) as preference
            from judged
            where need is not null
            qualify need = min(need) over (partition by unit) and (need < 3 or preference = 1)
        ),

        favourites as (
            select unit, min(preference) as preference
            from (select unit, unnest([a, b]) as id, preference from wanted)
            group by unit, id
        ),

        matched as materialized (
            select wanted.*
            from wanted
            join (select unit, preference from favourites group by all having count(*) = 2) using (unit, preference)
        )

        select own.unit, own.round + 1, own.id, list_concat(own.atoms, other.atoms),
            if(other.id is null, own.counts, plus(own.counts, other.counts)), own.size + coalesce(other.size, 0),
            if(other.id is null, null, {
                a: own.atoms, b: other.atoms, statistic: statistic, p_value: p_value,
                reason: ['alike', 'min_group_share', 'max_groups'][need]
            })
        from standing as own
        semi join matched as active on active.unit = own.unit
        anti join matched as absorbed on absorbed.unit = own.unit and absorbed.b = own.id
        left join matched on matched.unit = own.unit and matched.a = own.id
        left join standing as other on other.unit = own.unit and other.id = matched.b
    )
)

select unit, round, id, atoms, merged from rounds
