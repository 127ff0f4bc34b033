-- Makes `anchors`, the rows added to each atom before it is cut, where the cuts would otherwise chase noise:
-- rows along the trend for ordered values, and at the table's mix for levels that are sorted by the target.

create table anchors as
select unit, atom, times(toward, trend_strength * atoms.size / spread.size) as added
from (select * exclude (atoms), unnest(atoms) as atom from trends) as spread
join strengths using (col, fold)
join units using (col, fold)
join atoms using (unit, atom)
where trended

union all

select unit, atom, times(prior, strength)
from atoms
join units using (unit)
join strengths using (col, fold)
where method = 'ranked' and smoothing is null
