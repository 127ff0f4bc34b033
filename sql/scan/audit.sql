-- Reads `encoded`, a written table with its columns renamed c0, c1 and so on; returns one row: the row count
-- and, for each column, its range and how many of its values are usable, that is, neither null, NaN nor infinite.

select count(*) as rows,
{% for at in range(numeric | length) %}
{% if numeric[at] %}
    count(*) filter (isfinite(c{{ at }})) as usable{{ at }},
    min(c{{ at }})::double as least{{ at }}, max(c{{ at }})::double as greatest{{ at }},
{% else %}
    count(c{{ at }}) as usable{{ at }},
{% endif %}
{% endfor %}
from encoded
