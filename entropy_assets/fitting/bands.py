"""Cuts a continuous target into bands of equal frequency."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from entropy_assets.contract import Order, Question
from entropy_assets.database import tuned
from entropy_assets.errors import DataError
from entropy_assets.fitting.intervals import Gaps, gaps_of, marked_ranks
from entropy_assets.fitting.rounding import roundest
from entropy_assets.measure import question_about_range, range_of, ranks_of_range
from entropy_assets.model import Continuous, Slots
from entropy_assets.spelling import plain, plain_list


def question_about_amounts(target: Slots) -> Question:
    def ranks(rows: int) -> np.ndarray:
        return np.r_[marked_ranks(tuned.ranks_surveyed, rows), ranks_of_range(rows)]

    return replace(question_about_range(target), ranks=ranks, room=tuned.ranks_surveyed)


def lay_out_bands(name: str, order: Order, bands: int) -> Continuous:
    ranged = range_of(name, order)
    gaps = gaps_of(order, tuned.ranks_surveyed)
    if len(order.values) < 2 or gaps is None:
        raise DataError(
            f"The target {name!r} has only one value, {plain(order.values[0])!r}. "
            "It needs two or more: check the rows chosen."
        )
    return ranged.model_copy(update={"cuts": tuple(plain_list(_cuts(gaps, bands)))})


def _cuts(gaps: Gaps, bands: int) -> np.ndarray:
    """Heavy ties are set apart, and the stretches between them share the bands that are left."""
    bounds = _bounds_of_ties(gaps, bands)
    cuts = [_roundest_between(gaps, rank, rank) for rank in bounds[1:-1]]
    stretches = list(pairwise(bounds))
    for (start, stop), parts in zip(stretches, _parts(gaps, stretches, bands), strict=True):
        inside = gaps.ranks[(start < gaps.ranks) & (gaps.ranks < stop)]
        play = tuned.band_rounding_share * (stop - start) / parts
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
    bounds = {0, gaps.rows}
    fewest = max(tuned.least_stretch_share * (gaps.rows - sizes[heavy].sum()), 1)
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
    fewest = min(tuned.small_share * gaps.rows, tuned.rows_in_small_band)
    most = np.minimum(values, sizes // fewest)
    while parts.sum() < bands and (parts < most).any():
        parts[np.argmax(np.where(parts < most, sizes / parts, 0))] += 1
    return parts


def _roundest_between(gaps: Gaps, first_rank: int, last_rank: int) -> np.number:
    first, last = np.searchsorted(gaps.ranks, [first_rank, last_rank])
    return roundest(gaps.low[[first]], gaps.high[[last]], "number")[0]
