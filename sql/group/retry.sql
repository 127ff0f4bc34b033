-- Compares each column's optimal steps with its smooth trend, both by penalised likelihood. Where the trend is
-- better, each atom is anchored to it and the steps are dropped, to be cut again from the smoothed counts.

create table smooth as
select unit, col, fold, trend_strength
from units
join strengths using (col, fold)
join solutions using (unit)
-- The trend's likelihood is already marginal, so each step is charged 2 more nats a class for its fitted shares.
where trended and -trend_likelihood < cost + 2 * (classes - 1) * len(stops);

insert into anchors
select unit, atom, times(toward, trend_strength * atoms.size / trends.size)
from (select *, unnest(range(first_atom, last_atom + 1)) as atom from trends) as trends
join smooth using (col, fold)
join atoms using (unit, atom);

delete from rungs where unit in (select unit from smooth);
delete from solutions where unit in (select unit from smooth);
