"""Finds the table in a grid of text, as a file or a sheet holds it: delimiter, header and rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby, islice
from pathlib import Path
from statistics import multimode

import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.errors import DataError
from entropy_assets.progress import log
from entropy_assets.tables.table import refuse_too_wide, staged

_FEWEST_ROWS_WITH_TOTALS = 10
_TOTALS = re.compile(r"\s*(grand |gran )?(total(s|es)?|suma?)( general)?:?\s*", re.IGNORECASE)
Row = Sequence[str]

# In order of preference: a comma may be a decimal mark or part of a name, the others seldom are.
DELIMITERS = ("\t", ";", "|", ",")
ROWS_INSPECTED = 200


def is_blank(row: Row) -> bool:
    return not "".join(row).strip()


def first_rows(text: str, delimiter: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):  # the full read reports it, with its line
        lines = io.StringIO(text, newline="")
        rows.extend(
            islice(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), ROWS_INSPECTED)
        )
    return rows


def find_delimiter(text: str) -> str:
    """The delimiter that gives the most rows the same number of fields.

    A row without it ends the count, so that commas in titles do not add to decimal commas.
    """

    def regularity(delimiter: str) -> tuple[bool, int]:
        widths = _widths(first_rows(text, delimiter))
        usual = _usual(widths)
        runs = groupby(widths, key=lambda width: width > 1)
        return usual > 1, max((list(run).count(usual) for _, run in runs), default=0)

    best = max(DELIMITERS, key=regularity)
    return best if regularity(best)[0] else ","


def find_header(rows: Sequence[Row]) -> int:
    """The index of the first row that spans the table. Titles, padded or not, are shorter."""
    usual = _usual(_widths(rows))
    spans = [span(row) for row in rows if not is_blank(row)]
    width = min(usual, max((each for each, _ in Counter(spans).most_common(3)), default=0))
    for index, row in enumerate(rows):
        filled = sum(1 for cell in row if cell.strip())
        is_wide = span(row) >= width and 2 * filled >= width
        # A title can hold more delimiters than the table does.
        is_wordy = span(row) > usual and any(len(later) == usual for later in rows[index + 1 :])
        if filled and is_wide and not is_wordy:
            return index
    return next((index for index, row in enumerate(rows) if not is_blank(row)), 0)


def span(row: Row) -> int:
    return max((at + 1 for at, cell in enumerate(row) if cell.strip()), default=0)


def _widths(rows: Sequence[Row]) -> list[int]:
    return [len(row) for row in rows if not is_blank(row)]


def _usual(widths: list[int]) -> int:
    return max(multimode(widths), default=1)


def width_of(rows: Sequence[Row], origin: Path) -> int:
    """The columns of a table, given its rows from the header down."""
    width = span(rows[0]) if rows else 0
    if not width:
        raise DataError(f"{origin} is empty. It needs a header and some rows.")
    refuse_too_wide(width, str(origin))
    return width


def table_of_cells(cells: pa.Table, origin: Path) -> pa.Table:
    """The first row is the header. An unnamed first column is a row index, as pandas writes it."""
    header = [(column[0].as_py() or "").strip() for column in cells.columns]
    names = [name or f"column_{at}" for at, name in enumerate(header, start=1)]
    cells = _without_rule(_without_blank_rows(cells, origin), origin)
    _refuse_totals(cells, origin)
    table = cells.slice(1).rename_columns(names)
    return table if header[0] else table.remove_column(0)


def _without_rule(cells: pa.Table, origin: Path) -> pa.Table:
    """Dashes right below the header underline it, as SQL clients do. One dash means missing."""
    if len(cells) < 3 or cells.num_columns < 2:
        return cells
    first = [(column[1].as_py() or "").strip() for column in cells.columns]
    if set(first) == {"-"} and not any(pc.any(pc.equal(own[2:], "-")).as_py() for own in cells):
        raise DataError(
            f"The row below the header of {origin} holds only dashes, and no other row has one. "
            "Delete it if it stands for units; if it is data, leave its cells empty."
        )
    if max(map(len, first)) < 2 or "".join(first).strip("- "):
        return cells
    log.warning("%s: skipped the row of dashes below the header.", origin)
    return pa.concat_tables([cells.slice(0, 1), cells.slice(2)])


def _refuse_totals(cells: pa.Table, origin: Path) -> None:
    """A row of sums has as many fields as any other, and would pass for data."""
    label = next(column for column in cells.columns if (column[-1].as_py() or "").strip())
    text = label[-1].as_py()
    is_long = len(cells) > _FEWEST_ROWS_WITH_TOTALS
    if is_long and _TOTALS.fullmatch(text) and pc.sum(pc.equal(label, text)).as_py() == 1:
        raise DataError(
            f"The last row of {origin} starts {text!r}, so it holds sums and not data. Delete it."
        )


def _without_blank_rows(cells: pa.Table, origin: Path) -> pa.Table:
    """With one column a blank line is a missing value, and stays."""

    def filled(batch: pa.RecordBatch) -> pa.RecordBatch:
        blank = pa.repeat(batch.num_columns > 1, batch.num_rows)
        for column in batch.columns:
            blank = pc.and_(blank, pc.equal(pc.utf8_trim_whitespace(column), "").fill_null(True))
            if not blank.true_count:
                return batch
        return batch.filter(pc.invert(blank))

    kept = staged(cells.schema, map(filled, cells.to_batches()))
    if skipped := len(cells) - len(kept):
        log.warning("%s: skipped %d rows in which every cell is blank.", origin, skipped)
    return kept
