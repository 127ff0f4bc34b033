"""Counts the rows of a table on this machine, with NumPy."""

from collections.abc import Iterator, Sequence
from math import prod

import numpy as np

from entropy_assets.columns.reader import Columns
from entropy_assets.columns.values import Values
from entropy_assets.engines.local.arrays import in_parallel
from entropy_assets.engines.local.locate import locate
from entropy_assets.engines.local.target import Target
from entropy_assets.fitting.tallies import Tally, View, heaviest_mass

_ROWS_IN_CACHE = 1 << 16


class LocalCounter:
    def __init__(
        self, columns: Columns, target: Target, folds: np.ndarray | None, fold_count: int
    ) -> None:
        self._columns, self._target = columns, target
        self._shape = (max(fold_count, 1), len(target.classes))
        self._stratum = target.codes
        if folds is not None:
            self._stratum = (
                target.of_counted(folds).astype(np.int16) * len(target.classes) + target.codes
            )
        self._shared: dict[View, np.ndarray] = {}
        self.heaviest, self._mass = 1, None
        if target.weights is not None:
            self.heaviest = heaviest_mass(len(target.codes))
            self._mass = self._as_mass(target.weights)

    def class_weights(self) -> tuple[np.ndarray, np.ndarray]:
        mass, weights = self._sum([], self._mass)[0], self._target.weights
        return mass, mass if weights is None else self._sum([], self._as_mass(weights, power=2))[0]

    def tally(self, grids: Sequence[Sequence[View]]) -> Iterator[Tally]:
        # A view that is part of one grid is likely part of another, so its positions are kept.
        wanted = list(
            {
                view: None
                for grid in grids
                if len(grid) > 1
                for view in grid
                if view not in self._shared
            }
        )
        self._shared |= zip(
            wanted, in_parallel(self._positions, wanted, len(self._stratum)), strict=True
        )

        def one(grid: Sequence[View]) -> Tally:
            axes = [
                (self._shared[v] if v in self._shared else self._positions(v), v.size) for v in grid
            ]
            rows = self._sum(axes, None)
            return Tally(rows, rows if self._mass is None else self._sum(axes, self._mass))

        return in_parallel(one, grids, len(self._stratum))

    def overlaps(self, halves: Sequence[View]) -> np.ndarray:
        members = [np.flatnonzero(self._target.codes == code) for code in range(self._shape[1])]

        def packed(view: View) -> list[np.ndarray]:
            upper = self._positions(view)
            return [
                np.packbits(np.pad(upper[rows], (0, -len(rows) % 64))).view(np.uint64)
                for rows in members
            ]

        overlaps = np.zeros((len(members), len(halves), len(halves)), np.int64)
        for code, part in enumerate(
            zip(*in_parallel(packed, halves, len(self._stratum)), strict=True)
        ):
            bits = np.stack(part)
            for a in range(len(bits)):
                overlaps[code, a, a:] = np.bitwise_count(bits[a] & bits[a:]).sum(axis=1)
        return overlaps

    def _as_mass(self, weights: np.ndarray, power: int = 1) -> np.ndarray:
        return np.maximum(np.rint((weights / weights.max()) ** power * self.heaviest), 1).astype(
            np.int64
        )

    def _positions(self, view: View) -> np.ndarray:
        slots = view.slots
        remap = None if view.remap is None else view.remap.astype(np.min_scalar_type(view.size))

        def of_part(values: Values) -> np.ndarray:
            located = locate(values, slots, self._columns.parser.markers)
            positions = np.subtract(
                located, slots.lowest, dtype=np.min_scalar_type(-slots.size), casting="unsafe"
            )
            return positions if remap is None else remap[positions]

        return self._target.of_counted(
            self._columns.read(slots.column, slots.type, slots.special).mapped(of_part)
        )

    def _sum(self, axes: Sequence[tuple[np.ndarray, int]], mass: np.ndarray | None) -> np.ndarray:
        totals = np.zeros(prod(size for _, size in axes) * prod(self._shape), np.int64)
        for start in range(0, len(self._stratum), _ROWS_IN_CACHE):
            part = slice(start, start + _ROWS_IN_CACHE)
            index: np.ndarray = self._stratum[part].astype(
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
