-- Reads `slot_counts` and `pinned`; makes `atoms`, the pieces that a method may join but not split.
-- Levels too small to judge pool into atom 0, by size alone and so blind to the target.
-- An atom with `repeats` stands for that many, each with these counts.
{% from "parts.sql" import sum_counts %}

create table atoms as
with observed as (
    select
        unit, method, min_size, small_size, max_groups, slot, repeats, counts, size,
        {{ "sums," if continuous }}
        coalesce(
            {{ "pinned.atom," if pins }}
            if(slot = others_slot or rows < rare_rows, 0, slot)
        ) as atom
    from slot_counts
    join units using (col, sample)
    {{ "left join pinned using (col, trial, slot)" if pins }}
    where (slot > 0 and rows > 0)
        or (method = 'fixed' and (slot > 0 {{ "or pinned.atom is not null" if pins }}))
),

placed as (
{% if "unmerged" in methods %}
    -- With merge = 'none' the pool takes the smallest levels until it, too, is large enough.
    select * replace (if(
        method = 'unmerged' and (
            size < greatest(min_size, small_size)
            or (sum(size) over smallest_first - size) between 1e-9 and min_size
            or (
                count(*) over whole > max_groups
                and count(*) over whole - row_number() over smallest_first >= max_groups - 1
            )
        ),
        0,
        atom
    ) as atom)
    from observed
    window
        whole as (partition by unit),
        smallest_first as (partition by unit order by size, slot desc)
{% else %}
    from observed
{% endif %}
)

select
    unit,
    atom,
    list(slot) as slots,
    if(atom = 0, 1, any_value(repeats)) as repeats,
    {{ sum_counts("counts", classes, times="pooled") }} as counts,
    {{ sum_counts("sums", 2) ~ " as sums," if continuous }}
    sum(size * pooled) as size
from (select *, if(atom = 0, repeats, 1) as pooled from placed)
group by unit, atom
