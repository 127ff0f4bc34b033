-- Reads `grid`; makes `leaves`, a shallow tree over its cells, and adds them to `clusters`. A leaf
-- holds a bit mask of the positions that it allows on each axis. A node takes its best significant
-- split by `criterion` or, near the root, one that is significant given another axis, as in XOR.

create table leaves as
with recursive nodes as (
    select unit, '' as path, list_transform(strides, lambda stride: -1::bigint) as masks
    from units
    where method = 'leaves'

    union all (
        with inside as materialized (
            select
                unit, path, counts, size, positions,
                unnest(positions) as position,
                unnest(range(1, len(masks) + 1)) as axis
            from nodes
            join units using (unit)
            join grid using (unit)
            where 2 ^ (len(path) + 1) <= max_groups
                and len(path) < {{ tuned.most_depth }}
                and allowed(masks, positions)
        ),

        splits as materialized ({% include "group/3_join/splits.sql" %}),

        direct as (
            select unit, path, axis, mask, merit(criterion, gain, a_size, b_size) as merit
            from splits
            where gain > 0 and p_value <= alpha
        ),

        options as (
            select *, 1 as preference from direct
            union all
            select *, 2 as preference from ({% include "group/3_join/lookahead.sql" %})
            union all
            -- Whether there is a tree is decided on all rows; any other sample splits its root.
            select unit, path, axis, mask, gain as merit, 3 as preference
            from splits
            where path = '' and sample > 0
        ),

        taken as (
            select * from options
            qualify row_number() over (
                partition by unit, path order by preference, round(merit, 7) desc, axis, mask
            ) = 1
        )

        select unit, path || branch as path, list_transform(
            masks, lambda own, a: if(a = axis, own & if(branch = 'a', mask, ~mask), own)
        ) as masks
        from taken
        join nodes using (unit, path)
        cross join (values ('a'), ('b')) as branches(branch)
    )
)

select unit, masks, row_number() over (partition by unit order by path)::integer as id
from nodes
anti join (select unit, path[:-2] as path from nodes where path <> '') using (unit, path);

insert into clusters
select unit, 0 as round, id, list(atom) as atoms, null as merged
from leaves
join grid using (unit)
where allowed(masks, positions)
group by unit, id;
