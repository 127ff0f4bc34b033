-- Reads columns of a table; makes the rows in each distinct value of each, to be kept on the cluster.

select col, level, count(*) as row_count
from (select posexplode(array({{ columns | join(", ") }})) as (col, level) from {{ table }})
where level is not null
group by col, level
