"""Surveys the columns of a table on this machine: numbers by a sort, levels by a count."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.columns.reader import Columns
from entropy_assets.columns.values import Column, Values
from entropy_assets.database.sessions import session
from entropy_assets.engines.local.arrays import unmasked
from entropy_assets.fitting import summaries
from entropy_assets.fitting.layout import asked_kind, special_codes
from entropy_assets.fitting.summaries import Frequencies, Gaps, LevelCounts, Spread
from entropy_assets.model.spec import ColumnSpec
from entropy_assets.spelling import levels
from entropy_assets.tables.table import contiguous

_EXAMPLES = 10_000
_ROWS_AT_ONCE = 1 << 20


class LocalSurveyor:
    def __init__(self, columns: Columns, counted: np.ndarray | None) -> None:
        self._columns, self._counted = columns, counted
        self.rows = columns.table.rows

    def survey(self, name: str, options: ColumnSpec) -> "LocalSurvey":
        special = special_codes(name, options)
        kind = asked_kind(options)
        column = self._columns.infer(name, special, kind)
        if kind == "continuous" and column.type not in ("number", "datetime"):
            column = self._columns.read(name, "number", special)
        return LocalSurvey(self._columns, name, column, self._counted, bool(special))


class LocalSurvey:
    def __init__(
        self,
        columns: Columns,
        name: str,
        column: Column,
        counted: np.ndarray | None,
        has_special: bool = False,
    ) -> None:
        self._columns, self._name, self._column, self._counted = columns, name, column, counted
        self._filtered = has_special or counted is not None
        self._levels: dict[bool, LevelCounts] = {}
        self._ordered: np.ndarray | None = None
        self.type = column.type

    @property
    def ordered(self) -> np.ndarray:
        """The counted numbers, sorted. In Python 3.11 a `cached_property` would make threads take turns."""
        if self._ordered is None:
            self._ordered = self._sorted(every_row=False)
        return self._ordered

    def observed(self) -> bool:
        return bool(len(self.ordered))

    def gaps(self, resolution: int) -> Gaps | None:
        ordered = finite = self.ordered
        if ordered.dtype.kind == "f":
            ends = np.array([-np.inf, np.inf], ordered.dtype)
            finite = ordered[ordered.searchsorted(ends[0], "right") : ordered.searchsorted(ends[1])]
        if not len(finite):
            return None
        rows, infinite = len(ordered), len(finite) < len(ordered)
        if infinite:
            ordered = np.clip(ordered, finite[0], finite[-1])
        steps = ordered[1:] != ordered[:-1]
        distinct = 1 + int(np.count_nonzero(steps))
        if distinct <= resolution:
            ranks = 1 + np.flatnonzero(steps)
        else:
            marks = ordered[summaries.marked_ranks(rows, resolution)]
            ranks = np.sort(
                np.append(ordered.searchsorted(marks), ordered.searchsorted(marks, "right"))
            )
            ranks = ranks[(np.diff(ranks, prepend=0) > 0) & (ranks < rows)]
        serial = (
            summaries.is_serial(rows, distinct, float(finite[0]), float(finite[-1]))
            and not (finite % 1).any()
        )
        return Gaps(rows, distinct, infinite, serial, ordered[ranks - 1], ordered[ranks], ranks)

    def spread(self) -> Spread:
        ordered = self._sorted(every_row=True) if self._filtered else self.ordered
        quartiles = ordered[summaries.quartile_ranks(len(ordered))] if len(ordered) else ordered
        return Spread(quartiles, _run_lengths(ordered), tuple(self._columns.markers_in(self._name)))

    def levels(self, *, every_row: bool = False, is_target: bool = False) -> LevelCounts:
        every_row = every_row and self._filtered
        if every_row not in self._levels:
            raw = self._raw_levels(every_row)
            marked = self._columns.markers_among(raw.levels).to_numpy(zero_copy_only=False)
            self._levels[every_row] = summaries.tidied(raw, marked, is_target=is_target)
        return self._levels[every_row]

    def _parts(self, every_row: bool) -> Iterator[tuple[Values, np.ndarray | None]]:
        """Each part, and which of its rows to keep."""
        for rows, values in self._column.parts():
            keep = None if every_row or self._counted is None else self._counted[rows]
            if values.special is not None and not every_row:
                keep = values.special == 0 if keep is None else keep & (values.special == 0)
            yield values, keep

    def _sorted(self, *, every_row: bool) -> np.ndarray:
        gathered, filled = np.zeros(0, np.int8), 0
        for values, keep in self._parts(every_row):
            data, present = unmasked(values.data)
            if (
                present is not None and data.dtype.kind != "f"
            ):  # NaN sorts last, and is cut off there
                keep = present if keep is None else keep & present
            data = data if keep is None else data[keep]
            if not filled:
                gathered = np.empty(self._column.rows, data.dtype)
            elif len(data):
                gathered = gathered.astype(np.result_type(gathered, data), copy=False)
            gathered[filled : filled + len(data)] = data
            filled += len(data)
        ordered = gathered[:filled]
        ordered.sort()
        return (
            ordered[: ordered.searchsorted(ordered.dtype.type(np.nan))]
            if ordered.dtype.kind == "f"
            else ordered
        )

    def _raw_levels(self, every_row: bool) -> LevelCounts:
        parts = self._parts(every_row)
        values, keep = next(parts)
        first = _counted(values, keep)
        ordered = pa.types.is_dictionary(values.data.type) and values.data.type.ordered
        if len(values.data) == self._column.rows:
            frequencies = np.array(np.unique(first["rows"].to_numpy(), return_counts=True))
            least = summaries.least_rows_listed(frequencies)
            listed = first.filter(first["rows"].to_numpy() >= least)
        else:
            with session() as database:
                rest = (_counted(*part).cast(first.schema) for part in parts)
                database.register(
                    partial=pa.RecordBatchReader.from_batches(first.schema, chain([first], rest))
                )
                database.run("scan/levels")
                frequencies = database.query("scan/frequencies").to_pandas().to_numpy().T
                least = summaries.least_rows_listed(frequencies)
                listed = database.query("scan/commonest", least=least)
            if ordered:
                known = values.data.dictionary
                listed = listed.take(pc.sort_indices(pc.index_in(listed["level"], known)))
        names = levels.spelled(contiguous(listed["level"]).cast(first["level"].type), self.type)
        examples = (
            levels.spelled(first["level"][:_EXAMPLES], self.type).drop_null() if least > 1 else None
        )
        unlisted = frequencies[:, frequencies[0] < least]
        return LevelCounts(
            self.type, names, listed["rows"].to_numpy(), ordered, (), unlisted, examples
        )


def _counted(values: Values, keep: np.ndarray | None) -> pa.RecordBatch:
    indices, found = values.dictionary()
    rows = np.bincount(indices if keep is None else indices[keep], minlength=len(found))[:-1]
    return pa.record_batch({"level": found[:-1], "rows": rows}).filter(rows > 0)


def _run_lengths(ordered: np.ndarray) -> Frequencies:
    pieces, start = [np.zeros((2, 0), np.int64)], 0
    while start < len(ordered):
        stop = int(
            ordered.searchsorted(ordered[min(start + _ROWS_AT_ONCE, len(ordered)) - 1], "right")
        )
        ends = np.flatnonzero(ordered[start + 1 : stop] != ordered[start : stop - 1])
        pieces.append(
            np.array(
                np.unique(np.diff(ends, prepend=-1, append=stop - start - 1), return_counts=True)
            )
        )
        start = stop
    return np.hstack(pieces)
