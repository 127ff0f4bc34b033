"""A table that this machine reads."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from entropy_assets.columns import Columns
from entropy_assets.contract import Encoding, Folds, Strata
from entropy_assets.database import session
from entropy_assets.engines.local.arrays import position_hashes
from entropy_assets.engines.local.encode import Encoder
from entropy_assets.engines.local.sample import LocalSample
from entropy_assets.model import EncodeReport, Kind, Reading, Slots, Written
from entropy_assets.spelling import spelled
from entropy_assets.tables import Table, write_batches

_ROWS_HASHED_AT_ONCE = 1 << 16


class LocalRows:
    def __init__(self, table: Table, reading: Reading, at_fit: Written | None = None) -> None:
        self.table, self._reading = table, reading
        self.columns = Columns(table, reading, at_fit)
        self._folds: dict[Folds, np.ndarray] = {}

    def sample(self, strata: Strata) -> LocalSample:
        return LocalSample(self.columns, strata, self._fold_of_each_row(strata.folds))

    def written(self) -> Written:
        return self.columns.written()

    def encode(self, encoding: Encoding) -> Any:
        return Encoder(self.columns, encoding, self._fold_of_each_row(encoding.folds)).result()

    def write(self, encoding: Encoding, path: Path) -> EncodeReport:
        encoder = Encoder(self.columns, encoding, self._fold_of_each_row(encoding.folds))
        write_batches(encoder.batches(), path)
        return encoder.report

    def audit(self, is_numeric: Mapping[str, bool]) -> Iterator[pa.Table]:
        columns, start = Columns(self.table, Reading(decimal=".")), 0
        with session(numeric=tuple(is_numeric.values()), table="encoded") as database:
            for batch in self.table.batches(list(is_numeric)):
                typed = [
                    columns.read_part(Slots(name, "number"), raw, start).data
                    if is_numeric[name]
                    else raw
                    for name, raw in batch.items()
                ]
                start += len(typed[0])
                database.register(encoded=pa.table({f"c{at}": own for at, own in enumerate(typed)}))
                yield database.query("scan/audit")

    def _fold_of_each_row(self, folds: Folds | None) -> np.ndarray | None:
        if folds is None:
            return None
        if folds not in self._folds:
            parts = self._by_keys(folds) if folds.keys else self._by_position(folds)
            self._folds[folds] = np.concatenate([part.astype(np.int8) for part in parts])
        return self._folds[folds]

    def _by_position(self, folds: Folds) -> Iterator[np.ndarray]:
        for start in range(0, self.table.rows, _ROWS_HASHED_AT_ONCE):
            hashes = position_hashes(start, min(_ROWS_HASHED_AT_ONCE, self.table.rows - start))
            yield (hashes >> np.uint64(32)).astype(np.uint32) % folds.number

    def _by_keys(self, folds: Folds) -> Iterator[np.ndarray]:
        kind: Kind | None = None if self.table.is_text else "categorical"
        keys = [
            replace(key, type=self.columns.infer(key, kind).type)
            for key in map(self._reading.slots, folds.keys)
        ]
        names, start = tuple(f"k{at}" for at in range(len(keys))), 0
        with session(keys=names, folds=folds.number) as database:
            for batch in self.table.batches(folds.keys):
                typed = [self.columns.read_part(key, batch[key.column], start) for key in keys]
                start += len(typed[0].data)
                database.register(
                    identities=pa.table([spelled(own.decoded()) for own in typed], names)
                )
                yield database.query("scan/folds")["fold"].to_numpy()
