-- Reads `stated`; returns pairs of groups that entropy cannot tell apart: their entropies are close,
-- as a share of log k, although their class mixes are far apart in total variation.

with mixes as (
    select col, grp, times(counts, 1 / list_sum(counts)) as mix, entropy_of(mix, 1) as entropy
    from stated
    where list_sum(counts) > 0
    qualify row_number() over (partition by col order by list_sum(counts) desc, grp)
        <= {{ tuned.lookalike_groups_compared }}
)

select col, a.grp as one, b.grp as other
from mixes as a
join mixes as b using (col)
where a.grp < b.grp
    and abs(a.entropy - b.entropy) <= {{ tuned.lookalike_entropy_gap }} * ln(len(a.mix))
    and list_sum(list_transform(a.mix, lambda share, c: abs(share - b.mix[c]))) / 2
        > {{ tuned.lookalike_least_distance }}
qualify row_number() over (partition by col order by abs(a.entropy - b.entropy), one, other)
    <= {{ tuned.most_lookalikes }}
order by col, one, other
