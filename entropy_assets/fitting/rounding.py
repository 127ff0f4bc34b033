"""Where between two values to cut, so that the cut is a number that people would write."""

from typing import Any

import numpy as np

from entropy_assets.spelling import Number, ValueType, plain, whole_if_possible

_MICROSECONDS = (86_400_000_000, 3_600_000_000, 60_000_000, 1_000_000, 1_000, 1)
_CALENDAR_UNITS = ("Y", "M", "D", "h", "m", "s", "ms")
# In tenths of the highest power of ten that a range holds. It holds at most one of the first.
_ROUND_STEPS = (100, 50, 10, 1)


def roundest(low: np.ndarray, high: np.ndarray, value_type: ValueType) -> np.ndarray:
    """For each range from `low` up to but without `high`, its roundest value, near its middle."""
    with np.errstate(all="ignore"):
        options = (
            _round_moments(low, high) if value_type == "datetime" else _round_numbers(low, high)
        )
        chosen = low
        for option in (own.astype(low.dtype) for own in reversed(options)):
            chosen = np.where((low <= option) & (option < high), option, chosen)
    return chosen


def _round_numbers(low: np.ndarray, high: np.ndarray) -> list[np.ndarray]:
    """The roundest first. The multiple below the middle comes before the one above it."""
    start, stop = low.astype(float), high.astype(float)
    middle, power = start / 2 + stop / 2, np.floor(np.log10(stop - start) + 1e-6) - 1
    # A division gives the double nearest to 0.3, and a product would not.
    up, down = 10 ** np.maximum(power, 0), 10 ** np.maximum(-power, 0)
    options = []
    for step in _ROUND_STEPS:
        nearest = np.ceil(middle / up * down / step - 0.5)
        options += [(nearest + beside) * step * up / down + 0.0 for beside in (0, -1, 1)]
    if low.dtype.kind == "f":
        return options
    return [np.where(own % 1 == 0, own, start) for own in options]


def _round_moments(low: np.ndarray, high: np.ndarray) -> list[np.ndarray]:
    middle = (low + (high - low) // 2).astype("datetime64[us]")
    return [
        (middle.astype(f"M8[{unit}]") + np.array(beside, f"m8[{unit}]"))
        .astype("M8[us]")
        .astype(int)
        for unit in _CALENDAR_UNITS
        for beside in (0, 1)
    ]


def cut_between(low: Any, high: Any, value_type: ValueType, *, rounded: bool) -> Number:
    """The midpoint or, if `rounded`, the shortest number near it that parts `low` from `high`."""
    a, b = plain(low), plain(high)
    if value_type == "datetime":
        return next(cut for unit in _MICROSECONDS if (cut := int(a + b) // 2 // unit * unit) >= a)
    if isinstance(a, int) and isinstance(b, int) and max(abs(a), abs(b)) > 2**50:
        cut = (a + b) // 2
        return cut if type(low)(cut) < high else a
    middle = a / 2 + b / 2
    slack = (b / 2 - a / 2) * (0.5 if rounded else 1e-9)
    short = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    nearest = (
        0.0 if abs(middle) <= slack else next(cut for cut in short if abs(cut - middle) <= slack)
    )
    stored = type(low)(nearest) if isinstance(low, np.floating) else nearest
    return whole_if_possible(nearest) if low <= stored < high else a
