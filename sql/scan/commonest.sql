-- Reads `totals`; returns the levels that hold at least `least` rows.

select level, rows from totals where rows >= $least
