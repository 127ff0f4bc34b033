-- Reads the numeric columns of a table; returns a fine histogram of each, with the least and greatest value in
-- every cell. A cell's number rises with its values, so the cells that hold given ranks follow from their sizes.
{% from "spark/parts.sql" import numbers with context %}

select cell div {{ scales.span }} as col, cell, count(*) as row_count, min(x) as least, max(x) as greatest
from ({{ numbers(table, columns, scales) }})
group by cell
