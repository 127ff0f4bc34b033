-- Reads some rows of numeric columns; returns the rough quartiles of each, to lay out its bins.
{% from "spark/parts.sql" import exploded with context %}

select col, percentile_approx(cast(x as double), array(0.25, 0.5, 0.75), 100) as quartiles
from {{ exploded(table, names, "x") }}
where x is not null
group by col
