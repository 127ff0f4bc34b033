"""The texts that mean missing."""

from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.spelling.levels import TEXT, spelled

MARKERS = ("NA", "N/A", "NaN", "NULL", "None", "?", ".", "#N/A", "<NA>", "NaT", r"\N")
# No number or date is spelled like these, though a level may be.
_AMONG_NUMBERS = ("-", "--", "–", "—", "n.a.", "n.d.", "N/D", "S/D")
_SHEET_ERRORS = ("#N/D", "#DIV/0!", "#VALUE!", "#NUM!")


@lru_cache(maxsize=64)
def marker_spellings(missing_values: tuple[str, ...] | None, among_numbers: bool) -> pa.Array:
    """Each as listed, in lower case and in capitals. `missing_values` replaces our own list."""
    usual = (*MARKERS, *_AMONG_NUMBERS, *_SHEET_ERRORS) if among_numbers else MARKERS
    listed = usual if missing_values is None else missing_values
    forms = {form for marker in listed for form in (marker, marker.lower(), marker.upper())}
    return pc.unique(spelled(pa.array(sorted(forms), TEXT)).drop_null())
