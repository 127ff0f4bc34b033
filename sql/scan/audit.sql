-- Reads an encoded table with its columns renamed c0, c1 and so on; returns one row: the row count and, for each
-- column, its range and how many of its values are usable, that is, neither null, NaN nor infinite.

select
{% for at in range(numeric | length) %}
{% if numeric[at] %}
    count(case when abs(cast(c{{ at }} as double)) < cast('Infinity' as double) then 1 end) as usable{{ at }},
    cast(min(c{{ at }}) as double) as least{{ at }}, cast(max(c{{ at }}) as double) as greatest{{ at }},
{% else %}
    count(c{{ at }}) as usable{{ at }},
{% endif %}
{% endfor %}
    count(*) as row_count
from {{ table }}
