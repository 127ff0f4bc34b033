"""Chooses among a column's gaps without looking at the target, and words each as a cut point."""

from typing import Any

import numpy as np

from entropy_assets.database.templates import tuned
from entropy_assets.fitting.summaries import Gaps
from entropy_assets.spelling.levels import ValueType
from entropy_assets.spelling.numbers import Number, plain, whole_if_possible

_MICROSECONDS = (86_400_000_000, 3_600_000_000, 60_000_000, 1_000_000, 1_000, 1)


def spread(ranks: np.ndarray, rows: int, steps: int, *, tails: bool = True) -> np.ndarray:
    """The indices of about `steps` evenly filled gaps, and more in the tails and by heavy values."""
    if len(ranks) <= steps:
        return np.arange(len(ranks))
    sizes = np.diff(ranks, prepend=0, append=rows)
    # A value that fills many steps counts as one, so that the other steps go to the rest.
    fair = sizes
    for _ in range(8):
        fair = np.minimum(sizes, -(-int(fair.sum()) // steps))
    reach = np.cumsum(fair)
    heavy = np.flatnonzero(2 * rows <= steps * sizes)
    ends = np.array(tuned.tail_shares if tails else ()) * rows
    chosen = np.concatenate(
        [
            np.searchsorted(reach * steps, np.arange(1, steps) * reach[-1]),
            heavy - 1,
            np.searchsorted(ranks, ends),
            np.searchsorted(ranks, rows - ends, "right") - 1,
        ]
    )
    return np.unique(chosen.clip(0, len(ranks) - 1))


def quantile_gaps(gaps: Gaps, groups: int, least_rows: float) -> dict[int, bool]:
    """The gap after each quantile, and whether the quantile is inside it, not on its low value."""
    chosen: dict[int, bool] = {}
    below = 0
    for step in range(1, groups):
        index = int(np.searchsorted(gaps.ranks * groups, step * gaps.rows))
        if index == len(gaps.ranks):
            break
        rank = int(gaps.ranks[index])
        if min(rank - below, gaps.rows - rank) >= max(least_rows - 1e-9, 1):
            chosen[index], below = rank * groups == step * gaps.rows, rank
    return chosen


def cut_between(low: Any, high: Any, value_type: ValueType, *, rounded: bool) -> Number:
    """The midpoint or, if `rounded`, the shortest number near it. Either parts `low` from `high`."""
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
