"""Delimited text: decoded once, then parsed once, strictly, by DuckDB."""

import glob
import io
import re
from itertools import chain, pairwise
from pathlib import Path
from typing import TextIO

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
from entropy_assets.tables.decoding import encoding_of
from entropy_assets.tables.table import staged

MOST_LINE_BYTES = 2_000_000
_BYTES_THAT_TELL_THE_ENCODING = 1 << 30
_CHARACTERS_OF_A_HEADER = 8  # none is NUL, unless the file is binary or its encoding wider
_ROWS_IN_BATCH = 1 << 17


def read_delimited(
    path: Path, encoding: str | None = None, at_fit: str | None = None
) -> tuple[pa.Table, str]:
    """Every cell as text, and the delimiter. `at_fit` is the encoding that the fit was given."""
    try:
        encoding = encoding or encoding_of(_first_lines(path), at_fit, path)
        with io.TextIOWrapper(pa.input_stream(path), encoding) as text, scratch_folder() as folder:
            head = _next_lines(text).removeprefix("\ufeff")
            if "\0" in head[:_CHARACTERS_OF_A_HEADER]:
                raise UnicodeError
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
            f"{path} is not text in {encoding}. Set encoding to the one that it was saved in, "
            "such as cp1251, shift_jis or utf-16-le, or save it as a UTF-8 table."
        ) from error
    except OSError as error:
        raise DataError(
            f"Cannot read {path}: {error.strerror or error}. Check the file."
        ) from error


def _first_lines(path: Path) -> bytes:
    with io.BufferedReader(pa.input_stream(path)) as stream:
        return stream.read(_BYTES_THAT_TELL_THE_ENCODING) + stream.readline(MOST_LINE_BYTES)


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
