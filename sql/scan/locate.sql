{# Finds where a value falls, in any dialect. `axis` comes from steps/sql_locate.py with every rule
   settled and every name and text already quoted: `first` conditions, then `bounds` with their `results`. #}

{% macro intervals(value, bounds, results) -%}
{% if bounds | length > 20 %}
{% set half = bounds | length // 2 %}
case when {{ value }} <= {{ bounds[half] }} then {{ intervals(value, bounds[:half], results[:half + 1]) }}
    else {{ intervals(value, bounds[half + 1:], results[half + 1:]) }} end
{%- elif bounds %}
case{% for bound in bounds %} when {{ value }} <= {{ bound }} then {{ results[loop.index0] }}{% endfor %} else {{ results[-1] }} end
{%- else %}
{{ results[0] }}
{%- endif %}
{%- endmacro %}

{% macro locate(axis) -%}
case
{% for condition, result in axis.first %}
    when {{ condition }} then {{ result }}
{% endfor %}
{% if axis.bounds | length > 20 %}
    else {{ intervals(axis.value, axis.bounds, axis.results) }}
{% else %}
{% for bound in axis.bounds %}
    when {{ axis.value }} <= {{ bound }} then {{ axis.results[loop.index0] }}
{% endfor %}
    else {{ axis.results[-1] }}
{% endif %}
end
{%- endmacro %}
