-- Reads `trials` and `samples`; makes `units`, one grouping problem for each trial and sample.
-- Every later statement solves all the units at once.

create table units as
select
    row_number() over (order by col, sample, trial)::integer as unit,
    *,
    min_group_share * total - 1e-9 as min_size
from trials
cross join samples
