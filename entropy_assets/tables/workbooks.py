"""A sheet of an Excel or OpenDocument workbook, as text that is read like a CSV file."""

from datetime import date, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from entropy_assets.errors import DataError, listing, suggestion
from entropy_assets.progress import log
from entropy_assets.tables.cells import (
    ROWS_INSPECTED,
    find_header,
    is_blank,
    table_of_cells,
    width_of,
)
from entropy_assets.tables.expected import Expected


def read_sheet(path: Path, sheet: str | None, expected: Expected) -> pa.Table:
    """The named sheet, or else the first visible one that holds a table."""
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            visible = [
                each.name
                for each in workbook.sheets_metadata
                if each.visible == SheetVisibleEnum.Visible
            ]
            named = [
                name for name in workbook.sheet_names if sheet and name.lower() == sheet.lower()
            ]
            if sheet and not named:
                raise DataError(
                    f"{path} has no sheet {sheet!r}. {suggestion(sheet, workbook.sheet_names)}"
                )
            sheets = (
                workbook.get_sheet_by_name(name, load_merged_cells=False)
                for name in named or visible
            )
            chosen = next(
                (
                    each
                    for each in sheets
                    if named or min(each.height, each.width) > 1 or len(visible) == 1
                ),
                None,
            )
            if chosen is None or not chosen.start:
                raise DataError(f"{path} is empty. It needs a header and some rows.")
            if not sheet and len(visible) > 1:
                log.warning(
                    "%s has the sheets %s. Reading %r; set sheet for another.",
                    path,
                    listing(visible),
                    chosen.name,
                )
            first_row = chosen.start[0] + 1
            stored = chosen.to_python()
    except (CalamineError, OSError) as error:
        raise DataError(
            f"Cannot read {path} as a workbook ({error}). Save it again, without a password."
        ) from error
    rows = [list(map(_as_text, row)) for row in stored]
    header = find_header(rows[:ROWS_INSPECTED])
    width = width_of(rows[header:], path)
    for number, row in enumerate(rows[header:], start=first_row + header):
        if not is_blank(row[width:]):
            raise DataError(
                f"Row {number} of {path} has a value beyond the header's {width} columns: it "
                f"starts {row[0][:40]!r}. Name that column, or clear the cell."
            )
    columns = islice(zip(*rows[header:], strict=True), width)
    cells = {str(at): [cell or None for cell in column] for at, column in enumerate(columns)}
    for at, name in enumerate(rows[header][:width]):
        if expected.is_carried(name):
            cells[str(at)] = [_as_text(row[at], padded=False) or None for row in stored[header:]]
    return table_of_cells(pa.table(cells, pa.schema(dict.fromkeys(cells, pa.string()))), path)


def _as_text(cell: Any, *, padded: bool = True) -> str:
    if isinstance(cell, float):
        text = str(int(cell)) if cell.is_integer() else repr(cell)
        # With a fourth decimal, a stored number cannot seem to have a thousands separator.
        return text + "0" if padded and text[-4:-3] == "." and "e" not in text else text
    if isinstance(cell, time):
        cell = timedelta(hours=cell.hour, minutes=cell.minute, seconds=cell.second)
    if isinstance(cell, timedelta):
        return _as_text(cell.total_seconds())
    return cell.isoformat() if isinstance(cell, date) else str(cell)
