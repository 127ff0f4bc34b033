-- Reads a delimited UTF-8 file; returns every field as text, the header included. Nothing is
-- sniffed. A ragged row or a stray quote goes to `reject_errors`, for unread_lines.sql.

select *
from read_csv(
    $path,
    columns = $columns,
    delim = $delimiter,
    quote = '"',
    escape = '"',
    nullstr = ['', ' '],
    header = false,
    auto_detect = false,
    hive_partitioning = false,
    strict_mode = true,
    store_rejects = true,
    max_line_size = $line_bytes
)
