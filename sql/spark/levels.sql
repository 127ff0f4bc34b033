-- Reads columns of a table; makes the rows in each distinct value of each, kept on the cluster.
{% from "spark/parts.sql" import exploded with context %}

select col, level, sum(frequency) as row_count
from {{ exploded(table, texts, "level", "frequency,") }}
where level is not null
group by col, level
