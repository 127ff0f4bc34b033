"""What the output `imputed` fills in: the typical value of the group most like the missing rows."""

from bisect import bisect_right
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from entropy_assets.fitting.assemble import Assembled
from entropy_assets.fitting.candidates import plain
from entropy_assets.fitting.layout import Layout
from entropy_assets.model.groups import ColumnMap
from entropy_assets.model.labels import whole_if_possible
from entropy_assets.model.slots import Number

# Given ranks from 0 for some columns, the counted values at those ranks, with infinities as the finite ends.
RankedValues = Callable[[Mapping[str, np.ndarray]], Mapping[str, np.ndarray]]


def with_fills(
    assembled: list[list[Assembled]], layouts: list[Layout], values_at: RankedValues
) -> list[list[ColumnMap]]:
    """Where the fit met no missing value, the typical value is the whole column's. No class is read here."""
    ranks = {
        layout.slots.column: np.array(
            [(0, layout.sizes.sum() - 1), *(_middle(layout, *each) for each in variants)]
        )
        for layout, variants in zip(layouts, assembled, strict=True)
        if layout.slots.edges is not None and layout.sizes.any()
    }
    found = values_at(ranks)
    filled = []
    for layout, variants in zip(layouts, assembled, strict=True):
        updates: list[dict[str, Any]]
        if layout.slots.edges is None:
            updates = [
                {"fill": None if layout.axes else _commonest(layout, *each)} for each in variants
            ]
        else:
            limits, *middles = found.get(
                layout.slots.column, np.zeros((1 + len(variants), 2), np.int64)
            )
            ends = {"limits": tuple(map(plain, limits))}
            updates = [
                {"fill": _mean(plain(a), plain(b), layout.slots.type), **ends} for a, b in middles
            ]
        filled.append(
            [
                column.model_copy(update=own)
                for (column, _), own in zip(variants, updates, strict=True)
            ]
        )
    return filled


def _commonest(layout: Layout, column: ColumnMap, nearest: int | None) -> str | None:
    rows = dict(zip(layout.slots.levels.to_pylist(), layout.sizes.tolist(), strict=True))
    alike = next((group.levels for group in column.groups if group.group == nearest), None)
    return max(alike or rows, key=rows.__getitem__, default="(missing)" if layout.others else None)


def _middle(layout: Layout, column: ColumnMap, nearest: int | None) -> tuple[int, int]:
    """The ranks of the median of the nearest group."""
    reach = np.append(0, np.cumsum(layout.sizes))
    bounds = [
        0,
        *(int(reach[bisect_right(layout.slots.edges or (), cut)]) for cut in column.cuts or ()),
        int(reach[-1]),
    ]
    start, stop = bounds[nearest - 1 : nearest + 1] if nearest else (0, bounds[-1])
    return (start + stop - 1) // 2, (start + stop) // 2


def _mean(low: Number, high: Number, value_type: str) -> Number:
    return (
        int(low + high) // 2 if value_type == "datetime" else whole_if_possible(low / 2 + high / 2)
    )
