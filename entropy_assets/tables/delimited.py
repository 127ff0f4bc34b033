"""Delimited text. DuckDB reads a clean file where it lies; any other is first recoded, or else rewritten."""

import csv
import glob
import io
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import charset_normalizer
import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.database.sessions import session
from entropy_assets.errors import DataError
from entropy_assets.settings import scratch_folder
from entropy_assets.tables import headers
from entropy_assets.tables.staging import staged
from entropy_assets.tables.table import refuse_too_wide

log = logging.getLogger("entropy_assets")

MOST_LINE_BYTES = 2_000_000
_FEWEST_ROWS_WITH_TOTALS = 10
_TOTALS = re.compile(r"\s*(grand |gran )?(total(s|es)?|suma?)( general)?:?\s*", re.IGNORECASE)
MOST_UNTIDY_BYTES = 1 << 30
_LINE_END = re.compile(r"\r\n?|\n")
_HEAD_BYTES = MOST_LINE_BYTES + 2


def read_delimited(path: Path) -> tuple[pa.Table, str]:
    """Every cell as text, and the delimiter."""
    try:
        with pa.input_stream(path) as stream:
            start = stream.read(_HEAD_BYTES)
        if len(start) == _HEAD_BYTES and b"\n" not in start and b"\r" not in start:
            raise DataError(
                f"Line 1 of {path} is over the limit of {MOST_LINE_BYTES:,} bytes. Is it a table?"
            )
        head = start.decode("utf-8-sig", errors="replace")
        delimiter = headers.find_delimiter(head)
        rows = headers.first_rows(head, delimiter)
        plain = headers.find_header(rows) == 0 and "\0" not in head
        table = _if_clean(path, delimiter, rows, path) if plain else None
        return _read_untidy(path) if table is None else (table, delimiter)
    except OSError as error:
        raise DataError(
            f"Cannot read {path}: {error.strerror or error}. Check the file."
        ) from error


def read_rows(rows: Iterable[tuple[int, headers.Row]], origin: Path) -> pa.Table:
    """Numbered rows of text, from the header down, as a table."""
    numbered = iter(rows)
    _, header = next(numbered, (0, []))
    if headers.is_blank(header):
        raise DataError(f"{origin} is empty. It needs a header and some rows.")
    width = max(headers.column_names(header)) + 1
    with scratch_folder() as folder:
        clean = folder / "clean.csv"
        with clean.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
            writer.writerow(header[:width])
            writer.writerows(_of_width(numbered, width, origin))
        try:
            return _read_clean(clean, ",", header[:width], origin)
        except duckdb.InvalidInputException as error:
            raise DataError(
                f"Cannot read {origin}: {str(error).splitlines()[0]}. A line may hold up to {MOST_LINE_BYTES:,} bytes."
            ) from error


class _Untidy(Exception):
    pass


def _read_untidy(path: Path) -> tuple[pa.Table, str]:
    with pa.input_stream(path) as stream:
        content = b"".join(
            islice(
                iter(lambda: stream.read(_HEAD_BYTES), b""), 1 + MOST_UNTIDY_BYTES // _HEAD_BYTES
            )
        )
        if len(content) > MOST_UNTIDY_BYTES:
            raise DataError(
                f"{path} has titles, ragged rows or an encoding other than UTF-8, and such a file may hold up to "
                f"{MOST_UNTIDY_BYTES:,} bytes. Save it as a plain UTF-8 table, or as Parquet."
            )
        decoded = charset_normalizer.from_bytes(
            content,
            cp_isolation=["utf_8", "utf_16", "cp1252"],
            threshold=1.0,
            preemptive_behaviour=False,
        ).best()
    if decoded is None:
        raise DataError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV or Parquet."
        )
    text = str(decoded).rstrip("\r\n\x1a")
    delimiter = headers.find_delimiter(text[:_HEAD_BYTES])
    rows = headers.first_rows(text[:_HEAD_BYTES], delimiter)
    if titles := headers.find_header(rows):
        log.info("%s: skipped %d rows above the header.", path, titles)
    # Often only the encoding or a title stood in DuckDB's way.
    title_lines = titles + sum(
        len(_LINE_END.findall(cell)) for row in rows[:titles] for cell in row
    )
    with scratch_folder() as folder:
        body = _LINE_END.split(text, title_lines)[-1] if titles else text
        (recoded := folder / "recoded.csv").write_bytes(body.encode())
        table = _if_clean(recoded, delimiter, rows[titles:], path)
    if table is None:
        table = read_rows(islice(_numbered_rows(text, delimiter, path), titles, None), path)
    return table, delimiter


def _if_clean(
    path: Path, delimiter: str, first_rows: Sequence[headers.Row], origin: Path
) -> pa.Table | None:
    if len(first_rows) > 1 and len(first_rows[0]) > 1:
        with suppress(duckdb.InvalidInputException, duckdb.ConversionException, _Untidy):
            return _read_clean(path, delimiter, first_rows[0], origin)
    return None


def _numbered_rows(text: str, delimiter: str, path: Path) -> Iterator[tuple[int, headers.Row]]:
    reader = csv.reader(
        io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    line = 1
    csv.field_size_limit(max(csv.field_size_limit(), MOST_LINE_BYTES))
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise DataError(
            f"Line {line} of {path} cannot be read ({error}). Close any open quote, and double a quote "
            "that is part of a value."
        ) from error


def _of_width(
    rows: Iterator[tuple[int, headers.Row]], width: int, origin: Path
) -> Iterator[headers.Row]:
    for line, row in rows:
        if len(row) == width:
            yield row
        elif headers.is_blank(row):
            yield [""] * width
        elif len(row) > width and headers.is_blank(row[width:]):
            yield row[:width]
        else:
            raise DataError(
                f"Line {line} of {origin} has {len(row)} fields, but the header has {width}: it starts "
                f"{row[0][:40]!r}. Mend or delete the line; quote any value that holds the delimiter."
            )


def _read_clean(path: Path, delimiter: str, header: headers.Row, origin: Path) -> pa.Table:
    refuse_too_wide(len(header), str(origin))
    names = headers.column_names(header)
    if max(names) + 1 < len(header):
        raise _Untidy
    with session() as database:
        cells = database.stream(
            "scan/read_text",
            path=glob.escape(str(path)),
            delimiter=delimiter,
            columns={f"c{at}": "varchar" for at in range(len(header))},
            line_bytes=MOST_LINE_BYTES,
        )
        table = staged(cells.schema, _without_blank_rows(cells, origin))
    _refuse_totals(table, origin)
    # The header is read as a row, so that DuckDB vouches for its encoding too.
    return table.slice(1).select(list(names)).rename_columns(list(names.values()))


def _refuse_totals(cells: pa.Table, origin: Path) -> None:
    """A row of sums has as many fields as any other, and would pass for data."""
    if len(cells) > _FEWEST_ROWS_WITH_TOTALS:
        label = next(
            (column for column in cells.columns if (column[-1].as_py() or "").strip()), None
        )
        if (
            label
            and _TOTALS.fullmatch(text := label[-1].as_py())
            and pc.sum(pc.equal(label, text)).as_py() == 1
        ):
            raise DataError(
                f"The last row of {origin} starts {text!r}, so it holds sums and not data. Delete it."
            )


def _without_blank_rows(batches: pa.RecordBatchReader, origin: Path) -> Iterator[pa.RecordBatch]:
    """With one column a blank line is a missing value, and stays."""
    skipped = 0
    for batch in _raising_duckdb_errors(batches):
        blank = pa.repeat(batch.num_columns > 1, batch.num_rows)
        for cells in batch.columns:
            if not blank.true_count:
                break
            blank = pc.and_(blank, pc.equal(pc.utf8_trim_whitespace(cells), "").fill_null(True))
        skipped += blank.true_count
        yield batch.filter(pc.invert(blank)) if blank.true_count else batch
    if skipped:
        log.warning("%s: skipped %d rows in which every cell is blank.", origin, skipped)


def _raising_duckdb_errors(batches: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
    """Arrow turns an error that DuckDB meets mid-stream into an OSError."""
    try:
        yield from batches
    except (OSError, pa.ArrowInvalid) as error:
        raise duckdb.InvalidInputException(str(error)) from error
