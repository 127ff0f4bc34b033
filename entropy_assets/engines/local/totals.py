"""Adds a scorecard's points up with arrays: what `export/totals.py` does in SQL."""

from collections.abc import Iterable, Mapping, Sequence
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
    log_odds = sums * totals.slope + totals.intercept
    if totals.is_binary:
        score = sums[0] if totals.ticks_in_a_point == 1 else sums[0] / totals.ticks_in_a_point
        found = {totals.probabilities[0]: scipy.special.expit(log_odds[0]), SCORE: score}
    else:
        found = dict(zip(totals.probabilities, scipy.special.softmax(log_odds, 0), strict=True))
    from_the_last = pa.array(reversed(columns), TEXT)
    return found | {
        name: from_the_last.take(pa.array(cost % len(columns), mask=cost == 0))
        for name, cost in zip(totals.reasons, dearest, strict=True)
    }
