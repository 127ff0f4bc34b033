-- Reads `scores`; returns, for each group of a fold in the columns `$cols`, the group of observed values
-- in the map whose class mix is nearest. A level that the fold's sample lacks is in group -1.

select own.col, own.sample, own.grp, arg_min(
    in_map.grp, (round(hellinger(own.probability, in_map.probability), 12), in_map.grp)
) as counterpart
from scores as own
join scores as in_map using (col)
where list_contains($cols, col) and own.sample > 0 and in_map.sample = 0 and in_map.grp > 0
group by all
