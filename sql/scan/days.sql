-- Reads `days`, days as people write them, with years of four digits; returns each one's midnight,
-- in microseconds since 1970, read day first and month first. A reading that is no date is null.
{% set english = "january february march april may june july august september october november december".split() %}
{% set spanish = "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre".split() %}
{% set month = "([a-z]{3,10})[.]?" %}
{% set day = "([0-9]{1,2})(?:st|nd|rd|th)?" %}
{% set year = "([0-9]{4})" %}
{% set weekday = "(?:[a-z]+, )?" %}

with months as (
    select distinct name[:letters] as name, number % 12 + 1 as number
    from (select unnest({{ english + spanish }}) as name, unnest(range(24)) as number)
    cross join (values (3), (4), (10)) as lengths(letters)
),

-- A day with the name of its month becomes "day month year".
worded as (
    select row_number() over () as position, lower(written)
        .regexp_replace('^{{ weekday }}{{ day }}(?: de |[-/. ]*){{ month }}(?: del? |[-/, ]*){{ year }}$', '\1 \2 \3')
        .regexp_replace('^{{ weekday }}{{ month }} {{ day }},? ([0-9]{4})$', '\2 \1 \3') as written
    from days
),

-- The formats alone would take 1.2.3 for a date, so each is tried only on text of its shape.
read as (
    select position, written, case
            when regexp_full_match(written, '[0-9]{1,2} [a-z]+ {{ year }}')
                then try_strptime(replace(written, name, number::varchar), '%d %m %Y')
            when regexp_full_match(written, '[0-9]{4}[-/.][0-9]+[-/.][0-9]+')
                then try_strptime(written, ['%Y-%m-%d', '%Y/%m/%d', '%Y.%m.%d'])
        end as plain,
        regexp_full_match(written, '[0-9]{1,2}[-/.][0-9]+[-/.]{{ year }}') as ends_in_year
    from worded
    left join months on name = split_part(written, ' ', 2)
)

select
{% for order, first, second in [("dmy", "%d", "%m"), ("mdy", "%m", "%d")] %}
    epoch_us(if(ends_in_year, try_strptime(written, [
        {% for mark in "/-." %}'{{ [first, second, "%Y"] | join(mark) }}', {% endfor %}

    ]), plain)) as {{ order }},
{% endfor %}
from read
order by position
