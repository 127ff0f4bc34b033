"""The gaps where a column could be cut: found and chosen without the target, then worded."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from entropy_assets.contract import Order
from entropy_assets.database.templates import tuned
from entropy_assets.spelling import Number, ValueType, plain, whole_if_possible

_MOST_STEPS_BETWEEN_SERIALS = 10
_MICROSECONDS = (86_400_000_000, 3_600_000_000, 60_000_000, 1_000_000, 1_000, 1)


@dataclass(frozen=True)
class Gaps:
    """Places to cut: `ranks` of a column's `rows` are at most `low`, and the next is `high`."""

    rows: int
    is_serial: bool  # whole numbers, each once, and nearly consecutive
    low: np.ndarray
    high: np.ndarray
    ranks: np.ndarray


def marked_ranks(resolution: int, rows: int) -> np.ndarray:
    """Evenly spaced ranks, from 0."""
    return (np.arange(1, resolution) * rows - 1) // resolution


def gaps_of(order: Order, resolution: int) -> Gaps | None:
    """Every gap if there are at most `resolution` values; else those beside `marked_ranks`."""
    at = np.flatnonzero(np.isfinite(order.values))
    if not len(at):
        return None
    finite = order.values[at]
    span = float(finite[-1]) - float(finite[0])
    is_serial = (
        order.rows - 1 <= span <= _MOST_STEPS_BETWEEN_SERIALS * order.rows
        and (order.through - order.below == 1).all()
        and not (finite % 1).any()
    )
    if not order.is_complete or len(at) > resolution:
        marked = np.searchsorted(order.through, marked_ranks(resolution, order.rows), "right")
        at = marked.clip(at[0], at[-1])  # an infinity counts as the finite end beside it
        at = at[np.diff(at, prepend=-1) > 0]
    # The gap below each value, then the gap above it.
    sides = (
        (order.below, order.through),
        (order.previous, order.values),
        (order.values, order.next),
    )
    ranks, low, high = (np.column_stack([under[at], over[at]]).ravel() for under, over in sides)
    is_new = (np.diff(ranks, prepend=0) > 0) & (ranks < order.rows)
    real = is_new & np.isfinite(low) & np.isfinite(high)
    return Gaps(order.rows, bool(is_serial), low[real], high[real], ranks[real])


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


def quantile_gaps(gaps: Gaps, groups: int, least_share: float) -> dict[int, bool]:
    """The gap after each quantile, and whether the quantile is inside it, not on its low value."""
    chosen: dict[int, bool] = {}
    below = 0
    for step in range(1, groups):
        index = int(np.searchsorted(gaps.ranks * groups, step * gaps.rows))
        if index == len(gaps.ranks):
            break
        rank = int(gaps.ranks[index])
        if min(rank - below, gaps.rows - rank) >= max(least_share * gaps.rows - 1e-9, 1):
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
