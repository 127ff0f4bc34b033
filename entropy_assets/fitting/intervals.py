"""Lays out a continuous column: the gaps where it could be cut, and the methods that choose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil, isqrt, lcm
from typing import Any

import numpy as np
import pyarrow as pa

from entropy_assets.contract import Order
from entropy_assets.database import tuned
from entropy_assets.errors import OptionError
from entropy_assets.fitting.layout import Layout, Trial, pins_to
from entropy_assets.fitting.rounding import cut_between, roundest
from entropy_assets.model import ColumnSpec, FineColumn, Quantiles, Slots, refuse_repeats
from entropy_assets.spelling import Number, ValueType, dates, plain, plain_list, whole_if_possible

_MOST_STEPS_BETWEEN_SERIALS = 10
_FINEST_QUANTILE = 30_000  # thirds and four decimals are whole numbers of these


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
    parts = lcm(tuned.pools, *(share.denominator for share in _shares_asked(options)))
    return -(-tuned.ranks_surveyed // parts) * parts


def lay_out_intervals(slots: Slots, gaps: Gaps | None, options: ColumnSpec) -> Layout:
    cuts, beside = options.cuts, None
    name = cuts if isinstance(cuts, str) else "chosen quantiles"
    if isinstance(cuts, tuple):
        edges, trials = listed_cuts(slots, cuts), [Trial("listed cuts", "fixed")]
    elif gaps is None:
        edges, trials = (), [Trial(name, "optimal")]
    elif isinstance(options, FineColumn):
        steps = min(isqrt(gaps.rows), tuned.fine_steps)
        at = spread(gaps.ranks, gaps.rows, steps, tails=gaps.rows >= tuned.fine_rows_for_tails)
        beside, trials = (gaps.low[at], gaps.high[at]), [Trial("steps", "fixed")]
        edges = tuple(plain_list(_round_cuts(gaps, at, slots.type)))
    elif shares := _shares_asked(options):
        edges, trials = _quantile_cuts(slots, gaps, shares, options), [Trial(name, "fixed")]
    else:
        at, trials = _candidates(gaps, options)
        beside = gaps.low[at], gaps.high[at]
        numbers = _round_cuts(gaps, at, slots.type) if cuts == "optimal" else gaps.low[at]
        edges = tuple(plain_list(numbers))
    slots = replace(slots, edges=edges)
    pools = _pools(gaps) if gaps else None
    return Layout(slots, "continuous", options, tuple(trials), True, gaps=beside, pools=pools)


def _pools(gaps: Gaps) -> tuple[np.ndarray, np.ndarray]:
    """Each value, if there are few; else steps of equal frequency, with heavy values apart."""
    at = np.arange(len(gaps.ranks))
    if len(at) >= tuned.pools:
        steps = np.searchsorted(gaps.ranks * tuned.pools, np.arange(1, tuned.pools) * gaps.rows)
        heavy = np.flatnonzero(_sizes(gaps) * tuned.pools >= gaps.rows)
        chosen = np.unique(np.concatenate([steps, heavy - 1]))
        at = chosen[(chosen >= 0) & (chosen < len(at))]
    return gaps.low[at], np.diff(gaps.ranks[at], prepend=0, append=gaps.rows)


def _sizes(gaps: Gaps) -> np.ndarray:
    return np.diff(gaps.ranks, prepend=0, append=gaps.rows)


def _shares_asked(options: ColumnSpec) -> list[Fraction]:
    """Of the rows below each cut, where the option `cuts` fixes them."""
    if isinstance(options.cuts, Quantiles):
        steps = {round(share * _FINEST_QUANTILE) for share in options.cuts.quantiles}
        return [Fraction(step, _FINEST_QUANTILE) for step in sorted(steps)]
    if options.cuts == "quantile":
        return _even_shares(_quantile_count(options)) or [Fraction(1)]
    return _even_shares(2) if options.cuts == "median" else []


def _even_shares(groups: int) -> list[Fraction]:
    return [Fraction(step, groups) for step in range(1, groups)]


def _blind_share(options: ColumnSpec) -> float:
    """The least share of a group that is drawn without the labels."""
    return tuned.small_blind_share if options.min_group_share == "auto" else options.min_group_share


def _quantile_cuts(
    slots: Slots, gaps: Gaps, shares: Sequence[Fraction], options: ColumnSpec
) -> tuple[Number, ...]:
    if options.min_group_events:
        raise OptionError(
            f"Column {slots.column!r} is cut at quantiles, which cannot meet min_group_events. "
            "Use cuts=chimerge, or give the column min_group_events=0."
        )
    least = _blind_share(options) if options.cuts == "quantile" else 0
    return tuple(
        cut_between(gaps.low[at], gaps.high[at], slots.type, rounded=False)
        if inside
        else plain(gaps.low[at])
        for at, inside in quantile_gaps(gaps, shares, least).items()
    )


def _round_cuts(gaps: Gaps, at: np.ndarray, value_type: ValueType) -> np.ndarray:
    """Each candidate moves to the roundest number up to half way to the next, on either side."""
    ranks = np.r_[0, gaps.ranks[at], gaps.rows]
    halves = (ranks[:-1] + ranks[1:]) / 2
    first = np.searchsorted(gaps.ranks, halves[:-1], "right")
    last = np.searchsorted(gaps.ranks, halves[1:], "left") - 1
    # One beside a value that fills a step stays there, to part that value from the rest.
    is_heavy = _sizes(gaps) * tuned.candidate_steps >= gaps.rows
    stays = is_heavy[at] | is_heavy[at + 1]
    first, last = np.where(stays, at, first), np.where(stays, at, last)
    return roundest(gaps.low[first], gaps.high[last], value_type)


def _candidates(gaps: Gaps, options: ColumnSpec) -> tuple[np.ndarray, list[Trial]]:
    """The gaps to count between, and the methods that choose among them."""
    cuts, share = str(options.cuts), _blind_share(options)
    if cuts in ("tree", "mdlp"):
        return np.arange(len(gaps.ranks)), [Trial(cuts, "tree" if cuts == "tree" else "mdlp")]
    if cuts == "chimerge":
        start = quantile_gaps(gaps, _even_shares(tuned.chimerge_start), share)
        return np.array(list(start), int), [Trial(cuts, "merge")]
    at, optimal = spread(gaps.ranks, gaps.rows, tuned.candidate_steps), Trial("optimal", "optimal")
    if cuts == "optimal":
        return at, [optimal]
    counts = [
        n for n in (2, *tuned.search_quantiles) if n <= (options.max_groups or tuned.max_groups)
    ]
    starts = {
        n: list(quantile_gaps(gaps, _even_shares(n), share))
        for n in (*counts, tuned.chimerge_start)
    }
    at = np.union1d(at, [gap for own in starts.values() for gap in own]).astype(int)
    pins = {n: pins_to(np.searchsorted(own, [*at, len(gaps.ranks)])) for n, own in starts.items()}
    return at, [
        optimal,
        *(Trial("median" if n == 2 else f"quantile {n}", "fixed", pins[n]) for n in counts),
        Trial("chimerge", "merge", pins[tuned.chimerge_start]),
        Trial("mdlp", "mdlp"),
    ]


def listed_cuts(slots: Slots, cuts: tuple[Number | str, ...]) -> tuple[Number, ...]:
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
    room = int(1 / share + 1e-9) if (share := _blind_share(options)) else None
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


def quantile_gaps(gaps: Gaps, shares: Sequence[Fraction], least_share: float) -> dict[int, bool]:
    """The gap after each quantile, and whether the quantile is inside it, not on its low value.

    A tied value that holds several quantiles, or leaves no room above, also has the gap before it.
    """
    fewest = max(least_share * gaps.rows - 1e-9, 1)
    ranks = np.append(gaps.ranks, gaps.rows)
    after = np.searchsorted(ranks, [ceil(share * gaps.rows) for share in shares]).tolist()
    chosen: dict[int, bool] = {}
    below = 0
    for share, index in zip(shares, after, strict=True):
        is_tied = after.count(index) > 1 or gaps.rows - ranks[index] < fewest
        for gap in (index - 1, index) if is_tied and index and share < 1 else (index,):
            rank = int(ranks[gap])
            if min(rank - below, gaps.rows - rank) >= fewest:
                chosen[gap], below = rank == share * gaps.rows, rank
    return chosen
