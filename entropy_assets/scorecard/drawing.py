"""Brings rows to this machine as small whole numbers: all of them, or a bounded sample."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from entropy_assets.contract import Sample, View
from entropy_assets.database import tuned
from entropy_assets.model import Lookup

_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Observed:
    """By row. One that was drawn by chance has the `mass` and `rows` of all that it stands for."""

    cells: list[np.ndarray]  # in each grid that was asked for
    fold: np.ndarray
    code: np.ndarray  # of its class
    mass: np.ndarray
    rows: np.ndarray
    times: np.ndarray  # its own frequency

    def thinned(self, most: int) -> Observed:
        """About so many rows, in an order of their own, so that the table's order has no part."""
        marks = self.mass.astype(np.float32).view(np.uint32).astype(np.uint64)
        for own in (*self.cells, self.fold, self.code):
            marks = marks * _ODD + own.astype(np.uint64)
        order = np.argsort((marks ^ (marks >> np.uint64(32))) * _ODD)
        chances = np.ones(len(order))
        if len(order) > most:
            by_class = _chances(np.bincount(self.code, self.times), most)
            chances = (by_class[self.code] * self.times)[order].clip(max=1)
        is_kept = np.diff(np.floor(np.cumsum(chances)), prepend=0) > 0
        at, chances = order[is_kept | (chances == 1)], chances[is_kept | (chances == 1)]
        return Observed(
            [own[at] for own in self.cells],
            self.fold[at],
            self.code[at],
            self.mass[at] / chances,
            self.rows[at] / chances,
            self.times[at],
        )


def grid_of(lookup: Lookup) -> tuple[list[View], np.ndarray]:
    """What to draw of a feature, and the index of the group by [fold, cell] of that."""
    if lookup.axes[1:]:
        return [View(slots) for slots in lookup.axes], lookup.groups
    groups, remap = np.unique(lookup.groups, axis=1, return_inverse=True)
    return [View(lookup.axes[0], remap.ravel())], groups


def room_for(columns: int) -> int:
    """The most rows to hold of a table of so many columns."""
    rows = tuned.most_cells_drawn // max(columns, 1)
    return min(max(rows, tuned.least_rows_drawn), tuned.most_rows_drawn)


def observe(
    sample: Sample, classes: int, grids: Sequence[Sequence[View]], table_rows: int, most: int
) -> Observed:
    """Of a table with over `most` rows, every class keeps alike many, or all that it has."""
    views, chances = [view for grid in grids for view in grid], None
    if table_rows > most:
        everyone = View(views[0].slots, np.zeros(views[0].slots.size, int))
        (tally,) = sample.tally([[everyone]])
        chances = _chances(tally.rows.sum(axis=(0, 1)), most)
    drawn = sample.draw(views, chances)
    fold, code = np.divmod(drawn.stratum, classes)
    chance = 1.0 if chances is None else np.minimum(chances[code] * drawn.times, 1)
    positions, cells = iter(drawn.positions), []
    for grid in grids:
        own = [next(positions) for _ in grid]
        sizes = [view.size for view in grid]
        cells.append(np.ravel_multi_index(own, sizes).astype(np.int32) if own[1:] else own[0])
    return Observed(cells, fold, code, drawn.mass / chance, drawn.times / chance, drawn.times)


def _chances(rows: np.ndarray, most: int) -> np.ndarray:
    """By class. The room that a small class does not need goes to the others."""
    rising = np.sort(rows)
    each = (most - np.cumsum(rising) + rising) / np.arange(len(rows), 0, -1)
    return np.minimum(each.max() / np.maximum(rows, 1), 1)
