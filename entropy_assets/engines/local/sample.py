"""Counts the rows of a table on this machine, with NumPy."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from math import prod

import numpy as np
import pyarrow as pa

from entropy_assets.columns import Columns
from entropy_assets.contract import (
    ClassWeights,
    Drawn,
    Question,
    Repeats,
    Strata,
    Survey,
    Tally,
    View,
    heaviest_mass,
    refuse_bad_frequencies,
    refuse_bad_weights,
)
from entropy_assets.database import session, statistics_session
from entropy_assets.engines.local.arrays import (
    ROWS_IN_CACHE,
    as_floats,
    counts_of,
    in_parallel,
    locate,
    positions_in,
)
from entropy_assets.engines.local.repeats import repeats_among
from entropy_assets.engines.local.survey import survey_column
from entropy_assets.model import Slots


class LocalSample:
    """`counted` marks its rows in the table, or is None where all count."""

    def __init__(self, columns: Columns, strata: Strata, folds: np.ndarray | None) -> None:
        self._columns, self._shape = columns, strata.shape
        self._target, self._continuous = strata.target, strata.continuous
        self._shared: dict[View, np.ndarray] = {}
        codes = np.zeros(columns.table.rows, np.int16)
        is_read = positions_in(strata.within, columns) == 1 if strata.within else codes == 0
        is_usable, weights, self._frequency = np.ones(len(codes), bool), None, None
        if target := strata.target:
            codes = columns.read(target).mapped(
                lambda part: locate(part, target).astype(np.int16) - 1
            )
            is_usable = codes >= 0
        if weight := strata.weight:
            weights = _weights(columns, weight, is_read, may_lack=strata.has_spare_class)
            is_usable &= weights > 0
        if target:
            codes[~is_usable] = target.highest
        counted = is_read & is_usable if strata.is_filtered else is_read
        if strata.frequency:
            self._frequency = _frequencies(columns, strata.frequency, is_read)
            counted = counted & (self._frequency > 0)
        self.counted = None if counted.all() else counted

        # The rows to tally, each with its fold and the `times` that it counts.
        self._picked, self._codes = self.counted, codes
        self._times = None if self._frequency is None else self._of_counted(self._frequency)
        folds = None if folds is None else self._of_counted(folds)
        if self._times is not None and folds is not None and strata.deals_frequency:
            source, folds, self._times = _dealt(self._times, folds, self._shape[0])
            self._picked = np.flatnonzero(counted)[source]
        self._weights = None if weights is None else self._of_counted(weights)
        # A row's stratum is its fold × the classes + its class.
        self.strata = self._of_counted(codes)
        if folds is not None:
            self.strata = folds * np.int16(self._shape[1]) + self.strata

    def survey(self, questions: Sequence[Question]) -> Iterator[Survey]:
        one = partial(survey_column, self._columns, self.counted, self._frequency)
        return in_parallel(one, questions, self._columns.table.rows)

    def tally(self, grids: Sequence[Sequence[View]]) -> Iterator[Tally]:
        # A view that is part of one grid is likely part of another, so its positions are kept.
        paired = {view for grid in grids if len(grid) > 1 for view in grid}
        new = list(paired - self._shared.keys())
        self._shared |= zip(new, in_parallel(self._positions, new, len(self.strata)), strict=True)
        mass, (amounts, _) = self._masses[0], self._amounts

        def one(grid: Sequence[View]) -> Tally:
            axes = [(self._positions(view), view.size) for view in grid]
            rows = self._sum(axes, self._times)
            weighed = rows if self._weights is None else self._sum(axes, mass)
            return Tally(rows, weighed, [self._sum(axes, own) for own in amounts])

        return in_parallel(one, grids, len(self.strata))

    def overlaps(self, halves: Sequence[View]) -> np.ndarray:
        classes = self._shape[1]
        members = [np.flatnonzero(self.strata % classes == code) for code in range(classes)]

        if self._times is not None:
            upper = np.array(list(in_parallel(self._positions, halves, len(self.strata))), float)
            sums = (upper[:, rows] * self._times[rows] @ upper[:, rows].T for rows in members)
            return np.triu(np.array(list(sums), np.int64))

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

    def draw(self, views: Sequence[View], chances: np.ndarray | None) -> Drawn:
        rows = len(self.strata)
        kept = slice(None) if chances is None else self._by_chance(chances)
        positions = in_parallel(lambda view: self._positions(view)[kept], views, rows)
        stratum = self.strata[kept]
        mass, times = (
            np.ones(len(stratum), np.int64) if own is None else own[kept]
            for own in (self._masses[0], self._times)
        )
        return Drawn(list(positions), stratum, mass, times)

    def repeats(
        self, columns: Sequence[Slots], shares: np.ndarray | None = None, apart: View | None = None
    ) -> Repeats:
        read = list(map(self._columns.read, columns))
        parts = positions_in(apart, self._columns) if apart else None
        return repeats_among(
            read, parts, self.counted, self._codes, self._shape[1], self._frequency, shares
        )

    @cached_property
    def class_weights(self) -> ClassWeights:
        mass, square, heaviest = self._masses
        masses = self._sum([], mass)[0]
        squares = masses if square is None else self._sum([], square)[0]
        amounts, ticks = self._amounts
        sums = [self._sum([], own)[0] for own in amounts]
        return ClassWeights(masses, squares, heaviest, sums, ticks)

    @cached_property
    def _masses(self) -> tuple[np.ndarray | None, np.ndarray | None, int]:
        """Each row's mass and that of its square, if rows are weighted; and the largest."""
        if self._weights is None:
            return self._times, None, 1
        times, heaviest = self._times, self._finest
        with session() as database:
            database.register(
                weights=pa.table({"share": self._weights / (self._weights.max() or 1)})
            )
            masses = database.query("scan/masses", heaviest=heaviest)
        mass, square = masses["mass"].to_numpy(), masses["square"].to_numpy()
        return (
            (mass, square, heaviest) if times is None else (mass * times, square * times, heaviest)
        )

    @cached_property
    def _amounts(self) -> tuple[list[np.ndarray], int]:
        """What each row adds to the sums of a continuous target; and their `ticks`."""
        if not (self._continuous and (slots := self._target)):
            return [], 1
        target = self._of_counted(self._columns.read(slots).mapped(partial(as_floats, slots=slots)))
        times = 1 if self._times is None else self._times
        ticks = self._finest if self._weights is None else 1
        masses = self._masses[0]
        mass = np.full(len(target), ticks) if masses is None else masses // times * ticks
        with statistics_session(continuous=self._continuous) as database:
            known = pa.array(target, from_pandas=True)  # NaN becomes null
            database.register(amounts=pa.table({"target": known, "mass": mass}))
            return [own.to_numpy() * times for own in database.query("scan/amounts")], ticks

    @property
    def _finest(self) -> int:
        return heaviest_mass(len(self.strata) if self._times is None else int(self._times.sum()))

    def _by_chance(self, chances: np.ndarray) -> np.ndarray:
        random, kept = np.random.default_rng(0), []
        for start in range(0, len(self.strata), ROWS_IN_CACHE):
            part = slice(start, start + ROWS_IN_CACHE)
            own = chances[self.strata[part] % self._shape[1]]
            own = own if self._times is None else own * self._times[part]
            kept.append(start + np.flatnonzero(random.random(len(own)) < own))
        return np.concatenate(kept)

    def _of_counted(self, per_row: np.ndarray) -> np.ndarray:
        return per_row if self._picked is None else per_row[self._picked]

    def _positions(self, view: View) -> np.ndarray:
        if view in self._shared:
            return self._shared[view]
        return self._of_counted(positions_in(view, self._columns))

    def _sum(self, axes: Sequence[tuple[np.ndarray, int]], mass: np.ndarray | None) -> np.ndarray:
        stride = prod(self._shape)
        cells = prod(size for _, size in axes) * stride
        index = self.strata.astype(np.min_scalar_type(-cells - 1))
        for positions, size in reversed(axes):
            index += np.multiply(positions, stride, dtype=index.dtype, casting="unsafe")
            stride *= size
        return counts_of(index, cells, mass).reshape(-1, *self._shape)


def _weights(columns: Columns, slots: Slots, is_read: np.ndarray, *, may_lack: bool) -> np.ndarray:
    weights = np.where(is_read, columns.read(slots).mapped(partial(as_floats, slots=slots)), 0)
    if may_lack:
        weights[np.isnan(weights)] = 0
    unusable = np.count_nonzero(~(np.isfinite(weights) & (weights >= 0)))
    refuse_bad_weights(slots.column, int(unusable), may_lack or weights.max())
    return weights


def _frequencies(columns: Columns, slots: Slots, is_read: np.ndarray) -> np.ndarray:
    counts = np.where(is_read, columns.read(slots).mapped(partial(as_floats, slots=slots)), 0)
    unusable = np.count_nonzero(
        ~(np.isfinite(counts) & (counts >= 0) & (np.floor(counts) == counts))
    )
    refuse_bad_frequencies(slots.column, int(unusable), counts.sum())
    return counts.astype(np.int64)


def _dealt(times: np.ndarray, folds: np.ndarray, number: int) -> tuple[np.ndarray, ...]:
    """Deals what each row counts to its fold and the next ones: each part's row, fold and times."""
    source, turn = np.nonzero(times[:, None] > np.arange(number))
    own = ((folds[source] + turn) % number).astype(folds.dtype)
    return source, own, (times[source] - turn + number - 1) // number
