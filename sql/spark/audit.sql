-- Reads an encoded table; returns one row: its rows and, for each of `columns`, how many values are
-- null, NaN or infinite, and the range of those that are numbers.

select
{% for column, is_numeric in columns %}
{% if is_numeric %}
{% set number = "nanvl(cast(" ~ column ~ " as double), null)" %}
    count(*) - count_if(abs({{ number }}) < double('Infinity')),
    coalesce(min({{ number }}), double('NaN')),
    coalesce(max({{ number }}), double('NaN')),
{% else %}
    count(*) - count({{ column }}),
    double('NaN'),
    double('NaN'),
{% endif %}
{% endfor %}
    count(*)
from {{ table }}
