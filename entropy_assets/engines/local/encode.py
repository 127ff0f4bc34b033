"""Executes a plan on a table: whole in memory, or a batch at a time on the way to a file."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets import progress
from entropy_assets.columns import Columns, Values
from entropy_assets.contract import Encoding
from entropy_assets.engines.local.arrays import in_parallel, locate, positions_in, taken
from entropy_assets.engines.local.totals import added_up
from entropy_assets.errors import DataError, listing
from entropy_assets.model import (
    MISSING,
    SPLIT_COLUMN,
    SPLITS,
    UNSEEN,
    EncodeReport,
    Imputation,
    Lookup,
    sources_of,
)
from entropy_assets.spelling import TEXT, as_printed
from entropy_assets.tables import Batch

Encoded = dict[str, np.ndarray | pa.Array]


class Encoder:
    def __init__(self, columns: Columns, encoding: Encoding, folds: np.ndarray | None) -> None:
        self.report = EncodeReport(encoding.version, columns.table.rows, folds is not None)
        self._columns, self._encoding, self._folds = columns, encoding, folds
        self._kept_levels: set[str] = set()  # columns that hold a level which pandas would lose
        self._splits = positions_in(encoding.split, columns) if encoding.split else None
        if self._splits is not None and encoding.folds and folds is not None:
            is_training = self._splits == SPLITS.index("train")
            self._folds = np.where(is_training, folds, np.int8(encoding.folds.number))

    def result(self) -> Any:
        table = self._columns.table
        carried = {name: self._columns.carried(name) for name in self._encoding.carried}
        encoded = self.outputs()
        self._warn_of_lost_levels()
        return table.result(carried | encoded, self._encoding.carried, self.report)

    def outputs(self) -> Encoded:
        """Without the carried columns."""
        return self._encode({}, 0, self._columns.table.rows)

    def batches(self) -> Iterator[pa.Table]:
        table, start = self._columns.table, 0
        typed = {
            name: self._columns.carried(name) for name in self._encoding.carried if table.is_text
        }
        for batch in table.batches([*self._encoding.carried, *sources_of(self._encoding.plan)]):
            rows = len(next(iter(batch.values())))
            progress.report("Encoding rows", start, table.rows)
            carried = {
                name: typed[name].slice(start, rows)
                if typed
                else table.as_stored(name, batch[name])
                for name in self._encoding.carried
            }
            encoded = carried | self._encode(batch, start, rows)
            yield pa.table(encoded, metadata=self.report.file_metadata())
            start += rows
        progress.report("Encoding rows", start, table.rows)
        self._warn_of_lost_levels()

    def _encode(self, batch: Batch, start: int, rows: int) -> Encoded:
        """An empty `batch` stands for the whole table."""
        own_folds = None if self._folds is None else self._folds[start : start + rows]

        def one(lookup: Lookup) -> Encoded:
            read = [
                self._columns.read_part(own, batch.get(own.column), start) for own in lookup.axes
            ]
            located = list(map(locate, read, lookup.axes, strict=True))
            if len(located) == 1:
                self._count(lookup, read[0], located[0])
            folds = own_folds if lookup.by_fold else None
            encoded = _look_up(lookup, located, folds)
            if rule := lookup.imputation:
                positions = located[0].astype(np.int32) - lookup.axes[0].lowest
                encoded[rule.name] = _imputed(rule, read[0], positions, folds)
            return {name: encoded[name] for name in lookup.names}

        parts = in_parallel(one, self._encoding.plan, rows)
        if totals := self._encoding.totals:
            columns = [lookup.name for lookup in self._encoding.plan]
            parts = iter([added_up(totals, columns, parts, rows)])
        constants = {name: pa.repeat(text, rows) for name, text in self._encoding.constants.items()}
        split: Encoded = {}
        if self._splits is not None:
            split[SPLIT_COLUMN] = pa.array(SPLITS).take(self._splits[start : start + rows])
        return split | {name: array for part in parts for name, array in part.items()} | constants

    def _count(self, lookup: Lookup, values: Values, located: np.ndarray) -> None:
        name = lookup.name
        met = {
            MISSING: len(located) - int(np.count_nonzero(located)),
            UNSEEN: 0 if lookup.axes[0].edges else int(np.count_nonzero(located == UNSEEN)),
        }
        novel = [slot for slot in lookup.novel if met[slot]]
        if novel and lookup.refuse_novel:
            indices, spelled = values.coded()
            strangers = spelled.take(np.unique(indices[np.isin(located, novel)]))
            raise DataError(
                f"Column {name!r} holds {listing(strangers.fill_null('(missing)').to_pylist())}, "
                f"which the fit never met, in at least {sum(met[slot] for slot in novel):,} rows, "
                "and unseen=error. Fit again, or set unseen=prior."
            )
        if any((located == slot).any() for slot in lookup.levels_like_missing.values()):
            self._kept_levels.add(name)
        self.report.missing[name] += met[MISSING]
        self.report.unseen[name] += met[UNSEEN] if UNSEEN in novel else 0
        if pa.types.is_floating(values.data.type):
            self.report.infinite[name] += int(np.count_nonzero(np.isinf(values.floats)))

    def _warn_of_lost_levels(self) -> None:
        if self._columns.table.is_text or self.report.out_of_fold:
            return
        for lookup in self._encoding.plan:
            missing, levels = self.report.missing[lookup.name], lookup.levels_like_missing
            if missing and levels and lookup.name not in self._kept_levels:
                progress.log.warning(
                    "Column %r has %s missing values and no %s, which the map has as a level. "
                    "pandas.read_csv takes that text for missing: pass the file itself, or read it "
                    "with keep_default_na=False.",
                    lookup.name,
                    f"{missing:,}",
                    listing(levels),
                )


def _look_up(lookup: Lookup, located: list[np.ndarray], folds: np.ndarray | None) -> Encoded:
    cells = np.min_scalar_type(-lookup.groups.size - 1)
    index = None if folds is None else folds.astype(cells)
    for slots, slot in zip(lookup.axes, located, strict=True):
        position = np.subtract(slot, slots.lowest, dtype=cells, casting="unsafe")
        index = position if index is None else index * slots.size + position
    return {name: _at(table.ravel(), np.asarray(index)) for name, table in lookup.values.items()}


def _at(table: np.ndarray, index: np.ndarray) -> np.ndarray | pa.Array:
    return pa.array(table, TEXT).take(index) if table.dtype == object else taken(table, index)


def _imputed(
    rule: Imputation, values: Values, positions: np.ndarray, folds: np.ndarray | None
) -> pa.Array:
    choices = [rule.listed.take(positions)]
    if rule.is_kept.any():
        if rule.fills.type == TEXT:
            indices, spelled = values.coded()
            own = spelled.take(indices)
        else:
            own = as_printed(values.data).cast(rule.fills.type, safe=False)
        if rule.limits:
            own = pc.if_else(pc.is_inf(own), pc.if_else(pc.less(own, 0), *rule.limits), own)
        choices.append(pc.if_else(rule.is_kept[positions], own, None))
    return pc.coalesce(*choices, rule.fills[0] if folds is None else rule.fills.take(folds))
