-- Reads `tallies`; makes `slot_counts`, each slot's counts in each sample: the whole less one fold.
-- Interchangeable `slots` with the same counts share a row, with the counts of one and their `repeats`.
-- The `sums` of a continuous target are those of them all.
{% from "parts.sql" import sum_counts %}
{% set masses %}{% for class in range(1, classes + 1) %}mass_{{ class }}, {% endfor %}{% endset %}

create table slot_counts as
{% if folds %}
with whole as (
    select
        col, slot, sum(rows)::bigint as rows, {{ sum_counts("mass", classes) }}::bigint[] as mass,
        {{ sum_counts("sums", 2) ~ "::bigint[] as sums" if continuous }}
    from tallies
    group by all
),

sampled as (
    select
        whole.col,
        sample,
        whole.slot,
        whole.rows - coalesce(own.rows, 0) as rows,
    {% for class in range(1, classes + 1) %}
        whole.mass[{{ class }}] - coalesce(own.mass[{{ class }}], 0) as mass_{{ class }},
    {% endfor %}
        {{ "minus(whole.sums, coalesce(own.sums, [0, 0])) as sums" if continuous }}
    from whole
    cross join range({{ folds }} + 1) as numbers(sample)
    left join tallies as own on own.col = whole.col and own.slot = whole.slot and own.fold = sample
),
{% else %}
with sampled as (
    select
        col,
        0::bigint as sample,
        slot,
        rows,
        {{ "sums," if continuous }}
        {% for class in range(1, classes + 1) %}mass[{{ class }}] as mass_{{ class }}, {% endfor %}
    from tallies
),
{% endif %}

gathered as (
{% if "ranked" in methods %}
    select
        col,
        sample,
        min(slot) as slot,
        list(slot) as slots,
        count(*) as repeats,
        rows,
        {{ sum_counts("sums", 2) ~ "::bigint[] as sums," if continuous }}
        [{{ masses }}] as mass
    from sampled
    join (select col, interchangeable from trials where trial = 1) using (col)
    group by col, sample, rows, {{ masses }} if(slot between 1 and interchangeable, 1, slot)
{% else %}
    select col, sample, slot, [slot] as slots, 1 as repeats, rows, {{ "sums," if continuous }} [{{ masses }}] as mass
    from sampled
{% endif %}
)

{% if weighted or clustered %}
select *, list_sum(counts) as size
from (
    select gathered.*, summable(times(mass, scale{{ " / effect" if clustered }})) as counts
    from gathered
    join samples using (sample)
    {{ "join (from effects where view = 'column') using (col, sample)" if clustered }}
)
{% else %}
select *, mass::double[] as counts, rows::double as size from gathered
{% endif %}
