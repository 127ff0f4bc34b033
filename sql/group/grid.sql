-- Reads `atoms`; makes `grid`, each cell of an interaction with its position, from 0, on every axis.

create macro has_bit(mask, position) as (mask >> position) & 1 = 1;
create macro allowed(masks, positions) as
    list_bool_and(list_transform(masks, lambda mask, axis: has_bit(mask, positions[axis])));

create table grid as
select unit, atom, counts, size,
    list_transform(strides, lambda stride, axis: (atom - 1) // stride % extents[axis]) as positions
from atoms
join units using (unit)
where method = 'leaves';
