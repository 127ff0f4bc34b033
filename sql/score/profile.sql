-- Reads `frequencies`: for each column, how many of its values occur how often, missing being one value.
-- Returns each column's own Shannon entropy, -Σ p log p over its values.

select col, exact_sum(repeats * entropy_of([frequency], $rows)) / $nats_per_unit as entropy
from frequencies
group by col
order by col
