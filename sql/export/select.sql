{# Reads a raw table; returns it encoded, in any dialect. The first of the `steps` reads each
   value, the next find its group, and `outputs` look the group's values up. #}
-- {{ "Scores a table with scorecard " ~ card ~ ", on" if card else "Encodes a table with" }} entropy map {{ version }}.
with
{% for step, kept, columns in steps %}
{{ step }} as (
    select
{% for name in kept %}
        {{ name }},
{% endfor %}
{% for name, expression in columns.items() %}
        {{ (apart.format(expression) if loop.last else expression) | indent(8) }} as {{ name }}{{ "," if not loop.last }}
{% endfor %}
    from {{ table if loop.first else loop.previtem[0] }}{{ fence }}
){{ "," if not loop.last }}

{% endfor %}
select
{% for name, expression in outputs.items() %}
    {{ expression | indent(4) }}{{ " as " ~ name if name != expression }}{{ "," if not loop.last }}
{% endfor %}
from {{ steps[-1][0] }}
