-- Reads `cells`, a part of one column; returns a quick hash of each, to find the rows that repeat.

select hash(cell) as hash from cells
