-- Reads a table with each row's `stratum`, `frequency`, `mass` and `sums`; returns their totals in each cell
-- of each grid. `codes` are expressions for grid × 2⁴⁰ + cell. `numbers` are columns of plain intervals.
-- `texts` are columns of levels, counted first and then looked up in the plan's tables, so that
-- unlisted levels pool on the cluster.
{% from "spark/parts.sql" import exploded, of_col with context %}

{% set kept = (["frequency", "mass"] + sums) | join(", ") %}
{% set summed %}{% for name in sums %}, sum({{ name }}) as {{ name }}{% endfor %}{% endset %}
{% set totals = "sum(frequency) as row_count, sum(" ~ ("mass" if weighted else "frequency") ~ ") as mass" ~ summed %}
{% if codes %}
select cast(shiftright(code, 40) as int) as grid, code & 1099511627775 as cell, {{ totals }}
from {{ exploded(table, codes, "code", kept ~ ",") }}
group by code
{% endif %}
{{ "union all" if codes and numbers }}
{% if numbers %}
-- One binary search serves every column, so the JVM compiles it early. Among `edges`, a column's
-- own run from its `first` to its `last`, which is infinity.
select cast(shiftright(code, 40) as int) as grid, code & 1099511627775 as cell, {{ totals }}
from (
    select missing + if(x is null, 0, place - first + 1) * {{ strata }} + stratum as code, {{ kept }}
    from
{% for step in steps | reverse %}
    (select x, stratum, {{ kept }}, missing, first, last, place + if(x > array({{ edges }})[least(place + {{ step - 1 }}, last)], {{ step }}, 0) as place from
{% endfor %}
    (
        select
            x, stratum, {{ kept }},
            {{ of_col(numbers, "missing") }} as missing,
            {{ of_col(numbers, "first") }} as first,
            {{ of_col(numbers, "last") }} as last,
            {{ of_col(numbers, "first") }} as place
        from {{ exploded(table, numbers | map(attribute="name") | list, "x", "stratum, " ~ kept ~ ",") }}
    ){{ ")" * steps | length }}
)
group by code
{% endif %}
{{ "union all" if (codes or numbers) and texts }}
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
    sum(mass) as mass{{ summed }}
from (
    select *, {{ key }} as key
    from (
        select
            {{ of_col(texts, "grid") }} as grid,
            {{ of_col(texts, "lowest") }} as lowest,
            {{ value }} as value,
            stratum,
            {{ totals }}
        from {{ exploded(table, texts | map(attribute="column") | list, "level", "stratum, " ~ kept ~ ",") }}
        group by col, level, stratum
    )
) as seen
left join {{ exact }} as exact on exact.grid = seen.grid and exact.text = value
left join {{ lowered }} as lowered on lowered.grid = seen.grid and lowered.text = key
group by 1, 2
{% endif %}
