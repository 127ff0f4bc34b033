{# A row for each observed value of `columns`, with its cell. `scales` holds each column's rough centre and spread,
   and the cells to a unit. They only set how evenly the cells fill; no result depends on them. #}
{% macro numbers(table, columns, scales) -%}
select col, x, cast(signum(distance) * least(log1p(abs(distance)), 710) * {{ scales.cells }} as int) as cell
from (
    select col, x, (cast(x as double) - array({{ scales.centres | join(", ") }})[col]) * array({{ scales.factors | join(", ") }})[col] as distance
    from (select posexplode(array({{ columns | join(", ") }})) as (col, x) from {{ table }})
    where x is not null
)
{%- endmacro %}
