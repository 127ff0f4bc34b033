"""Lays out a continuous target: bands of equal frequency, and how far a value may lie out."""

import math
from itertools import pairwise

import numpy as np

from entropy_assets.contract import Order, Question
from entropy_assets.database import tuned
from entropy_assets.errors import DataError
from entropy_assets.fitting.intervals import Gaps, gaps_of, marked_ranks
from entropy_assets.fitting.rounding import roundest
from entropy_assets.model import Continuous, Slots
from entropy_assets.spelling import plain, plain_list


def question_about_amounts(target: Slots) -> Question:
    def ranks(rows: int) -> np.ndarray:
        outermost = np.arange(min(rows, tuned.most_huge_rows))
        marked = marked_ranks(tuned.ranks_surveyed, rows)
        return np.unique(np.r_[outermost, marked, rows // 2, rows - 1 - outermost])

    return Question(target, "continuous", ranks, room=tuned.ranks_surveyed)


def lay_out_bands(name: str, order: Order, bands: int) -> Continuous:
    sizes = order.through - order.below
    if infinite := int(sizes[np.isinf(order.values)].sum()):
        raise DataError(
            f"The target {name!r} is infinite in {infinite:,} of its rows, so it has no mean. "
            "Mend those rows, or leave their target empty."
        )
    gaps = gaps_of(order, tuned.ranks_surveyed)
    if len(order.values) < 2 or gaps is None:
        raise DataError(
            f"The target {name!r} has only one value, {plain(order.values[0])!r}. "
            "It needs two or more: check the rows chosen."
        )
    median, reach = _reach(order)
    if not math.isfinite(2 * reach):
        raise DataError(f"The target {name!r} is too large to add up. Give it in a larger unit.")
    values = order.values.astype(float)
    ordinary = np.flatnonzero((median - reach <= values) & (values <= median + reach))
    first, last = ordinary[0], ordinary[-1]
    return Continuous(
        cuts=tuple(plain_list(_cuts(gaps, bands))),
        median=median,
        reach=reach,
        least=float(values[first]),
        greatest=float(values[last]),
        huge_rows=int(order.below[first] + order.rows - order.through[last]),
    )


def _reach(order: Order) -> tuple[float, float]:
    """The median, and a multiple of its distance from the values just inside a few outermost."""
    middle = np.searchsorted(order.through, order.rows // 2, "right")
    # Rows at the median are not counted, or all the amounts among many zeros would be the few.
    others = order.rows - int(order.through[middle] - order.below[middle])
    few = min(math.isqrt(others), tuned.most_huge_rows)
    low, high = map(float, order.at(np.array([few - 1, order.rows - few])))
    median = float(order.values[middle])
    return median, tuned.huge_distance * max(median - low, high - median)


def _cuts(gaps: Gaps, bands: int) -> np.ndarray:
    """Heavy ties are set apart, and the stretches between them share the bands that are left."""
    bounds = _bounds_of_ties(gaps, bands)
    cuts = [_roundest_between(gaps, rank, rank) for rank in bounds[1:-1]]
    play = tuned.band_rounding_share * gaps.rows
    stretches = list(pairwise(bounds))
    for (start, stop), parts in zip(stretches, _parts(gaps, stretches, bands), strict=True):
        inside = gaps.ranks[(start < gaps.ranks) & (gaps.ranks < stop)]
        for wanted in np.linspace(start, stop, parts + 1)[1:-1]:
            distances = np.abs(inside - wanted)
            near = inside[distances <= max(play, distances.min())]
            cuts.append(_roundest_between(gaps, near[0], near[-1]))
    return np.unique(cuts)


def _bounds_of_ties(gaps: Gaps, bands: int) -> list[int]:
    """The ranks at the two ends, and on each side of the heaviest values that there is room for."""
    ranks = np.r_[0, gaps.ranks, gaps.rows]
    sizes = np.diff(ranks)
    heavy = np.flatnonzero(sizes >= max(tuned.heavy_tie_share * gaps.rows / bands, 2))
    bounds, fewest = {0, gaps.rows}, tuned.least_band_share * gaps.rows
    for at in heavy[np.argsort(-sizes[heavy], kind="stable")]:
        sides = ranks[at : at + 2].tolist()
        new = {side for side in sides if all(abs(side - own) >= fewest for own in bounds)}
        if len(bounds | new) <= bands + 1:
            bounds |= new
    return sorted(bounds)


def _parts(gaps: Gaps, stretches: list[tuple[int, int]], bands: int) -> np.ndarray:
    """How many bands each stretch gets. The next always goes where they are widest."""
    starts, stops = np.array(stretches).T
    sizes, parts = stops - starts, np.ones(len(stretches), int)
    values = np.searchsorted(gaps.ranks, stops) - np.searchsorted(gaps.ranks, starts, "right") + 1
    most = np.minimum(values, sizes // (tuned.least_band_share * gaps.rows))
    while parts.sum() < bands and (parts < most).any():
        parts[np.argmax(np.where(parts < most, sizes / parts, 0))] += 1
    return parts


def _roundest_between(gaps: Gaps, first_rank: int, last_rank: int) -> np.number:
    first, last = np.searchsorted(gaps.ranks, [first_rank, last_rank])
    return roundest(gaps.low[[first]], gaps.high[[last]], "number")[0]
