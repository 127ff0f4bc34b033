-- Reads `times`, times of day as people write them; returns the microseconds from midnight in UTC
-- to each. No time is midnight, and text that is no time is null.

with parts as (
    select written, regexp_extract(
        lower(written),
        '^([0-9]{1,2}:[0-9]{2})(:[0-5][0-9](?:[.,][0-9]+)?)?\s*(?:([ap])[.]?\s?m[.]?)?\s*'
            || '(?:z|utc|gmt)?(?:([+-][0-9]{2}):?([0-9]{2})?)?$',
        ['minute', 'second', 'half', 'zone_hour', 'zone_minute']
    ) as part
    from times
),

read as (
    select written, part.half as half, try_strptime(
            part.minute || coalesce(nullif(replace(part.second[:10], ',', '.'), ''), ':00'),
            ['%H:%M:%S', '%H:%M:%S.%f']
        )::time as clock,
        if(part.zone_hour[1] = '-', -1, 1) * (
            60 * coalesce(abs(try_cast(part.zone_hour as bigint)), 0)
            + coalesce(try_cast(part.zone_minute as bigint), 0)
        ) as zone_minutes
    from parts
)

select case
    when written = '' then 0
    when half = '' then epoch_us(clock)
    else epoch_us(clock) % epoch_us(time '12:00') + if(half = 'p', epoch_us(time '12:00'), 0)
end - 60000000 * zone_minutes as since_midnight
from read
