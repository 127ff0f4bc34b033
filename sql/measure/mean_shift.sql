-- Reads `means`: the `old` and the `new` mean of a continuous target, each with its deviation and its
-- independent rows. Returns how far it has moved, in `deviations` and, for a target that is never
-- negative, as a `factor`; or 0 and 1 if chance could explain the move.

select
    if(is_clear, abs(new - old) / least(old_deviation, new_deviation), 0) as deviations,
    if(is_clear and not is_signed, greatest(old, new) / least(old, new), 1) as factor
from (
    select *, abs(new - old) > {{ tuned.gate_least_errors }} * sqrt(
        old_deviation ^ 2 / old_rows + new_deviation ^ 2 / new_rows
    ) as is_clear
    from means
)
