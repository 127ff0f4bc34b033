"""Lays out a continuous column: the gaps where it could be cut, and the methods that choose."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from entropy_assets.contract import Order
from entropy_assets.database import tuned
from entropy_assets.errors import OptionError
from entropy_assets.fitting.layout import Layout, Trial, pins_to
from entropy_assets.model import ColumnSpec, Slots, refuse_repeats
from entropy_assets.spelling import Number, ValueType, dates, plain, plain_list, whole_if_possible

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


def resolution(options: ColumnSpec) -> int:
    if options.cuts in ("tree", "mdlp"):
        return tuned.ranks_for_trees
    groups = _quantile_count(options) if options.cuts == "quantile" else 1
    return -(-tuned.ranks_surveyed // groups) * groups


def lay_out_intervals(slots: Slots, gaps: Gaps | None, options: ColumnSpec) -> Layout:
    cuts, beside = options.cuts, None
    if isinstance(cuts, tuple):
        edges, trials = _listed_cuts(slots, cuts), [Trial("listed cuts", "fixed")]
    elif gaps is None:
        edges, trials = (), [Trial(cuts, "optimal")]
    elif cuts in ("median", "quantile"):
        edges, trials = _quantile_cuts(slots, gaps, options), [Trial(cuts, "fixed")]
    else:
        at, trials = _candidates(gaps, options)
        edges, beside = tuple(plain_list(gaps.low[at])), (gaps.low[at], gaps.high[at])
    slots = replace(slots, edges=edges)
    return Layout(slots, "continuous", options, tuple(trials), ordered=True, gaps=beside)


def _quantile_cuts(slots: Slots, gaps: Gaps, options: ColumnSpec) -> tuple[Number, ...]:
    groups, share = (
        (2, 0) if options.cuts == "median" else (_quantile_count(options), options.min_group_share)
    )
    return tuple(
        cut_between(gaps.low[at], gaps.high[at], slots.type, rounded=False)
        if inside
        else plain(gaps.low[at])
        for at, inside in quantile_gaps(gaps, groups, share).items()
    )


def _candidates(gaps: Gaps, options: ColumnSpec) -> tuple[np.ndarray, list[Trial]]:
    """The gaps to count between, and the methods that choose among them."""
    cuts, share = options.cuts, options.min_group_share
    if cuts in ("tree", "mdlp"):
        return np.arange(len(gaps.ranks)), [Trial(cuts, cuts)]
    if cuts == "chimerge":
        return np.array(list(quantile_gaps(gaps, tuned.chimerge_start, share)), int), [
            Trial(cuts, "merge")
        ]
    at, optimal = spread(gaps.ranks, gaps.rows, tuned.candidate_steps), Trial("optimal", "optimal")
    if cuts == "optimal":
        return at, [optimal]
    counts = [
        n for n in (2, *tuned.search_quantiles) if n <= (options.max_groups or tuned.max_groups)
    ]
    starts = {n: list(quantile_gaps(gaps, n, share)) for n in (*counts, tuned.chimerge_start)}
    at = np.union1d(at, [gap for own in starts.values() for gap in own]).astype(int)
    pins = {n: pins_to(np.searchsorted(own, [*at, len(gaps.ranks)])) for n, own in starts.items()}
    return at, [
        optimal,
        *(Trial("median" if n == 2 else f"quantile {n}", "fixed", pins[n]) for n in counts),
        Trial("chimerge", "merge", pins[tuned.chimerge_start]),
        Trial("mdlp", "mdlp"),
    ]


def _listed_cuts(slots: Slots, cuts: tuple[Number | str, ...]) -> tuple[Number, ...]:
    is_dates = slots.type == "datetime"
    edges: list[Any] = (
        dates.named(pa.array(map(str, cuts), pa.string()))
        if is_dates
        else [dates.number_or_clock(own) if ":" in str(own) else own for own in cuts]  # type: ignore[arg-type]
    )
    if not all(isinstance(edge, int | float) for edge in edges):
        wanted = "dates, such as 2026-03-31" if is_dates else "numbers"
        raise OptionError(
            f"The cuts {list(cuts)} do not suit column {slots.column!r}. They must be {wanted}."
        )
    refuse_repeats(slots.column, "cut", edges)
    return tuple(sorted(whole_if_possible(edge) for edge in edges))


def _quantile_count(options: ColumnSpec) -> int:
    room = int(1 / options.min_group_share + 1e-9) if options.min_group_share else None
    return min(filter(None, (options.max_groups or tuned.quantiles, room)))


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
    """The indices of about `steps` evenly filled gaps, with more in tails and by heavy values."""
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
