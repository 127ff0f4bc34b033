"""Executes a lookup plan on a table: whole in memory, or a batch at a time on the way to a file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets import progress
from entropy_assets.columns.reader import Columns
from entropy_assets.columns.values import Values
from entropy_assets.engines.local.arrays import count_infinite, in_parallel, taken
from entropy_assets.engines.local.locate import locate
from entropy_assets.errors import DataError, listing
from entropy_assets.files import is_location
from entropy_assets.fitting.encode import EncodeReport, carried_columns
from entropy_assets.model.entropy_map import EntropyMap
from entropy_assets.model.plan import Lookup
from entropy_assets.model.slots import MISSING, UNSEEN
from entropy_assets.spelling import levels
from entropy_assets.tables import frames
from entropy_assets.tables.table import STAMP, Batch
from entropy_assets.tables.writing import write_batches

Encoded = dict[str, np.ndarray | pa.Array]


class Encoder:
    def __init__(
        self, emap: EntropyMap, plan: list[Lookup], columns: Columns, folds: np.ndarray | None
    ) -> None:
        table = columns.table
        self.carried = carried_columns(emap, table)
        self.report = EncodeReport(emap.version, table.rows, out_of_fold=folds is not None)
        self._sources = emap.sources
        self._plan, self._columns, self._folds = plan, columns, folds

    def result(self, data: Any) -> Any:
        encoded = {name: self._columns.carried(name) for name in self.carried}
        encoded |= self._encode(None, 0, self._columns.table.rows)
        if not isinstance(data, pd.DataFrame) and not is_location(data):
            return frames.like(data, encoded, self.report.file_metadata())
        frame = frames.to_pandas(self._columns.table, self.carried, encoded)
        frame.attrs[STAMP] = self.report.stamp()
        return frame

    def write(self, path: Path) -> None:
        write_batches(self._batches(), path)

    def _batches(self) -> Iterator[pa.Table]:
        table, start = self._columns.table, 0
        parsed = {name: self._columns.carried(name) for name in self.carried if table.delimiter}
        for batch in table.batches([*self.carried, *self._sources]):
            rows = len(next(iter(batch.values())))
            progress.report("Encoding rows", start, table.rows)
            carried = {
                n: parsed[n].slice(start, rows) if parsed else table.as_stored(n, batch[n])
                for n in self.carried
            }
            yield pa.table(
                carried | self._encode(batch, start, rows), metadata=self.report.file_metadata()
            )
            start += rows
        progress.report("Encoding rows", start, table.rows)

    def _encode(self, batch: Batch | None, start: int, rows: int) -> Encoded:
        def one(lookup: Lookup) -> Encoded:
            located = []
            for slots in lookup.axes:
                part = batch[slots.column] if batch else self._columns.raw(slots.column)
                values = self._columns.read_part(
                    slots.column, slots.type, slots.special, part, start
                )
                self._columns.parser.refuse_other_scale(slots, values)
                located.append(locate(values, slots, self._columns.parser.markers))
            if len(located) == 1:
                self._count(lookup, values, located[0])
            folds = (
                self._folds[start : start + rows]
                if lookup.by_fold and self._folds is not None
                else None
            )
            encoded = _look_up(lookup, located, folds)
            if lookup.imputed:
                encoded[lookup.imputed] = _imputed(lookup, values, located[0], folds)
            return {name: encoded[name] for name in lookup.names}

        return {
            name: array
            for part in in_parallel(one, self._plan, rows)
            for name, array in part.items()
        }

    def _count(self, lookup: Lookup, values: Values, located: np.ndarray) -> None:
        name = lookup.axes[0].column
        met = {
            MISSING: len(located) - np.count_nonzero(located),
            UNSEEN: np.count_nonzero(located == UNSEEN),
        }
        novel = [slot for slot in lookup.novel if met[slot]]
        if novel and lookup.refuse_novel:
            indices, spelled = values.coded()
            strangers = spelled.take(np.unique(indices[np.isin(located, novel)])).fill_null(
                "(missing)"
            )
            raise DataError(
                f"Column {name!r} holds {listing(strangers.to_pylist())}, which the fit never met, in at least "
                f"{sum(met[slot] for slot in novel):,} rows, and unseen=error. Fit again, or set unseen=prior."
            )
        self.report.missing[name] += int(met[MISSING])
        self.report.unseen[name] += int(met[UNSEEN]) if UNSEEN in novel else 0
        if pa.types.is_floating(values.data.type):
            self.report.infinite[name] += count_infinite(values.data)


def _look_up(lookup: Lookup, located: list[np.ndarray], folds: np.ndarray | None) -> Encoded:
    cells = np.min_scalar_type(-lookup.groups.size - 1)
    index = None if folds is None else folds.astype(cells)
    for slots, slot in zip(lookup.axes, located, strict=True):
        position = np.subtract(slot, slots.lowest, dtype=cells, casting="unsafe")
        index = position if index is None else index * slots.size + position
    return {name: taken(table.ravel(), np.asarray(index)) for name, table in lookup.values.items()}


def _imputed(
    lookup: Lookup, values: Values, located: np.ndarray, folds: np.ndarray | None
) -> pa.Array:
    (slots,) = lookup.axes
    fold = np.zeros(len(located), np.int8) if folds is None else folds
    if slots.type == "empty":
        return pa.array(np.zeros(len(located)))
    if slots.type in ("number", "datetime"):
        stored = pa.float64() if slots.type == "number" else pa.timestamp("us")
        observed = (
            values.data.cast(pa.string()) if pa.types.is_float32(values.data.type) else values.data
        )
        observed = observed.cast(stored, safe=False)
        if lookup.limits and slots.type == "number":
            least, greatest = map(float, lookup.limits)
            observed = pc.if_else(
                pc.is_inf(observed), pc.if_else(pc.less(observed, 0), least, greatest), observed
            )
    else:
        stored = pa.bool_() if slots.type == "boolean" else levels.TEXT
        indices, spelled = values.coded()
        as_listed = slots.levels.take(pa.array(located.astype(np.int64) - 1, mask=located <= 0))
        observed = (
            as_listed if stored == pa.bool_() else pc.coalesce(as_listed, spelled.take(indices))
        ).cast(stored)
    fills = pa.array(
        [float(fill or 0) for fill in lookup.fills] if slots.type == "number" else lookup.fills
    )
    absent = pc.or_(observed.is_null(), pa.array(located == MISSING))
    return pc.if_else(absent, fills.cast(stored).take(fold), observed)
