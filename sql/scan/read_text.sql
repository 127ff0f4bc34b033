-- Reads a delimited UTF-8 file; returns every cell as text, the header included. Nothing is sniffed, and a
-- ragged row or a stray quote is an error.

select *
from read_csv(
    $path, columns = $columns, delim = $delimiter, quote = '"', escape = '"', header = false,
    auto_detect = false, strict_mode = true, hive_partitioning = false, max_line_size = $line_bytes
)
