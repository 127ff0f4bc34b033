-- Reads `frequencies`: for each column, how many of its values occur how often, missing being one
-- value. Returns each column's own Shannon entropy, -Σ p log p over its values, and the most that it
-- could be: Boltzmann's log of the number of states.

select
    col,
    exact_sum(repeats * entropy_of([frequency], $rows)) / $nats_per_unit as entropy,
    ln(sum(repeats) filter (frequency > 0)) / $nats_per_unit as max_entropy
from frequencies
group by col
order by col
