-- Reads a table with each row's `class_code`; returns, for each class and pair of `halves`, the rows
-- in both. Rows are packed 64 to a word first, so a pair costs one AND for 64 rows.
{% from "spark/parts.sql" import exploded with context %}
{% set numbered = "(select *, monotonically_increasing_id() as id from " ~ table ~ ")" %}

with words as (
    select
        class_code,
        frequency,
        id >> 6 as block,
        col as half,
        bit_or(shiftleft(cast(upper as bigint), cast(id & 63 as int))) as bits
    from {{ exploded(numbered, halves, "upper", "class_code, frequency, id,") }}
    group by 1, 2, 3, 4
),

blocks as (
    select class_code, frequency, collect_list(struct(half, bits)) as packed
    from words
    group by class_code, frequency, block
)

select
    class_code,
    one.half as a,
    other.half as b,
    sum(frequency * bit_count(one.bits & other.bits)) as row_count
from blocks
lateral view explode(packed) as one
lateral view explode(packed) as other
where one.half <= other.half
group by 1, 2, 3
