-- Compares each column's first cut with its trend, both by penalised likelihood. Where the trend is
-- better, each atom is anchored to it, and the first cut is deleted, to be made again.

create table smooth as
select unit, col, sample, trend_strength
from units
join strengths using (col, sample)
join solutions using (unit)
where trended
    and -trend_likelihood < cost + {{ tuned.trend_step_charge }} * (classes - 1) * len(stops);

insert into anchors
select unit, atom, times(toward, trend_strength * atoms.size / trends.size) as added
from (select *, unnest(range(first_atom, last_atom + 1)) as atom from trends) as trends
join smooth using (col, sample)
join atoms using (unit, atom);

delete from rungs where unit in (select unit from smooth);
delete from solutions where unit in (select unit from smooth);
