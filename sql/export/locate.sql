{# Finds where a value falls, in any dialect. Every rule is already settled, and every name and text
   quoted. The `first` conditions are tried in order, then `bounds`, which have one more `results`. #}

{% macro locate(first, value, bounds, results) -%}
case
{% for condition, result in first %}
    when {{ condition }} then {{ result | string | indent(4) }}
{% endfor %}
{% if bounds | length > 3 %}
    {# Halving keeps a row's comparisons few. #}
    {%- set half = bounds | length // 2 %}
    when {{ value }} <= {{ bounds[half] }} then {{ locate([], value, bounds[:half], results[:half + 1]) | indent(4) }}
    else {{ locate([], value, bounds[half + 1:], results[half + 1:]) | indent(4) }}
{% else %}
{% for bound in bounds %}
    when {{ value }} <= {{ bound }} then {{ results[loop.index0] }}
{% endfor %}
    else {{ results[-1] | string | indent(4) }}
{% endif %}
end
{%- endmacro %}
