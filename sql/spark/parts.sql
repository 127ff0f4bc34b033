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

{# The item of a list of constants that belongs to the row's `col`. #}
{% macro of_col(columns, field) -%}
array({{ columns | map(attribute=field) | join(", ") }})[col]
{%- endmacro %}

{# A row for each observed value of `columns`, with its bin. A bin's number rises with the column,
   and then with the value; it is one number because Spark hashes that fastest. Each column has the
   `middle` of its numbers, and a rough `centre` and `factor`. Those only set how evenly the bins
   fill; no result depends on them. The sixteenth root is nearly a logarithm, and much quicker. #}
{% macro numbers(table, columns, bins) -%}
select
    x,
    frequency,
    {{ of_col(columns, "middle") }} + cast(
        signum(distance) * least(sqrt(sqrt(sqrt(sqrt(1 + abs(distance))))) - 1, 60) * {{ 16 * bins }} as int
    ) as bin
from (
    select
        col,
        x,
        frequency,
        (cast(x as double) - {{ of_col(columns, "centre") }}) * {{ of_col(columns, "factor") }} as distance
    from {{ exploded(table, columns | map(attribute="name") | list, "x", "frequency,") }}
    where x is not null
)
{%- endmacro %}
