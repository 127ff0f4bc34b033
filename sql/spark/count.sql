-- Reads a table with its `stratum` (fold and class) and `mass`; returns the rows and mass in each cell of each grid.
-- `codes` are expressions for grid × 2⁴⁰ + cell. `texts` are columns of levels, counted first and then looked up in
-- `known`, so that any that the map does not list pool on the cluster.
{% from "spark/parts.sql" import exploded with context %}

{% set sums = "count(*) as row_count, " ~ ("sum(mass)" if weighted else "count(*)") ~ " as mass" %}
{% if codes %}
select cast(code >> 40 as int) as grid, code & 1099511627775 as cell, {{ sums }}
from {{ exploded(table, codes, "code", "mass,") }}
group by code
{% endif %}
{{ "union all" if codes and texts }}
{% if texts %}
select /*+ broadcast(known) */ seen.grid,
    coalesce(known.position, if(seen.key is null, missing_at, missing_at - 1)) * {{ strata }}L + stratum as cell,
    sum(row_count) as row_count, sum(mass) as mass
from (
    select *, if(folded, lower({{ cleaned }}), {{ cleaned }}) as key
    from (
        select array({{ texts | map(attribute=0) | join(", ") }})[col] as grid, level, stratum, row_count, mass,
            array({{ texts | map(attribute=2) | join(", ") }})[col] as folded,
            array({{ texts | map(attribute=3) | join(", ") }})[col] as missing_at
        from (
            select col, level, stratum, {{ sums }}
            from {{ exploded(table, texts | map(attribute=1) | list, "level", "stratum, mass,") }}
            group by col, level, stratum
        )
    )
) as seen
left join {{ known }} as known on known.grid = seen.grid and known.key = seen.key
group by 1, 2
{% endif %}
