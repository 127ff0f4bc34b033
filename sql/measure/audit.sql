-- Reads `stated`, a map's groups as saved; returns the entropy that each group's own counts give.

select entropy_of(
    smoothed(counts, list_sum(counts), coalesce(toward, $prior::double[]), smoothing), 1
) / $nats_per_unit as entropy
from stated
