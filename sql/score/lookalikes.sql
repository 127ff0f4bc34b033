-- Reads `stated`; returns pairs of groups that entropy cannot tell apart: their entropies are within 3% of log k,
-- although their class mixes differ by more than 0.2 in total variation. At most five for a column.

with mixes as (
    select col, grp, times(counts, 1 / list_sum(counts)) as mix, entropy_of(mix, 1) as entropy
    from stated
    where list_sum(counts) > 0
    qualify row_number() over (partition by col order by list_sum(counts) desc, grp) <= 100
)

select col, a.grp as one, b.grp as other
from mixes as a
join mixes as b using (col)
where a.grp < b.grp and abs(a.entropy - b.entropy) <= 0.03 * ln(len(a.mix))
    and list_sum(list_transform(a.mix, lambda share, c: abs(share - b.mix[c]))) / 2 > 0.2
qualify row_number() over (partition by col order by abs(a.entropy - b.entropy), one, other) <= 5
order by col, one, other
