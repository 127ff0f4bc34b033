-- Reads `partial`, the levels of one column counted a part at a time; makes `totals`. DuckDB spills to disk,
-- so a column may hold more distinct values than fit in memory.

create table totals as
select level, sum(rows)::bigint as rows
from partial
group by level
