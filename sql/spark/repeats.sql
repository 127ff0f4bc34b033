-- Reads some `cells` of each row; returns how many distinct rows occur how often: in each class and,
-- under the class -1, in all. Rows with no value in any of the cells are left out. With
-- `shares`, only that part of each class is shuffled.

with marked as (
    select
        xxhash64({% for cell in cells %}{{ cell }}, {{ cell }} is null, {% endfor %}{{ part }}) as mark,
        class_code,
        frequency
    from {{ table }}
    where {% for cell in cells %}{{ cell }} is not null or {% endfor %}false
),

counted as (
    select * from marked
{% if shares %}
    where pmod(mark, 4294967296) < 4294967296 * array({{ shares | join("D, ") }}D)[class_code]
{% endif %}
    distribute by mark
),

totalled as (
    select
        class_code,
        size,
        sum(size) over (partition by mark) as whole,
        class_code = min(class_code) over (partition by mark) as is_first
    from (select mark, class_code, sum(frequency) as size from counted group by mark, class_code)
)

select own.code, own.size, count(*) as repeats
from totalled
lateral view inline(array(struct(class_code, size), struct(if(is_first, -1, null) as class_code, whole as size)))
    own as code, size
where own.code is not null
group by own.code, own.size
