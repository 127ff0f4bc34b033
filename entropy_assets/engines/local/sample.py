"""Counts the rows of a table on this machine, with NumPy."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from math import prod

import numpy as np
import pyarrow as pa

from entropy_assets.columns import Columns, Values
from entropy_assets.contract import (
    ClassWeights,
    Question,
    Strata,
    Survey,
    Tally,
    View,
    heaviest_mass,
    refuse_bad_weights,
)
from entropy_assets.database import session
from entropy_assets.engines.local.arrays import as_floats, in_parallel, locate
from entropy_assets.engines.local.survey import survey_column

_ROWS_IN_CACHE = 1 << 16


class LocalSample:
    """`counted` marks its rows in the table, or is None where all count."""

    def __init__(self, columns: Columns, strata: Strata, folds: np.ndarray | None) -> None:
        self._columns, self._shape = columns, strata.shape
        self._shared: dict[View, np.ndarray] = {}
        codes, weights = np.zeros(columns.table.rows, np.int16), None
        counted = np.ones(len(codes), bool)
        if target := strata.target:
            codes = columns.read(target).mapped(
                lambda part: locate(part, target).astype(np.int16) - 1
            )
            counted = codes >= 0
            codes[~counted] = len(target.levels)
        if weight := strata.weight:
            weights = columns.read(weight).mapped(partial(as_floats, slots=weight))
            unusable = np.count_nonzero(~(np.isfinite(weights) & (weights >= 0)))
            refuse_bad_weights(weight.column, int(unusable), weights.max())
            counted &= weights > 0
        self.counted = counted if strata.is_filtered and not counted.all() else None
        self._weights = None if weights is None else self._of_counted(weights)
        # A row's stratum is its fold × the classes + its class.
        self.strata = self._of_counted(
            codes if folds is None else folds * np.int16(self._shape[1]) + codes
        )

    def survey(self, questions: Sequence[Question]) -> Iterator[Survey]:
        one = partial(survey_column, self._columns, self.counted)
        return in_parallel(one, questions, self._columns.table.rows)

    def tally(self, grids: Sequence[Sequence[View]]) -> Iterator[Tally]:
        # A view that is part of one grid is likely part of another, so its positions are kept.
        paired = {view for grid in grids if len(grid) > 1 for view in grid}
        new = list(paired - self._shared.keys())
        self._shared |= zip(new, in_parallel(self._positions, new, len(self.strata)), strict=True)
        mass = self._masses[0]

        def one(grid: Sequence[View]) -> Tally:
            axes = [(self._positions(view), view.size) for view in grid]
            rows = self._sum(axes, None)
            return Tally(rows, rows if mass is None else self._sum(axes, mass))

        return in_parallel(one, grids, len(self.strata))

    def overlaps(self, halves: Sequence[View]) -> np.ndarray:
        classes = self._shape[1]
        members = [np.flatnonzero(self.strata % classes == code) for code in range(classes)]

        def packed(view: View) -> list[np.ndarray]:
            upper = self._positions(view)
            padded = (np.pad(upper[rows], (0, -len(rows) % 64)) for rows in members)
            return [np.packbits(bits).view(np.uint64) for bits in padded]

        overlaps = np.zeros((classes, len(halves), len(halves)), np.int64)
        by_class = zip(*in_parallel(packed, halves, len(self.strata)), strict=True)
        for code, bits in enumerate(map(np.stack, by_class)):
            for a in range(len(bits)):
                overlaps[code, a, a:] = np.bitwise_count(bits[a] & bits[a:]).sum(axis=1)
        return overlaps

    @cached_property
    def class_weights(self) -> ClassWeights:
        mass, square, heaviest = self._masses
        sums = self._sum([], mass)[0]
        return ClassWeights(sums, sums if square is None else self._sum([], square)[0], heaviest)

    @cached_property
    def _masses(self) -> tuple[np.ndarray | None, np.ndarray | None, int]:
        """Each row's mass and that of its square, if rows are weighted; and the largest."""
        if self._weights is None:
            return None, None, 1
        heaviest = heaviest_mass(len(self._weights))
        with session() as database:
            database.register(weights=pa.table({"share": self._weights / self._weights.max()}))
            masses = database.query("scan/masses", heaviest=heaviest)
        return masses["mass"].to_numpy(), masses["square"].to_numpy(), heaviest

    def _of_counted(self, per_row: np.ndarray) -> np.ndarray:
        return per_row if self.counted is None else per_row[self.counted]

    def _positions(self, view: View) -> np.ndarray:
        if view in self._shared:
            return self._shared[view]
        slots, width = view.slots, np.min_scalar_type(-view.slots.size)
        remap = None if view.remap is None else view.remap.astype(np.min_scalar_type(view.size))

        def of_part(values: Values) -> np.ndarray:
            positions = np.subtract(
                locate(values, slots), slots.lowest, dtype=width, casting="unsafe"
            )
            return positions if remap is None else remap[positions]

        return self._of_counted(self._columns.read(slots).mapped(of_part))

    def _sum(self, axes: Sequence[tuple[np.ndarray, int]], mass: np.ndarray | None) -> np.ndarray:
        totals = np.zeros(prod(size for _, size in axes) * prod(self._shape), np.int64)
        for start in range(0, len(self.strata), _ROWS_IN_CACHE):
            part = slice(start, start + _ROWS_IN_CACHE)
            index: np.ndarray = self.strata[part].astype(
                np.int32 if len(totals) < 2**31 else np.intp
            )
            stride = prod(self._shape)
            for positions, size in reversed(axes):
                index += np.multiply(positions[part], stride, dtype=index.dtype)
                stride *= size
            if mass is None and len(totals) <= _ROWS_IN_CACHE:
                totals += np.bincount(index, minlength=len(totals))
            else:
                np.add.at(totals, index, 1 if mass is None else mass[part])
        return totals.reshape(-1, *self._shape)
