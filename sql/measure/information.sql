-- Reads `stated`, the counts of each column's groups; returns what each column tells about the
-- target. Entropies are means over groups, weighted by size. The test divides by the design effect.
{% from "parts.sql" import sum_counts %}

with wholes as (
    select
        col,
        {{ sum_counts("counts", classes, exact=true) }} as totals,
        list_sum(totals) as total
    from stated
    group by col
),

sums as (
    select
        col,
        count(*) as groups,
        any_value(design_effect) as design_effect,
        any_value(totals) as totals,
        any_value(total) as total,
        sum(size / total * entropy_of(counts, size) order by grp) as conditional,
        sum(size / total * gini_of(counts, size) order by grp) as conditional_gini,
        sum(entropy_of([size], total) order by grp) as of_sizes,
        sum(pearson_term(counts, size, totals, total) order by grp) as chi_square,
        sum(information_part(counts, size, totals, total) order by grp) as information_value
    from (select *, list_sum(counts) as size from stated)
    join wholes using (col)
    where size > 0
    group by col
),

gains as (
    select *, if(groups > 1, greatest(entropy_of(totals, total) - conditional, 0), 0) as gain
    from sums
)

select
    col,
    groups,
    conditional / $nats_per_unit as conditional_entropy,
    gain / $nats_per_unit as information_gain,
    greatest(of_sizes, 0) / $nats_per_unit as split_information,
    if(groups > 1, gain / of_sizes, 0) as gain_ratio,
    if(groups > 1, greatest(gini_of(totals, total) - conditional_gini, 0), 0) as gini_gain,
    information_value,
    if(groups > 1, chi_square_tail(chi_square / design_effect, (groups - 1) * (len(totals) - 1)), 1) as p_value
from gains
order by col
