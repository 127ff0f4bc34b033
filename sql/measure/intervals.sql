-- Reads `stated`; returns 95% confidence intervals for each group, from its raw counts over the design
-- effect. A class's share has Wilson's interval. With two classes the entropy's is the image of that;
-- with more, the delta method's, after Agresti and Coull's z² rows are spread over the classes. None
-- allows for the groups having been chosen on the same rows. A mean has the normal interval.

with sized as (
    select *, list_sum(counts) as size, 1.959964 as z, len(counts) as k
    from (select * replace (times(counts, 1 / design_effect) as counts) from stated)
    where list_sum(counts) > 0
),

shares as (
    select
        *,
        counts[$positive] / size as share,
        entropy_of(counts, size) as entropy,
        list_transform(counts, lambda n: (n + z * z / k) / (size + z * z)) as p
    from sized
),

ends as (
    select
        *,
        greatest(wilson(share, size, -z), 0) as share_low,
        least(wilson(share, size, z), 1) as share_high,
        entropy_of(p, 1) as middle,
        greatest(list_sum(list_transform(p, lambda x: x * ln(x) ^ 2)) - middle ^ 2, 0) as variance,
        z * sqrt((variance + (k - 1) / (2 * size)) / size) as spread,
        [entropy_of([each, 1 - each], 1) for each in [share_low, share_high]] as images
    from shares
)

select
    col, grp, share, share_low, share_high,
    observed_mean as mean,
    observed_mean - z * mean_error(deviation, size, $table_deviation::double) as mean_low,
    observed_mean + z * mean_error(deviation, size, $table_deviation::double) as mean_high,
    entropy / $nats_per_unit as entropy,
    case
        when k = 2 then list_min(images)
        else greatest(least(middle - spread, entropy), 0)
    end / $nats_per_unit as entropy_low,
    case
        when k = 2 then if(0.5 between share_low and share_high, ln(2), list_max(images))
        else least(greatest(middle + spread, entropy), ln(k))
    end / $nats_per_unit as entropy_high
from ends
