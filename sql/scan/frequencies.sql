-- Reads `totals`; returns how many levels occur how often.

select rows as frequency, count(*) as repeats from totals group by rows order by rows
