-- Reads `atoms`; makes `grid`, each cell of an interaction with its position, from 0, on every axis.

create table grid as
select
    unit, atom, counts, size,
    list_transform(strides, lambda stride, axis: (atom - 1) // stride % extents[axis]) as positions
from atoms
join units using (unit)
where method = 'leaves'
