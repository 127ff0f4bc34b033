"""From a grid of text, as a file or a sheet holds it, to a table with named columns."""

import re
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.errors import DataError
from entropy_assets.progress import log
from entropy_assets.tables import headers
from entropy_assets.tables.table import refuse_too_wide, staged

_FEWEST_ROWS_WITH_TOTALS = 10
_TOTALS = re.compile(r"\s*(grand |gran )?(total(s|es)?|suma?)( general)?:?\s*", re.IGNORECASE)


def width_of(rows: Sequence[headers.Row], origin: Path) -> int:
    """The columns of a table, given its rows from the header down."""
    width = headers.span(rows[0]) if rows else 0
    if not width:
        raise DataError(f"{origin} is empty. It needs a header and some rows.")
    refuse_too_wide(width, str(origin))
    return width


def table_of_cells(cells: pa.Table, origin: Path) -> pa.Table:
    """The first row is the header. An unnamed first column is a row index, as pandas writes it."""
    header = [(column[0].as_py() or "").strip() for column in cells.columns]
    names = [name or f"column_{at}" for at, name in enumerate(header, start=1)]
    cells = _without_blank_rows(cells, origin)
    _refuse_totals(cells, origin)
    table = cells.slice(1).rename_columns(names)
    return table if header[0] else table.remove_column(0)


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
