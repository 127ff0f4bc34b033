{# A row for each of `items`, as `col` and `name`, beside the `kept` columns. A long list is built in
   a step of its own, compiled `apart`, since in one method it would be too long for the JVM.
   Without `outer`, Spark would build the list again, to check that it is not empty. #}
{% macro exploded(table, items, name, kept="") -%}
{% set listed = [apart.format(items[0])] + items[1:] if items | length > 40 else items %}
(
    select {{ kept }} posexplode_outer(items) as (col, {{ name }})
    from (select {{ kept }} array({{ listed | join(", ") }}) as items from {{ table }})
)
{%- endmacro %}

{# A row for each observed value of `columns`, with its bin. A bin's number rises with the column,
   and then with the value; it is one number because Spark hashes that fastest. `scales` holds each
   column's rough centre and spread, and the bins to a unit. They only set how evenly the bins
   fill; no result depends on them. The largest double has a logarithm of 710. #}
{% macro numbers(table, columns, scales) -%}
select
    x,
    frequency,
    col * {{ scales.span }}L + {{ scales.span // 2 }}
        + cast(signum(distance) * least(log1p(abs(distance)), 710) * {{ scales.bins }} as int) as bin
from (
    select
        col,
        x,
        frequency,
        (cast(x as double) - array({{ scales.centres | join(", ") }})[col])
            * array({{ scales.factors | join(", ") }})[col] as distance
    from {{ exploded(table, columns, "x", "frequency,") }}
    where x is not null
)
{%- endmacro %}
