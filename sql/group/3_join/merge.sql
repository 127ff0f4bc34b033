-- Reads `atoms`; adds every round of chi-square merging to `clusters`. In a round, two groups merge
-- if they are alike and each is the other's likeliest partner. Once none are alike, groups merge to
-- meet the limits on size, then max_groups. Ordered atoms merge only with neighbours: ChiMerge
-- (Kerber 1992).

insert into clusters
with recursive rounds as (
    select
        unit,
        0 as round,
        count(*) over (partition by unit) as groups,
        atom as id,
        if(ordered, coalesce(lead(atom) over (partition by unit order by atom), atom), null) as neighbour,
        [atom] as atoms,
        counts,
        size,
        {{ "sums," if continuous }}
        null::struct(a integer[], b integer[], statistic double, p_value double, reason varchar) as merged
    from atoms
    join (from units join signal using (col, sample) where method = 'merge' and split) using (unit)

    union all (
        with matches as materialized ({% include "group/3_join/matches.sql" %}),

        partnered as (
            select
                rounds.*,
                len(pairs) as merges,
                list_filter(pairs, lambda pair: id in (pair.a, pair.b))[1] as pair
            from rounds
            join matches using (unit)
        )

        select
            own.unit,
            own.round + 1 as round,
            own.groups - merges as groups,
            own.id,
            coalesce(other.neighbour, own.neighbour) as neighbour,
            list_concat(own.atoms, other.atoms) as atoms,
            if(other.id is null, own.counts, plus(own.counts, other.counts)) as counts,
            own.size + coalesce(other.size, 0) as size,
            {{ "plus(own.sums, coalesce(other.sums, [0, 0])) as sums," if continuous }}
            if(other.id is null, null, {
                a: own.atoms,
                b: other.atoms,
                statistic: pair.statistic,
                p_value: pair.p_value,
                reason: ['alike', 'min_group_share', 'min_group_events', 'max_groups'][pair.need]
            }) as merged
        from (from partnered where id is distinct from pair.b) as own
        left join rounds as other on other.unit = own.unit and other.id = own.pair.b
    )
)

select unit, round, id, atoms, merged from rounds
