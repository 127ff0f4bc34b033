-- Reads `grid`, the cells of interactions, whose axes are columns; makes `leaves`, a shallow tree over them. A
-- leaf holds a bit mask of the positions that it allows on each axis. A node takes its best significant split by
-- `criterion`. Near the root, one with none takes a split that is significant given another axis, as in XOR.
{% from "parts.sql" import sum_counts %}

create table leaves as
with recursive nodes(unit, path, masks) as (
    select unit, '', list_transform(strides, lambda stride: -1::bigint) from units where method = 'leaves'

    union all (
        with inside as materialized (
            select unit, path, counts, size, unnest(positions) as position, unnest(range(1, len(masks) + 1)) as axis,
                positions
            from nodes
            join units using (unit)
            join grid using (unit)
            where 2 ^ (len(path) + 1) <= max_groups and len(path) < 4 and allowed(masks, positions)
        ),

        splits as materialized ({% include "group/splits.sql" %}),

        direct as (
            select unit, path, axis, mask, 1 as choice, merit(criterion, gain, a_size, b_size) as merit
            from splits
            where gain > 0 and p_value <= alpha
        ),

        sides as (
            select unit, path, splits.axis, mask, inside.axis as other, position,
                has_bit(mask, positions[splits.axis]) as side, {{ sum_counts("inside.counts", classes) }} as counts,
                sum(inside.size) as size, any_value(tried) as tried, any_value(alpha) as alpha
            from (from splits anti join direct using (unit, path) where len(path) < 2) as splits
            join inside using (unit, path)
            where inside.axis <> splits.axis
            group by all
        ),

        given_other as (
            select unit, path, axis, mask, other, any_value(tried) as tried, any_value(alpha) as alpha,
                2 * exact_sum(size * entropy_of(counts, size) - apart) as statistic,
                sum((halves - 1) * (len(present(counts)) - 1)) as freedom
            from (
                select unit, path, axis, mask, other, position, tried, alpha, count(*) as halves, sum(size) as size,
                    {{ sum_counts("counts", classes) }} as counts, exact_sum(size * entropy_of(counts, size)) as apart
                from sides
                group by all
            )
            group by all
        ),

        options as (
            select * from direct
            union all
            select unit, path, axis, mask, 2, statistic - freedom
            from given_other
            join units using (unit, alpha)
            where freedom > 0
                and chi_square_tail(greatest(statistic, 0), freedom) * tried * (len(strides) - 1) <= alpha
            union all
            -- Whether there is a tree is decided on all rows; a fold always splits its root.
            select unit, path, axis, mask, 3, gain from splits where path = '' and fold > 0
        ),

        taken as (
            select * from options
            qualify row_number() over (partition by unit, path order by choice, round(merit, 7) desc, axis, mask) = 1
        )

        select unit, path || branch,
            list_transform(masks, lambda own, a: if(a = axis, own & if(branch = 'a', mask, ~mask), own))
        from taken
        join nodes using (unit, path)
        cross join (values ('a'), ('b')) as branches(branch)
    )
)

select unit, masks, row_number() over (partition by unit order by path)::integer as id
from nodes
anti join (select unit, path[:-2] as path from nodes where path <> '') using (unit, path);

insert into clusters
select unit, 0, id, list(atom), null
from leaves
join grid using (unit)
where allowed(masks, positions)
group by unit, id;
