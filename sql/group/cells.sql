-- Reads `tallies`, the class counts of each column, slot and fold; makes `cells`, the counts that each sample
-- trains on: the whole less its own fold. Slots from 1 hold observed values, 0 missing, below -1 special codes.
-- Interchangeable `slots` with the same counts share a row, which holds the counts of one and their `repeats`.
{% from "parts.sql" import sum_counts %}
{% set masses %}{% for class in range(1, classes + 1) %}mass_{{ class }}, {% endfor %}{% endset %}

create table cells as
{% if folds %}
with whole as (
    select col, slot, sum(rows)::bigint as rows, {{ sum_counts("mass", classes) }}::bigint[] as mass
    from tallies
    group by all
),

training as (
    select whole.col, left_out.fold, whole.slot, whole.rows - coalesce(own.rows, 0) as rows,
    {% for class in range(1, classes + 1) %}
        whole.mass[{{ class }}] - coalesce(own.mass[{{ class }}], 0) as mass_{{ class }},
    {% endfor %}
    from whole
    cross join range({{ folds }} + 1) as left_out(fold)
    left join tallies as own on own.col = whole.col and own.slot = whole.slot and own.fold = left_out.fold
),
{% else %}
with training as (
    select col, 0::bigint as fold, slot, rows,
        {% for class in range(1, classes + 1) %}mass[{{ class }}] as mass_{{ class }}, {% endfor %}
    from tallies
),
{% endif %}

gathered as (
{% if "ranked" in methods %}
    select col, fold, min(slot) as slot, list(slot) as slots, count(*) as repeats, rows, [{{ masses }}] as mass
    from training
    join (select col, interchangeable from trials where trial = 1) using (col)
    group by col, fold, rows, {{ masses }} if(slot between 1 and interchangeable, 1, slot)
{% else %}
    select col, fold, slot, [slot] as slots, 1 as repeats, rows, [{{ masses }}] as mass from training
{% endif %}
)

{% if weighted %}
select *, list_sum(counts) as size
from (select gathered.*, on_grid(times(mass, scale)) as counts from gathered join samples using (fold))
{% else %}
select *, mass::double[] as counts, rows::double as size from gathered
{% endif %}
