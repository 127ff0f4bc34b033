"""A table that this machine reads."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from entropy_assets.columns import Columns
from entropy_assets.contract import EXAMPLES, Audit, Encoding, Folds, Strata, View
from entropy_assets.engines.local.arrays import positions_in
from entropy_assets.engines.local.audit import audit_of
from entropy_assets.engines.local.encode import Encoder
from entropy_assets.engines.local.identities import hashes_of_keys, hashes_of_positions
from entropy_assets.engines.local.sample import LocalSample
from entropy_assets.model import EncodeReport, Reading, Written
from entropy_assets.tables import Table, write_batches


class LocalRows:
    def __init__(self, table: Table, reading: Reading, at_fit: Written | None = None) -> None:
        self.table, self._reading, self._at_fit = table, reading, at_fit
        self.columns = Columns(table, reading, at_fit)
        self._hashes: dict[tuple[str, ...], np.ndarray] = {}

    def sample(self, strata: Strata) -> LocalSample:
        return LocalSample(self.columns, strata, self._fold_of_each_row(strata.folds))

    def where(self, within: View, columns: Sequence[str]) -> LocalRows:
        kept = positions_in(within, self.columns) == 1
        return LocalRows(self.table.filtered(kept, columns), self._reading, self._at_fit)

    def examples(self, name: str) -> pa.Array:
        return next(self.table.batches([name], EXAMPLES))[name]

    def zone(self, name: str) -> str | None:
        return self.table.zone(name)

    def written(self) -> Written:
        return self.columns.written()

    def carried_type(self, name: str) -> pa.DataType:
        return (self.columns.carried(name) if self.table.is_text else self.examples(name)).type

    def encode(self, encoding: Encoding) -> Any:
        return Encoder(self.columns, encoding, self._fold_of_each_row(encoding.folds)).result()

    def write(self, encoding: Encoding, path: Path) -> EncodeReport:
        encoder = Encoder(self.columns, encoding, self._fold_of_each_row(encoding.folds))
        write_batches(encoder.batches(), path)
        return encoder.report

    def audit(self, is_numeric: Mapping[str, bool]) -> dict[str, Audit]:
        return audit_of(self.table, is_numeric)

    def _fold_of_each_row(self, folds: Folds | None) -> np.ndarray | None:
        if folds is None:
            return None
        if not folds.keys:
            parts = hashes_of_positions(self.table.rows)
            by_place = np.concatenate([(part % folds.number).astype(np.int8) for part in parts])
            if folds.within is None:
                return by_place
            return by_place[np.cumsum(positions_in(folds.within, self.columns) == 1) - 1]
        if folds.keys not in self._hashes:
            keys = list(map(self._reading.slots, folds.keys))
            parts = hashes_of_keys(self.columns, keys, folds.by_value)
            self._hashes[folds.keys] = np.concatenate(list(parts))
        return (self._hashes[folds.keys] % folds.number).astype(np.int8)
