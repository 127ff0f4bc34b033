-- Makes `anchors`, the rows added to an atom before it is cut, and fills it for levels that will be
-- sorted by the target. Unless they are first shrunk towards the prior, the cuts chase their noise.

create table anchors as
select unit, atom, times(prior, strength) as added
from atoms
join units using (unit)
join strengths using (col, sample)
where method = 'ranked' and smoothing is null
