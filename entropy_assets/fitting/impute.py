"""What `imputed` fills in: the typical value of the group most like the missing rows.

Where the fit met no missing value, or that group no other, it is the whole column's.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from entropy_assets.contract import Order, Question, Sample
from entropy_assets.fitting.assemble import Assembled
from entropy_assets.model import ColumnMap
from entropy_assets.spelling import plain_list, whole_if_possible


def with_fills(sample: Sample, features: list[Assembled]) -> list[Assembled]:
    cut = [feature for feature in features if feature.counted.layout.slots.edges is not None]
    questions = [Question(each.counted.layout.slots, "continuous", _medians(each)) for each in cut]
    surveys = dict(zip((each.name for each in cut), sample.survey(questions), strict=True))

    def filled(feature: Assembled) -> list[ColumnMap]:
        survey = surveys.get(feature.name)
        fills = _amounts(feature, survey.order) if survey else _levels(feature)
        return [
            own.model_copy(update=fill) for own, fill in zip(feature.variants, fills, strict=True)
        ]

    return [replace(feature, variants=filled(feature)) for feature in features]


def _levels(feature: Assembled) -> Iterator[dict[str, Any]]:
    layout = feature.counted.layout
    rows = dict(zip(layout.slots.levels.to_pylist(), feature.counted.sizes.tolist(), strict=False))
    for column, nearest in zip(feature.variants, feature.nearest, strict=True):
        home = next((group.levels for group in column.groups if group.group == nearest), ())
        alike = [level for level in home if rows[level]]
        none_listed = "(missing)" if layout.others else None
        yield {"fill": max(alike or rows, key=rows.__getitem__, default=none_listed)}


def _amounts(feature: Assembled, order: Order | None) -> list[dict[str, Any]]:
    """An infinity counts as the finite end beside it."""
    if order is None or not len(finite := order.values[np.isfinite(order.values)]):
        return [{"fill": 0, "limits": (0, 0)}] * len(feature.variants)
    limits = tuple(plain_list(finite[[0, -1]]))
    middles = map(plain_list, order.at(_medians(feature)(order.rows)).clip(finite[0], finite[-1]))
    if feature.counted.layout.slots.type == "datetime":
        return [{"fill": int(low + high) // 2, "limits": limits} for low, high in middles]
    return [{"fill": whole_if_possible(a / 2 + b / 2), "limits": limits} for a, b in middles]


def _medians(feature: Assembled) -> Callable[[int], np.ndarray]:
    """For each variant, the two ranks in the middle of its nearest group."""
    reach = np.append(0, np.cumsum(feature.counted.sizes))
    edges, ranks = feature.counted.layout.slots.edges or (), []
    for column, nearest in zip(feature.variants, feature.nearest, strict=True):
        bounds = [0, *(reach[bisect_right(edges, cut)] for cut in column.cuts or ()), reach[-1]]
        start, stop = bounds[nearest - 1 : nearest + 1] if nearest else (0, 0)
        if start == stop:
            start, stop = 0, reach[-1]
        ranks.append(((start + stop - 1) // 2, (start + stop) // 2))
    return lambda rows: np.array(ranks)
