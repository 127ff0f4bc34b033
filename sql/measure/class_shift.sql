-- Reads `mixes`, each class's count in an old map and in a new one; returns its two shares, and
-- `shift`: the factor, 1 or more, by which its odds against the other classes have moved, or 1 if
-- chance could explain that. The error of a log odds ratio is Woolf's, with half a row in each cell.

with cells as (
    select
        *,
        old / sum(old) over () as old_share,
        new / sum(new) over () as new_share,
        sum(old) over () - old as old_rest,
        sum(new) over () - new as new_rest
    from mixes
),

moves as (
    select
        *,
        abs(ln((new + 0.5) / (new_rest + 0.5)) - ln((old + 0.5) / (old_rest + 0.5))) as distance,
        sqrt(list_sum([1 / (cell + 0.5) for cell in [old, old_rest, new, new_rest]])) as error
    from cells
)

select
    old_share,
    new_share,
    if(distance > {{ tuned.gate_least_errors }} * error, exp(distance), 1) as shift
from moves
order by position
