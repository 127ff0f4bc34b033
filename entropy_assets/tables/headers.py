"""Finds the table in a sheet or a text file: its delimiter and its header."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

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
    """The delimiter that gives the most rows the same number of fields, and a header as many."""

    def regularity(delimiter: str) -> tuple[bool, int]:
        rows = first_rows(text, delimiter)
        width, agreeing = _usual_width(rows)
        return width > 1, agreeing

    best = max(DELIMITERS, key=regularity)
    return best if regularity(best)[0] else ","


def find_header(rows: Sequence[Row]) -> int:
    """The index of the first row that spans the table. Titles, padded or not, are shorter."""
    usual, _ = _usual_width(rows)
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


def _usual_width(rows: Sequence[Row]) -> tuple[int, int]:
    widths = Counter(len(row) for row in rows if not is_blank(row))
    return max(widths.items(), key=lambda item: (item[1], item[0]), default=(1, 0))
