"""Counts rows by column, slot, fold and class. Nothing after this step looks at a row until encoding."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from entropy_assets import progress
from entropy_assets.engines.arrays import in_parallel
from entropy_assets.model.slots import UNSEEN
from entropy_assets.sources.columns import Columns
from entropy_assets.steps.layout import Layout
from entropy_assets.steps.locate import locate
from entropy_assets.steps.target import Target

_ROWS_IN_CACHE = 1 << 17


@dataclass(frozen=True)
class Counts:
    """A row's `mass` is its weight as a whole number, so that sums are exact in any order; unweighted, 1."""

    tallies: pa.Table
    class_weights: pa.Table
    heaviest: int
    folds: int


def heaviest_mass(rows: int) -> int:
    """As fine a scale as leaves room for the sum in 63 bits."""
    return 1 << min(62 - rows.bit_length(), 44)


def count_rows(
    columns: Columns, layouts: list[Layout], target: Target, folds: np.ndarray | None, fold_count: int
) -> Counts:
    shape = (max(fold_count, 1), len(target.classes))
    cell = (
        target.codes if folds is None else target.of_counted(folds).astype(np.int16) * shape[1] + target.codes
    )
    heaviest, mass, squares = 1, None, None
    if target.weights is not None:
        heaviest, relative = heaviest_mass(len(cell)), target.weights / target.weights.max()
        mass, squares = (
            np.maximum(np.rint(w * heaviest), 1).astype(np.int64) for w in (relative, relative**2)
        )

    def one(numbered: tuple[int, Layout]) -> pa.Table:
        col, layout = numbered
        slots = layout.slots
        values = columns.read(slots.column, slots.type, slots.special)
        located = target.of_counted(locate(values, slots, columns.parser.markers))
        rows = _tally(located, slots.lowest, cell, (slots.size + 1, *shape))
        weighed = rows if mass is None else _tally(located, slots.lowest, cell, rows.shape, mass)
        return as_tallies(col, layout, rows, weighed)

    work = in_parallel(one, list(enumerate(layouts)), len(cell))
    tallies = pa.concat_tables(progress.tracked("Counting rows", work, len(layouts))).combine_chunks()
    nowhere = np.zeros(len(cell), np.int8)
    totals = [_tally(nowhere, 0, cell, (1, *shape), each)[0] for each in (mass, squares)]
    return Counts(tallies, as_class_weights(*totals), heaviest, fold_count)


def as_tallies(col: int, layout: Layout, rows: np.ndarray, mass: np.ndarray) -> pa.Table:
    """From arrays of [slot − lowest, fold, class] with a spare last slot. Each slot is listed, even if empty."""
    unseen = UNSEEN - layout.slots.lowest
    for counts in (rows, mass) if mass is not rows else (rows,):
        counts[-1], counts[unseen] = counts[unseen], 0
    rows = rows.sum(axis=2)
    listed = rows > 0
    listed[:-1, 0] = True
    slot, fold = np.nonzero(listed)
    return pa.table(
        {
            "col": np.full(len(slot), col, np.int32),
            "slot": (slot + layout.slots.lowest).astype(np.int32),
            "fold": (fold + 1).astype(np.int32),
            "rows": rows[listed],
            "mass": pa.ListArray.from_arrays(np.arange(len(slot) + 1) * mass.shape[2], mass[listed].ravel()),
        }
    )


def as_class_weights(mass: np.ndarray, squares: np.ndarray) -> pa.Table:
    fold, class_index = np.indices(mass.shape).reshape(2, -1) + 1
    return pa.table({"fold": fold, "class": class_index, "mass": mass.ravel(), "squares": squares.ravel()})


def _tally(
    located: np.ndarray, lowest: int, cell: np.ndarray, shape: tuple[int, ...], mass: np.ndarray | None = None
) -> np.ndarray:
    totals = np.zeros(np.prod(shape), np.int64)
    cells = shape[1] * shape[2]
    for start in range(0, len(cell), _ROWS_IN_CACHE):
        part = slice(start, start + _ROWS_IN_CACHE)
        index = np.multiply(located[part], cells, dtype=np.intp)
        index += cell[part]
        index -= lowest * cells
        if mass is None and len(totals) <= _ROWS_IN_CACHE:
            totals += np.bincount(index, minlength=len(totals))
        else:
            np.add.at(totals, index, 1 if mass is None else mass[part])
    return totals.reshape(shape)
