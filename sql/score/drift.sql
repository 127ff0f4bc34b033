-- Reads `fitted`, a map's groups with one more for unseen values, and `batch`, new rows counted into them.
-- Makes `shifts`, a row per group. Its part of the population stability index is (new - old) × ln(new / old) of its
-- share, floored at 0.0001. Its evidence is what the map's class shares, moved to the batch's own mix, gain there.
{% from "parts.sql" import sum_counts %}

create table shifts as
with gathered as (
    select col, position, sum(rows) as new_rows, sum(rows) filter (missing) as missing_rows,
        sum(rows) filter (unseen) as unseen_rows, {{ sum_counts("mass", classes) }}::double[] as new_counts
    from batch
    group by all
),

paired as (
    select col, position, rows, counts, probability, coalesce(new_rows, 0)::bigint as new_rows, missing_rows,
        unseen_rows, coalesce(new_counts, times(counts, 0)) as new_counts
    from fitted
    left join gathered using (col, position)
),

totalled as (
    select *, rows / sum(rows) over whole as share, new_rows / sum(new_rows) over whole as new_share,
        {{ sum_counts("counts", classes, "whole") }} as totals,
        {{ sum_counts("new_counts", classes, "whole") }} as new_totals
    from paired
    window whole as (partition by col)
),

mixed as (
    select *, times(totals, 1 / list_sum(totals)) as mix, nullif(list_sum(new_totals), 0) as labelled,
        list_transform(probability, lambda p, c: p / mix[c]) as lifts
    from totalled
)

select col, position, rows, new_rows, share, new_share, missing_rows, unseen_rows,
    (new_share - share) * ln(greatest(new_share, 1e-4) / greatest(share, 1e-4)) as psi,
    entropy_of(counts, list_sum(counts)) / $nats_per_unit * if(list_sum(counts) > 0, 1, null) as entropy,
    entropy_of(new_counts, list_sum(new_counts)) / $nats_per_unit * if(list_sum(new_counts) > 0, 1, null) as new_entropy,
    list_sum(new_counts) / labelled as labelled_share,
    evidence(counts, lifts, mix) / list_sum(totals) / $nats_per_unit as gain,
    evidence(new_counts, lifts, times(new_totals, 1 / coalesce(labelled, 1))) / labelled / $nats_per_unit
        * if(len(present(new_totals)) > 1, 1, null) as new_gain
from mixed
order by col, position
