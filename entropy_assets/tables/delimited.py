"""Delimited text: decoded once, then parsed once, strictly, by DuckDB."""

import glob
import io
import re
from itertools import chain, pairwise
from pathlib import Path
from typing import TextIO

import charset_normalizer
import pyarrow as pa

from entropy_assets.database import session
from entropy_assets.errors import DataError
from entropy_assets.progress import log
from entropy_assets.settings import scratch_folder
from entropy_assets.tables.cells import (
    find_delimiter,
    find_header,
    first_rows,
    table_of_cells,
    width_of,
)
from entropy_assets.tables.table import staged

MOST_LINE_BYTES = 2_000_000
MOST_BYTES_OF_UNKNOWN_ENCODING = 1 << 30
# The first that fits counts. By its looks, a short file of symbols would pass for another.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_ROWS_IN_BATCH = 1 << 17


def read_delimited(path: Path) -> tuple[pa.Table, str]:
    """Every cell as text, and the delimiter."""
    try:
        with _as_text(path) as text, scratch_folder() as folder:
            head = _next_lines(text).removeprefix("\ufeff")
            if len(head.partition("\n")[0]) > MOST_LINE_BYTES:
                raise DataError(
                    f"Line 1 of {path} is over the limit of {MOST_LINE_BYTES:,} bytes. "
                    "Is it a table?"
                )
            delimiter = find_delimiter(head)
            rows = first_rows(head, delimiter)
            titles = find_header(rows)
            width = width_of(rows[titles:], path)
            if titles:
                log.info("%s: skipped %d rows above the header.", path, titles)
            title_lines = titles + sum(cell.count("\n") for row in rows[:titles] for cell in row)
            body = head.split("\n", title_lines)[-1]
            _copy(body, text, delimiter, folder / "body.csv")
            return _parse(folder / "body.csv", delimiter, width, title_lines, path), delimiter
    except UnicodeError as error:
        raise DataError(
            f"{path} is not text in UTF-8 or, up to {MOST_BYTES_OF_UNKNOWN_ENCODING:,} bytes, in "
            "UTF-16 or Windows-1252. Save it as a UTF-8 table, or as Parquet."
        ) from error
    except OSError as error:
        raise DataError(
            f"Cannot read {path}: {error.strerror or error}. Check the file."
        ) from error


def _as_text(path: Path) -> TextIO:
    """With every line end as \\n."""
    with pa.input_stream(path) as stream:
        content = stream.read(MOST_BYTES_OF_UNKNOWN_ENCODING + 1)
    if len(content) > MOST_BYTES_OF_UNKNOWN_ENCODING:
        return io.TextIOWrapper(pa.input_stream(path), "utf_8")
    valid = charset_normalizer.from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False
    )
    encoding = min((each.encoding for each in valid), key=_ENCODINGS.index, default="utf_8")
    return io.TextIOWrapper(io.BytesIO(content), encoding)


def _next_lines(text: TextIO) -> str:
    return text.read(MOST_LINE_BYTES) + text.readline(MOST_LINE_BYTES)


def _copy(start: str, rest: TextIO, delimiter: str, path: Path) -> None:
    # DuckDB sees an opening quote after one space, but not after more.
    padding = re.compile(
        rf'(^|{re.escape(delimiter)})  +(?="(?:[^"]|"(?:{re.escape(delimiter)}|$)))', re.MULTILINE
    )
    with path.open("w", encoding="utf-8", newline="") as copy:
        for block, following in pairwise(chain([start], iter(lambda: _next_lines(rest), ""), [""])):
            lines = padding.sub(r"\1", block) if '"' in block and '  "' in block else block
            copy.write(lines if following else lines.rstrip("\n\x1a") + "\n")


def _parse(path: Path, delimiter: str, width: int, lines_above: int, origin: Path) -> pa.Table:
    with session() as database:
        batches = database.relation(
            "scan/read_text",
            path=glob.escape(str(path)),
            delimiter=delimiter,
            columns={f"c{at}": "varchar" for at in range(width)},
            line_bytes=MOST_LINE_BYTES,
        ).to_arrow_reader(_ROWS_IN_BATCH)
        cells = staged(batches.schema, batches)
        for fault in database.query("scan/unread_lines", delimiter=delimiter).to_pylist():
            cause = _cause(fault["error_type"], fault["text"], delimiter, width)
            raise DataError(f"Line {fault['line'] + lines_above} of {origin} {cause}")
    return table_of_cells(cells, origin)


def _cause(error_type: str, line: str, delimiter: str, width: int) -> str:
    if error_type == "LINE SIZE OVER MAXIMUM":
        return f"is over the limit of {MOST_LINE_BYTES:,} bytes. Is a quote left open?"
    if error_type in ("MISSING COLUMNS", "TOO MANY COLUMNS"):
        fields = next(iter(first_rows(line, delimiter)), [line])
        return (
            f"has {len(fields)} fields, but the header has {width}: it starts {fields[0][:40]!r}. "
            "Mend or delete the line; quote any value that holds the delimiter."
        )
    return "cannot be read. Close any open quote, and double a quote that is part of a value."
