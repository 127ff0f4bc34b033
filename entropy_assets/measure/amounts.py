"""The range of a continuous target in some rows, beyond which a value counts as huge."""

import math

import numpy as np

from entropy_assets.contract import Order, Question
from entropy_assets.database import tuned
from entropy_assets.errors import DataError
from entropy_assets.model import Continuous, Slots
from entropy_assets.progress import log


def ranks_of_range(rows: int) -> np.ndarray:
    outermost = np.arange(min(rows, tuned.most_huge_rows + 1))
    return np.r_[outermost, rows // 2, rows - 1 - outermost]


def question_about_range(target: Slots) -> Question:
    return Question(target, "continuous", ranks_of_range, is_target=True)


def range_of(name: str, order: Order) -> Continuous:
    """`order` holds the `ranks_of_range` of the target `name`. The result has no cuts yet."""
    if infinite := int((order.through - order.below)[np.isinf(order.values)].sum()):
        raise DataError(
            f"The target {name!r} is infinite in {infinite:,} of its rows, so it has no mean. "
            "Mend those rows, or leave their target empty."
        )
    median, reach = _reach(order)
    if not math.isfinite(2 * reach):
        raise DataError(f"The target {name!r} is too large to add up. Give it in a larger unit.")
    values = order.values.astype(float)
    first, last = np.flatnonzero((median - reach <= values) & (values <= median + reach))[[0, -1]]
    found = Continuous(
        cuts=(),
        median=median,
        reach=reach,
        least=float(values[first]),
        greatest=float(values[last]),
        huge_rows=int(order.below[first] + order.rows - order.through[last]),
    )
    if found.huge_rows:
        log.warning("%s", found.on_huge_values)
    return found


def _reach(order: Order) -> tuple[float, float]:
    """The median, and a multiple of its distance from the values just inside a few outermost."""
    middle = np.searchsorted(order.through, order.rows // 2, "right")
    # Rows at the median are not counted, or all the amounts among many zeros would be the few.
    others = order.rows - int(order.through[middle] - order.below[middle])
    usual = max(tuned.few_huge_rows, int(tuned.most_huge_share * others))
    few = min(usual, max(math.isqrt(others) - 1, 0), tuned.most_huge_rows)
    low, high = map(float, order.at(np.array([few, order.rows - 1 - few])))
    median = float(order.values[middle])
    return median, tuned.huge_distance * max(median - low, high - median)
