-- Reads `atoms`; makes `rungs`, which lines them up for cutting, with the counts at or below each position.
-- Many levels are lined up by class mix in 64 steps. That order was chosen by looking at the target, so each
-- level's counts are first shrunk towards the prior, or the cuts would chase noise.
{% from "parts.sql" import sum_counts %}

create table rungs as
with chosen as (
    select unit, method, atom, size, prior, rarest,
        if(method = 'ranked', smoothed(counts, size, prior, strength), null) as shares, counts
    from atoms
    join units using (unit)
    join signal using (col, fold)
    join strengths using (col, fold)
    where split and method in ('optimal', 'ranked', 'tree', 'mdlp')
),

-- Levels sort by the class that they favour, then by how much. With two classes that is the event rate.
leaning as (
    select *, list_position(excess, list_max(excess)) as favoured, round(list_max(excess), 12) as lean
    from (select *, minus(shares, prior) as excess from chosen where method = 'ranked')
),

stepped as (
    select unit, atom, atom as step, counts from chosen where method <> 'ranked'
    union all
    select unit, atom, ceil(64 * sum(size) over by_mix / sum(size) over (partition by unit)),
        on_grid(times(shares, size))
    from leaning
    window by_mix as (partition by unit order by favoured = rarest, favoured, if(favoured = rarest, lean, -lean))
),

steps as (
    select unit, step, list(atom) as atoms, {{ sum_counts("counts", classes) }} as counts
    from (select * from stepped union all select distinct unit, null, -1, times(prior, 0) from chosen)
    group by all
)

select *, list_sum(below) as size_below
from (
    select unit, (row_number() over upwards - 1)::integer as position, atoms,
        (count(*) over (partition by unit) - 1)::integer as top, {{ sum_counts("counts", classes, "upwards") }} as below
    from steps
    window upwards as (partition by unit order by step)
)
