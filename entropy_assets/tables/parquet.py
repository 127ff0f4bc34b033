"""Parquet files, read a column or a batch at a time. Folders named `key=value` add columns.

The files are read one by one: the scanner of `pyarrow.dataset` holds five times the memory.
"""

import errno
import json
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from entropy_assets import settings
from entropy_assets.errors import DataError
from entropy_assets.files import is_remote, reaching, read_each
from entropy_assets.model import STAMP, STAMP_BESIDE_FILES
from entropy_assets.spelling import if_plain
from entropy_assets.tables.expected import Expected
from entropy_assets.tables.table import (
    TEXT_TYPES,
    Batch,
    Table,
    as_pandas,
    batch_rows,
    bytes_kept_in_memory,
    concatenated,
    contiguous,
    joined,
    refuse_other_columns,
    stamp_in,
)
from entropy_assets.tables.unchanged import Unchanged

_CODED_TEXT = pa.dictionary(pa.int32(), pa.string())
_EVERY_YEAR = {"coerce_int96_timestamp_unit": "us"}  # in nanoseconds, 9999 wraps around to 1816
_BYTES_OF_A_SMALL_FILE = 1 << 20


class ParquetTable(Table):
    def __init__(self, paths: Sequence[Path], root: Path, origin: str, expected: Expected) -> None:
        self._root, self._unchanged = root, Unchanged(paths)
        self._footers, schemas = zip(*read_each(self._footer, paths, root), strict=True)
        self._schema = _common_schema(schemas, paths)
        self._partitions = partition_columns(paths, root, self._schema.names, expected)
        self._fields = [
            *(field for field in self._schema if not field.name.startswith("__index_level_")),
            *(pa.field(name, values.type) for name, values in self._partitions.items()),
        ]
        # Spark and Hive, which write INT96, mean UTC by it.
        self.in_utc = {own.path for own in self._footers[0].schema if own.physical_type == "INT96"}
        self.rows = sum(footer.num_rows for footer in self._footers)
        super().__init__([field.name for field in self._fields], origin, paths)
        size = sum(
            own.row_group(at).total_byte_size
            for own in self._footers
            for at in range(own.num_row_groups)
        )
        self._is_scattered = size < min(
            _BYTES_OF_A_SMALL_FILE * (len(paths) - 1), bytes_kept_in_memory()
        )
        self._coded = set() if self._is_scattered else _repetitive_text(self._schema, self._footers)

    def type_name(self, position: int) -> str:
        return str(self._fields[position].type)

    def stamp(self) -> dict[str, Any]:
        beside = self._root / STAMP_BESIDE_FILES
        if self._root.suffix == ".parquet" and beside.is_file():
            return json.loads(beside.read_bytes())
        return stamp_in(self._schema) if len(self.paths) == 1 else {}

    def column_at(self, position: int) -> pa.ChunkedArray:
        field = self._fields[position]
        pieces = [piece for (piece,) in self._pieces([field], max(self.rows, 1))]
        return pa.chunked_array(pieces or [pa.array([], field.type)])

    def batches(self, names: Sequence[str], size: int | None = None) -> Iterator[Batch]:
        if not self.rows:
            return super().batches(names)
        fields = [self._fields[self.position(name)] for name in names]
        pieces = self._pieces(fields, size or batch_rows(len(names)))
        return (dict(zip(names, piece, strict=True)) for piece in pieces)

    def as_stored(self, name: str, part: pa.Array) -> pa.Array:
        return part.cast(self._fields[self.position(name)].type)

    def _pieces(self, fields: Sequence[pa.Field], size: int) -> Iterator[list[pa.Array]]:
        """Consecutive slices of some columns, in the types that all the files share."""
        if not self._is_scattered:
            return joined(self._streamed(fields, size), size)
        columns = [self._gathered[field.name] for field in fields]
        starts = range(0, self.rows, size)
        return ([own.slice(start, size) for own in columns] for start in starts)

    def _streamed(self, fields: Sequence[pa.Field], size: int) -> Iterator[list[pa.Array]]:
        stored = [field.name for field in fields if field.name not in self._partitions]
        for at in range(len(self.paths)):
            with self._file(at, self._coded.intersection(stored)) as file:
                for batch in file.iter_batches(size, columns=stored, use_threads=len(stored) > 1):
                    yield [self._conformed(batch, field, at) for field in fields]

    @cached_property
    def _gathered(self) -> dict[str, pa.Array]:
        """To open a small file costs more than to read it, so each is read once, whole."""

        def read(at: int) -> pa.Table:
            with self._file(at, ()) as file:
                return file.read(use_threads=False).replace_schema_metadata()

        with ThreadPoolExecutor(settings.threads()) as pool:
            parts = list(pool.map(read, range(len(self.paths))))
        whole = concatenated(parts, f"The files beside {self.paths[0]}")
        owners = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        stored = {name: contiguous(whole[name]) for name in whole.column_names}
        return stored | {key: own.take(owners) for key, own in self._partitions.items()}

    def _footer(self, path: Path) -> tuple[pq.FileMetaData, pa.Schema]:
        with self._unchanged.throughout(path), _opened(path) as source:
            file = pq.ParquetFile(source, **_EVERY_YEAR)
            return file.metadata, file.schema_arrow

    @contextmanager
    def _file(self, at: int, coded: Collection[str]) -> Iterator[pq.ParquetFile]:
        path = self.paths[at]
        with self._unchanged.throughout(path), _opened(path) as source:
            yield pq.ParquetFile(
                source,
                metadata=self._footers[at],
                read_dictionary=list(coded),
                pre_buffer=is_remote(path),
                **_EVERY_YEAR,
            )

    def _conformed(self, batch: pa.RecordBatch, field: pa.Field, file_index: int) -> pa.Array:
        if field.name in self._partitions:
            return pa.repeat(self._partitions[field.name][file_index], len(batch))
        column, common = batch[field.name], _CODED_TEXT if field.name in self._coded else field.type
        return column if column.type == common else column.cast(common)


def read_published(path: Any) -> pd.DataFrame:
    """An encoded table, with its stamp."""
    with reaching(path, "read"):
        remote = {"filesystem": path.fs} if is_remote(path) else {}
        table = pq.read_table(
            path.path if remote else path, partitioning=None, **remote, **_EVERY_YEAR
        )
    frame = as_pandas(table)
    frame.attrs = {STAMP: stamp_in(table.schema) or stamp_of(path)}
    return frame


def stamp_of(path: Path) -> dict[str, Any]:
    """What encoding recorded in a published table; nothing if it is absent, or is not ours."""
    with reaching(path, "read"), suppress(FileNotFoundError, pa.ArrowInvalid):
        if not is_remote(path) and path.is_dir():
            return json.loads((path / STAMP_BESIDE_FILES).read_bytes())
        while True:
            try:
                with path.open("rb") as file:
                    return stamp_in(pq.read_schema(file))
            except OSError as error:
                if error.errno != errno.EBUSY:  # an object was replaced between two requests
                    raise
    return {}


@contextmanager
def _opened(path: Any) -> Iterator[Any]:
    try:
        with (
            path.open("rb", cache_type="none") if is_remote(path) else pa.OSFile(str(path)) as file
        ):
            yield file
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"Cannot read {path} as Parquet ({error}). Export it again.") from error


def _repetitive_text(schema: pa.Schema, footers: Sequence[pq.FileMetaData]) -> set[str]:
    """Text stored as short codes. Read as a dictionary it needs no hashing; other text swells."""
    groups = [own.row_group(at) for own in footers for at in range(own.num_row_groups)]
    coded = {field.name for field in schema if field.type in TEXT_TYPES} if groups else set()
    for group in groups:
        for chunk in map(group.column, range(group.num_columns) if coded else ()):
            is_large = group is groups[0] and chunk.total_uncompressed_size >= 4 * group.num_rows
            # Arrow cannot read delta-encoded text as a dictionary.
            if is_large or (chunk.path_in_schema in coded and "DELTA" in "".join(chunk.encodings)):
                coded.discard(chunk.path_in_schema)
    return coded


def _common_schema(schemas: Sequence[pa.Schema], paths: Sequence[Path]) -> pa.Schema:
    refuse_other_columns([schema.names for schema in schemas], paths)
    try:
        return (
            pa.unify_schemas(schemas, promote_options="permissive") if schemas[1:] else schemas[0]
        )
    except pa.ArrowException as error:
        raise DataError(
            f"The files beside {paths[0]} disagree on a type ({error}). Export them alike."
        ) from error


def partition_columns(
    paths: Sequence[Path], root: Path, stored: Sequence[str], expected: Expected
) -> dict[str, pa.Array]:
    """For each partition key, its value in each file. They are read as text, to keep 007 whole."""
    folders = [path.parts[len(root.parts) : -1] for path in paths]
    keys = dict.fromkeys(part.split("=")[0] for parts in folders for part in parts if "=" in part)
    hive = ds.HivePartitioning(pa.schema({key: pa.string() for key in keys if key not in stored}))
    found = [ds.get_partition_keys(hive.parse("/".join(parts) + "/")) for parts in folders]
    texts = {
        key: [None if own.get(key) == "NULL" else own.get(key) for own in found]
        for key in hive.schema.names
    }
    return {
        key: if_plain(
            pa.array(own, pa.string()), [] if expected.fitted_type(key) == "text" else [pa.int64()]
        )
        for key, own in texts.items()
    }
