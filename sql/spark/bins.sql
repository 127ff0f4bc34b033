-- Reads the numeric columns of a table; returns a fine histogram of each, with the least and the
-- greatest value in every bin. A bin's number rises with its values, so the bins that hold given
-- ranks follow from their sizes.
{% from "spark/parts.sql" import numbers with context %}

select
    bin div {{ span }} as col,
    bin,
    sum(frequency) as row_count,
    min(x) as least,
    max(x) as greatest
from ({{ numbers(table, columns, bins) }})
group by bin
