-- Reads `atoms`; makes `anchors`, the rows at the prior mix that are added to the levels of a column
-- smoothed `by_level`. Such levels are grouped by their own rates, and unless each is first shrunk,
-- the groups chase their noise. Each gets the power of two m for which Dirichlet(m × prior) best
-- predicts them all: empirical Bayes.
{% from "parts.sql" import sum_counts %}

create table anchors as
with levels as materialized (
    select unit, atom, repeats, counts, size
    from atoms
    semi join (from units where by_level and method = 'ranked') using (unit)
{% if "fixed" in methods %}

    union all

    -- In a listed group, the rare levels count as one, as they did when they were ranked.
    select unit, atom, 1 as repeats, {{ sum_counts("counts", classes) }} as counts, sum(size) as size
    from (select unit, atom, unnest(slots) as slot from atoms)
    join (from units where by_level and method = 'fixed') using (unit)
    join slot_counts using (col, sample, slot)
    where slot > 0 and rows > 0
    group by unit, atom, if(slot = others_slot or rows < {{ tuned.rare_rows }}, 0, slot)
{% endif %}
),

likelihoods as (
    select unit, m, exact_sum(repeats * (
        lgamma(m) - lgamma(size + m) + list_sum(list_transform(
            counts, lambda n, c: if(n > 0, lgamma(n + m * prior[c]) - lgamma(m * prior[c]), 0)
        ))
    )) as likelihood
    from (select *, 2 ^ unnest(range(log2({{ tuned.most_level_strength }})::int + 1)) as m from levels)
    join units using (unit)
    group by all
),

strengths as (
    select unit, arg_max(m, (round(likelihood, 6), m)) as strength from likelihoods group by unit
)

select unit, atom, times(any_value(prior), sum(strength)) as added
from levels
join strengths using (unit)
join units using (unit)
group by unit, atom
