-- Reads `stated`, a map's groups as saved. Returns the entropy that each group's own counts give; how far
-- its shares and weights of evidence are from theirs; and how far a share lies outside its 95% interval.

select
    entropy_of(shares, 1) / $nats_per_unit as entropy,
    list_max(list_transform(shares, lambda p, c: greatest(
        abs(p - probability[c]),
        abs(weight_of_evidence(p, cushioned[c], prior[c]) - woe[c]) * p * (1 - p),
        if(p in (0, 1), abs(weight_of_evidence(p, cushioned[c], prior[c]) - woe[c]), 0)
    ))) as gap,
    if(size > 0, list_max(list_transform(probability, lambda p, c: greatest(
        wilson(counts[c] / size, size / design_effect, -1.959964) - p,
        p - wilson(counts[c] / size, size / design_effect, 1.959964),
        0
    ))), 0) as outside
from (
    select
        *,
        $prior::double[] as prior,
        list_sum(counts) as size,
        smoothed(counts, size, coalesce(toward, prior), smoothing) as shares,
        smoothed(counts, size, prior, 1) as cushioned
    from stated
)
