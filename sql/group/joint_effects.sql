-- Reads `effects` and `members`, the columns of each interaction; returns the interactions' `effects`.

select tree as col, sample, view, max(effect) as effect, 1::double as spread, null::double as freedom
from effects
join members using (col)
where view = 'column'
group by all
