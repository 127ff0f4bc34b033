"""What an engine's survey says of a column: its levels, or the gaps where it could be cut."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.contract import Frequencies, Order, Survey
from entropy_assets.model.slots import UNSEEN, Slots
from entropy_assets.spelling.levels import ValueType, spelled, unified

_MOST_STEPS_BETWEEN_SERIALS = 10


@dataclass(frozen=True)
class LevelCounts:
    """Levels in their natural order, with their rows. `unlisted` counts the rarest."""

    type: ValueType
    levels: pa.Array
    counts: np.ndarray
    ordered: bool
    unlisted: Frequencies

    @property
    def frequencies(self) -> Frequencies:
        return np.hstack([self.unlisted, np.unique(self.counts, return_counts=True)])

    @property
    def distinct(self) -> int:
        return len(self.counts) + int(self.unlisted[1].sum())

    @property
    def rows(self) -> int:
        return int(self.counts.sum() + self.unlisted[0] @ self.unlisted[1])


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


def level_counts(survey: Survey, slots: Slots, *, is_target: bool = False) -> LevelCounts:
    """Without blanks, markers and special codes, with one spelling of each level, and in order."""
    values, counts, unlisted = survey.values, survey.counts, survey.frequencies
    if order := survey.order:
        values, counts, unlisted = (
            pa.array(order.values),
            order.through - order.below,
            unlisted[:, :0],
        )
    # A typed table has nulls of its own, so only the user's markers count there.
    slots = replace(slots, type=survey.type, missing_values=slots.missing_values or survey.markers)
    names = spelled(values, survey.type)
    may_be_named = slots.special or slots.missing_values
    is_level = (
        pa.array(slots.of_values(values, survey.type) == UNSEEN)
        if may_be_named
        else names.is_valid()
    )
    found = names.filter(is_level)
    names, counts = unified(
        found, counts[np.asarray(is_level)], short_codes_have_case=not is_target
    )

    value_type = survey.type if len(names) or unlisted.size else "empty"
    if survey.is_ordered:
        rising = pc.sort_indices(pc.index_in(names, found))
    else:
        key = names.cast(pa.float64()) if value_type == "number" else pc.utf8_lower(names)
        by = [("key", "ascending"), ("name", "ascending")]
        rising = pc.sort_indices(pa.table({"key": key, "name": names}), by)
    first = set(pc.utf8_lower(names[:3]).to_pylist())
    if value_type == "text" and first and first <= {"true", "false"}:
        value_type, names = "boolean", pc.utf8_lower(names)
    return LevelCounts(value_type, names.take(rising), counts[rising], survey.is_ordered, unlisted)
