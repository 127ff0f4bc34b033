-- Reads `reject_errors`; returns the first line that read_text.sql could not read. A line with
-- nothing but blanks, quotes and delimiters holds no value, and does not count.

select line, error_type::varchar as error_type, trim(csv_line, chr(10)) as text
from reject_errors
where not regexp_full_match(replace(csv_line, $delimiter, ''), '(?:[\s\pZ]|"")*')
    or error_type not in ('MISSING COLUMNS', 'TOO MANY COLUMNS')
order by line, error_type desc
limit 1
