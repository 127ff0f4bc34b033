{# Reads a raw table; returns it encoded, in any dialect. The first step gives each value one spelling, the second
   finds its group, and the last looks the group's outputs up. #}
{% from "scan/locate.sql" import locate %}
-- Encodes a table with entropy map {{ version }}.
with cleaned as (
    select
{% for expression, name in cleaned %}
        {{ apart.format(expression) if loop.last else expression }}{{ " as " ~ name if name != expression or loop.last }}{{ "," if not loop.last }}
{% endfor %}
    from {{ table }}{{ fence }}
),

{% for step, columns in located %}
{{ step }} as (
    select
        *,
{% for axis, name in columns %}
        {{ (apart.format(locate(axis)) if loop.first else locate(axis)) | indent(8) }} as {{ name }}{{ "," if not loop.last }}
{% endfor %}
    from {{ "cleaned" if loop.first else located[loop.index0 - 1][0] }}{{ fence }}
){{ "," if not loop.last }}

{% endfor %}
select
{% for expression, name in outputs %}
    {{ expression | indent(4) }}{{ " as " ~ name if name != expression }}{{ "," if not loop.last }}
{% endfor %}
from {{ located[-1][0] }}
