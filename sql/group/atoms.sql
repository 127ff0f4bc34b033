-- Reads `cells` and `pinned` (slots tied together beforehand); makes `atoms`, the pieces that a method may
-- join but not split. Levels too small to judge pool into atom 0, by size alone and so blind to the target.
{% from "parts.sql" import sum_counts %}

create table atoms as
with observed as (
    select units.* exclude (prior, totals), slot, rows, counts, size, pinned.atom as pinned_atom
    from units
    join cells using (col, fold)
    left join pinned using (col, trial, slot)
    where (slot > 0 and rows > 0) or (method = 'fixed' and (slot > 0 or pinned.atom is not null))
),

-- With merge = 'none' the pool takes the smallest levels until it, too, is large enough.
crowded_out as (
    select unit, slot
    from observed
    where method = 'unmerged'
    window smallest_first as (partition by unit order by size, slot desc)
    qualify size < min_size
        or (sum(size) over smallest_first - size) between 1e-9 and min_size
        or (count(*) over (partition by unit) > max_groups
            and count(*) over (partition by unit) - row_number() over smallest_first >= max_groups - 1)
),

placed as (
    select unit, slot, counts, size,
        case when pinned_atom is not null then pinned_atom
            when slot = others_slot or rows < rare_rows or crowded_out.slot is not null then 0
            else slot end as atom
    from observed
    left join crowded_out using (unit, slot)
)

select unit, atom, list(slot) as slots, {{ sum_counts("counts", classes) }} as counts, sum(size) as size
from placed
group by all
