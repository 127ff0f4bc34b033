"""Keeps every step of a run on the same rows, and reads them once where steps share a process."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

import pyarrow as pa

from entropy_assets.batches import Batch, open_batch
from entropy_assets.drafts import replacing
from entropy_assets.engines.opening import Engine, is_spark_frame, open_rows
from entropy_assets.errors import DataError
from entropy_assets.files import Files, Location, find_files, is_location
from entropy_assets.fitting.roles import assign_roles
from entropy_assets.fitting.training import Training, prepare
from entropy_assets.model import EntropyMap, Spec
from entropy_assets.store import Root
from entropy_assets.tables import format_of, name_key, open_table, output_path, write_batches


@dataclass(frozen=True)
class Snapshot:
    """Where a run's rows are. `stamp` changes if any of those files does."""

    location: Location | Files
    origin: str
    stamp: str
    spec: Spec

    def verify(self) -> None:
        if _stamp(self.location) != self.stamp:
            raise DataError(
                f"{self.origin} changed after the source asset read it. Run again from the source."
            )

    def as_batch(self, emap: EntropyMap, engine: Engine) -> Batch:
        reading = {"sheet": self.spec.sheet, "table": self.spec.table}
        batch = open_batch(emap, self.location, engine, **reading)
        batch.rows.table.origin = self.origin
        return batch


class Snapshots:
    """One for each process of a run."""

    def __init__(self, root: Root, engine: Engine) -> None:
        self._staging, self._out, self._engine = root.staging, root.encoded, engine
        self._opened: dict[str, Training] = {}

    def take(self, data: Any, origin: str, spec: Spec) -> Snapshot:
        """A file is read where it lies. A frame is staged as Parquet, for other processes."""
        # A database is staged too: its file changes whenever any other table in it does.
        if not is_location(data) or format_of(find_files(data)[0][0]) == "DuckDB":
            path = self._staging / f"{uuid4().hex}.parquet"
            stage = _stage_on_spark if is_spark_frame(data) else _stage
            with replacing(path) as draft:
                stage(data, spec, draft)
            data = path
        return Snapshot(data, origin, _stamp(data), spec)

    def training(self, snapshot: Snapshot) -> Training:
        snapshot.verify()
        if snapshot.stamp not in self._opened:
            rows = open_rows(snapshot.location, snapshot.spec, self._engine)
            rows.table.origin = snapshot.origin
            output_path(self._out, rows.table)
            self._opened[snapshot.stamp] = prepare(rows, snapshot.spec, with_folds=True)
        return self._opened[snapshot.stamp]


def _stage(data: Any, spec: Spec, path: Path) -> None:
    table = open_table(data, spec)
    spec, features = assign_roles(table, spec)
    used = {*features, *(spec.features or ()), *spec.columns, *(name for _, name in spec.roles())}
    # An excluded column is often excluded because it is private, so only its name is staged.
    blank = [name for name in spec.exclude if name_key(name) not in map(name_key, used)]
    batches = (
        pa.table(batch | {name: pa.nulls(len(batch[features[0]])) for name in blank})
        for batch in table.batches([name for name in table.names if name in used])
    )
    write_batches(batches, path)


def _stage_on_spark(frame: Any, spec: Spec, path: Path) -> None:
    from entropy_assets.engines.spark.table import blanked, spark_path

    blanked(frame, spec.unread).write.parquet(spark_path(path))


def _stamp(location: Location | Files) -> str:
    states = [
        (str(path), (state := path.stat()).st_size, state.st_mtime)
        for path in find_files(location)[0]
    ]
    return hashlib.sha256(repr(states).encode()).hexdigest()[:16]
