-- Reads a table with its `stratum` (fold and class) and `mass`; returns the rows and mass in each cell of each grid.
-- `cells` are expressions for a cell's number. `texts` are columns of levels, counted first and then looked up in
-- `known`, so that any that the map does not list pool on the cluster.

{% set sums = "count(*) as row_count, " ~ ("sum(mass)" if weighted else "count(*)") ~ " as mass" %}
{% if cells %}
select cast(code >> 40 as int) as grid, code & 1099511627775 as cell, {{ sums }}
from (
    select explode(array(
{% for grid, cell in cells %}
        {{ grid * 2 ** 40 }}L + cast({{ cell }} as bigint) * {{ strata }} + stratum{{ "," if not loop.last }}
{% endfor %}
    )) as code, mass
    from {{ table }}
)
group by code
{% endif %}
{{ "union all" if cells and texts }}
{% if texts %}
select /*+ broadcast(known) */ seen.grid,
    coalesce(known.position, if(seen.key is null, missing_at, missing_at - 1)) * {{ strata }}L + stratum as cell,
    sum(row_count) as row_count, sum(mass) as mass
from (
    select *, if(folded, lower({{ cleaned }}), {{ cleaned }}) as key
    from (
        select array({{ texts | map(attribute=0) | join(", ") }})[at] as grid, level, stratum, row_count, mass,
            array({{ texts | map(attribute=2) | join(", ") }})[at] as folded,
            array({{ texts | map(attribute=3) | join(", ") }})[at] as missing_at
        from (
            select at, level, stratum, {{ sums }}
            from (select posexplode(array({{ texts | map(attribute=1) | join(", ") }})) as (at, level), stratum, mass from {{ table }})
            group by at, level, stratum
        )
    )
) as seen
left join {{ known }} as known on known.grid = seen.grid and known.key = seen.key
group by 1, 2
{% endif %}
