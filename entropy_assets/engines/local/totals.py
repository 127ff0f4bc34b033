"""Adds a scorecard's points up, as arrays or for one row: what `export/totals.py` does in SQL."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, repeat
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
import scipy

from entropy_assets.contract import COST, SCORE, Totals
from entropy_assets.spelling import TEXT


def added_up(
    totals: Totals, columns: Sequence[str], parts: Iterable[Mapping[str, Any]], rows: int
) -> dict[str, Any]:
    """`parts` are what each column's lookup gave."""
    sums = np.repeat(np.array([*totals.bases.values()])[:, None], rows, axis=1)
    dearest: list[Any] = [0] * len(totals.reasons)
    for part in parts:
        for own, name in zip(sums, totals.bases, strict=True):
            own += part[name]
        cost = part.get(COST)
        for at, held in enumerate(dearest):
            dearest[at], cost = np.maximum(held, cost), np.minimum(held, cost)
    found = _predicted(totals, sums)
    from_the_last = pa.array(reversed(columns), TEXT)
    return found | {
        name: from_the_last.take(pa.array(cost % len(columns), mask=cost == 0))
        for name, cost in zip(totals.reasons, dearest, strict=True)
    }


def added_up_once(
    totals: Totals, columns: Sequence[str], parts: Sequence[Mapping[str, int]]
) -> dict[str, Any]:
    """The same for one row, in Python's own types."""
    sums = [sum(map(itemgetter(name), parts), base) for name, base in totals.bases.items()]
    found = _predicted(totals, sums)
    for name in totals.probabilities:
        found[name] = float(found[name])
    if totals.reasons:
        costs = sorted(map(itemgetter(COST), parts), reverse=True)
        for name, cost in zip(totals.reasons, chain(costs, repeat(0)), strict=False):
            found[name] = columns[-1 - cost % len(columns)] if cost else None
    return found


def _predicted(totals: Totals, sums: Any) -> dict[str, Any]:
    """`sums` has the ticks of each outcome: an array of them, or one row's."""
    if not totals.is_binary:
        log_odds = np.multiply(sums, totals.slope) + totals.intercept
        return dict(zip(totals.probabilities, scipy.special.softmax(log_odds, 0), strict=True))
    ticks, each = sums[0], totals.ticks_in_a_point
    return {
        totals.probabilities[0]: scipy.special.expit(ticks * totals.slope + totals.intercept),
        SCORE: ticks if each == 1 else ticks / each,
    }
