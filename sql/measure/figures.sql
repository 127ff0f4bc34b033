-- Reads `stated`; returns what each group's counts show before smoothing. A class that a group lacks, or
-- fills, would have an infinite weight of evidence, so there one row at the table's mix is added.
{% from "parts.sql" import sum_counts %}

select
    size / total as share,
    list_transform(counts, lambda n: n / nullif(size, 0)) as rate,
    list_transform(counts, lambda n, c: if(size > 0, weight_of_evidence(
        n / size, (n + totals[c] / total) / (size + 1), totals[c] / total
    ), null)) as observed_woe,
    information_part(counts, size, totals, total) as iv
from (
    select
        *,
        list_sum(counts) as size,
        {{ sum_counts("counts", classes, "whole") }} as totals,
        list_sum(totals) as total
    from stated
    window whole as (partition by col)
)
order by col, grp <= 0, abs(grp)
