"""Readable names for values, intervals and sets of levels."""

from collections.abc import Sequence

import numpy as np

from entropy_assets.model.slots import Number, ValueType

LEVELS_SHOWN = 6


def value_label(value: Number, value_type: ValueType) -> str:
    """The shortest text that reads back as exactly this value. Datetimes are microseconds since 1970."""
    if value_type == "datetime":
        moment = np.datetime_as_string(np.datetime64(int(value), "us"), unit="auto")
        return str(moment).replace("T", " ")
    return repr(whole_if_possible(value))


def whole_if_possible(value: Number) -> Number:
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**63 else value


def interval_label(cuts: Sequence[Number], number: int, value_type: ValueType) -> str:
    low = "-inf" if number == 1 else value_label(cuts[number - 2], value_type)
    high = "inf)" if number > len(cuts) else value_label(cuts[number - 1], value_type) + "]"
    return f"({low}, {high}"


def levels_label(levels: Sequence[str]) -> str:
    rest = len(levels) - LEVELS_SHOWN
    return " | ".join(levels[:LEVELS_SHOWN]) + (f" | … {rest:,} more" if rest > 0 else "")
