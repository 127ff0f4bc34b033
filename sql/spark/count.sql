-- Reads a table with each row's `stratum`, `frequency` and `mass`; returns the rows and mass in each cell of each
-- grid. `codes` are expressions for grid × 2⁴⁰ + cell. `texts` are columns of levels, counted first
-- and then looked up in the plan's tables, so that unlisted levels pool on the cluster.
{% from "spark/parts.sql" import exploded with context %}

{% set sums = "sum(frequency) as row_count, " ~ ("sum(mass)" if weighted else "sum(frequency)") ~ " as mass" %}
{% if codes %}
select cast(code >> 40 as int) as grid, code & 1099511627775 as cell, {{ sums }}
from {{ exploded(table, codes, "code", "frequency, mass,") }}
group by code
{% endif %}
{{ "union all" if codes and texts }}
{% if texts %}
select /*+ broadcast(exact, lowered) */
    seen.grid,
    stratum + {{ strata }} * (-lowest + coalesce(exact.slot, lowered.slot, case
        when value is null then 0
{% for column in texts %}
{% for condition, stop in column.doubts %}
        when seen.grid = {{ column.grid }} and {{ condition }} then {{ stop }}
{% endfor %}
{% endfor %}
        else -1
    end)) as cell,
    sum(row_count) as row_count,
    sum(mass) as mass
from (
    select *, {{ key }} as key
    from (
        select
            array({{ texts | map(attribute="grid") | join(", ") }})[col] as grid,
            array({{ texts | map(attribute="lowest") | join(", ") }})[col] as lowest,
            {{ value }} as value,
            stratum,
            {{ sums }}
        from {{ exploded(table, texts | map(attribute="column") | list, "level", "stratum, frequency, mass,") }}
        group by col, level, stratum
    )
) as seen
left join {{ exact }} as exact on exact.grid = seen.grid and exact.text = value
left join {{ lowered }} as lowered on lowered.grid = seen.grid and lowered.text = key
group by 1, 2
{% endif %}
