-- Reads `stated`, the groups of a map with a continuous target. Returns the mean that each one's own
-- figures give, and, in `$unit`s, how far its mean is from that. A column's largest group also has how far
-- the `average` of the column's observed means is from the table's.

select
    "column",
    label,
    mean,
    smoothed_mean(observed_mean, size, $prior::double, smoothing) as expected,
    abs(mean - expected) / $unit as misfit,
    sum(size * observed_mean) over whole / sum(size) over whole as average,
    if(row_number() over (whole order by size desc) = 1, abs(average - $prior) / $unit, 0) as excess
from stated
window whole as (partition by "column")
