"""Decides at fit, by the share of its rows, whether a column of text holds numbers or dates."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.columns.parsing import PLURAL, Amounts, Parsed, Parser, Strays
from entropy_assets.errors import DataError, listing
from entropy_assets.progress import log
from entropy_assets.spelling import NEARLY_ALL, dates, numbers

MOST_STEPS_OF_A_SCALE = 12  # a rating from 0 to 10, or the months
_CLOCK_OR_MONTH = rf"^\d\d?:\d\d|{dates.MAY_BE_A_PERIOD}"
_ANSWERS = {"YES", "SI", "NO", "TRUE", "FALSE", "GOOD", "BAD"}


def guess(
    parser: Parser, name: str, text: pa.Array, kinds: Sequence[Amounts], *, is_label: bool
) -> Parsed | None:
    """The column as the first of `kinds` that all its values are, or None for levels.

    If nearly all are, the others are named in an error; but a label may be any text.
    """
    if "number" in kinds and (plain := parser.plainly(text)):
        return plain
    values = parser.cleaned(text)
    if values.null_count == len(values) or ("number" in kinds and numbers.are_codes(values)):
        return None
    if list(kinds) != ["number"] and _only_look_like_times(pc.unique(values).drop_null(), is_label):
        return None
    failures: dict[Amounts, Strays] = {}
    for kind in kinds:
        try:
            return parser.parse(name, values, kind)
        except Strays as strays:
            failures[kind] = strays
    if is_label:
        return None
    # The kind that the most rows fit comes first.
    for kind in sorted(failures, key=lambda kind: len(failures[kind].values)):
        _refuse_if_nearly_all(name, values.drop_null(), kind, failures[kind])
    return None


def is_text_by_choice(name: str, text: pa.Array, parsed: Parsed) -> bool:
    """No reader leaves plain whole numbers as text, so those of a typed table may be codes."""
    if parsed.type != "number" or not pa.types.is_integer(parsed.data.type):
        return False
    distinct, counts = pc.value_counts(text.drop_null()).flatten()
    if not _all_match(distinct, r"^-?\d+$"):
        return False
    if _is_scale(distinct) or mostly_repeat(counts.to_numpy()):
        return True
    log.warning(
        "Column %r holds whole numbers as text, most of them once, and is read as numbers. "
        "If they are codes, give it kind=high_cardinality.",
        name,
    )
    return False


def mostly_repeat(counts: np.ndarray) -> bool:
    """Otherwise, as levels, the values would be identifiers."""
    return bool(2 * np.count_nonzero(counts == 1) <= counts.sum())


def is_level(marker: str, others: pa.Array) -> bool:
    """None among words; or NA among ES and FR, or EMEA and APAC, but not YES and NO."""
    if marker != "NA":
        return marker.lower() == "none"
    capitals = pc.all(pc.match_substring_regex(others, r"^[A-Z]{2,5}$")).as_py()
    return bool(capitals) and not set(others[:4].to_pylist()) <= _ANSWERS


def _only_look_like_times(distinct: pa.Array, is_label: bool) -> bool:
    """Ratios such as 1:20, fiscal years such as 2011-12, and classes such as 08:00 or Jan-21."""
    if is_label and _all_match(distinct, _CLOCK_OR_MONTH):
        return True
    if len(distinct) <= MOST_STEPS_OF_A_SCALE and _all_match(distinct, r"^\d:\d\d$"):
        return True
    return _all_match(distinct, r"^\d{4}[-/]\d\d$") and all(
        (int(own[:4]) + 1) % 100 == int(own[5:]) for own in distinct.to_pylist()
    )


def _all_match(text: pa.Array, pattern: str) -> bool:
    return not pc.match_substring_regex(text, pattern).false_count


def _is_scale(distinct: pa.Array) -> bool:
    """A few whole numbers, which lose nothing as levels."""
    return len(distinct) <= MOST_STEPS_OF_A_SCALE and _all_match(distinct, r"^-?\d+$")


def _refuse_if_nearly_all(name: str, values: pa.Array, kind: Amounts, strays: Strays) -> None:
    distinct, odd = pc.unique(values), pc.unique(strays.values)
    if _nearly_all(values, strays.values) or _nearly_all(distinct, odd):
        fitting = distinct.filter(pc.invert(pc.is_in(distinct, odd)))
        are_bands = not pc.match_substring_regex(odd, r"\d").false_count  # such as 3+
        # Two numbers are levels anyway.
        if len(fitting) <= 2 or (are_bands and _is_scale(fitting)):
            return
        raise DataError(
            f"Column {name!r} holds {PLURAL[kind]}, except that {strays}. Mend those rows, name "
            "such values in missing_values or in the column's special codes, or give it "
            "kind=categorical."
        )
    unlike = strays.values.filter(pc.invert(dates.look_like_dates(strays.values)))
    if kind == "datetime" and _nearly_all(values, unlike):
        odd = odd.take(pc.sort_indices(dates.seconds_of_day(odd).is_valid()))
        raise DataError(
            f"Column {name!r} holds dates or times in a form that cannot be read, such as "
            f"{listing(odd[:3].to_pylist())}. Write them as 2026-03-31 14:30:00, or give it "
            "kind=categorical."
        )


def _nearly_all(values: pa.Array, others: pa.Array) -> bool:
    return len(values) - len(others) >= NEARLY_ALL * len(values)
