"""Parquet files, read a column or a batch at a time. Folders named `key=value` add columns.

The files are read one by one: the scanner of `pyarrow.dataset` holds five times the memory.
"""

import errno
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from entropy_assets.errors import DataError
from entropy_assets.files import is_remote, reaching
from entropy_assets.model import STAMP_BESIDE_FILES
from entropy_assets.spelling import if_plain
from entropy_assets.tables.table import (
    TEXT_TYPES,
    Batch,
    Table,
    batch_rows,
    refuse_other_columns,
    stamp_in,
)

_CODED_TEXT = pa.dictionary(pa.int32(), pa.string())


class ParquetTable(Table):
    def __init__(self, paths: Sequence[Path], root: Path, origin: str) -> None:
        self._root, self._footers = root, []
        for path in paths:
            with _opened(path) as file:
                self._footers.append(pq.read_metadata(file))
        self._schema = _common_schema(
            [own.schema.to_arrow_schema() for own in self._footers], paths
        )
        self._partitions = partition_columns(paths, root, self._schema.names)
        self._fields = [
            *(field for field in self._schema if not field.name.startswith("__index_level_")),
            *(pa.field(name, values.type) for name, values in self._partitions.items()),
        ]
        self._coded = _repetitive_text(self._schema, self._footers[0])
        self.rows = sum(footer.num_rows for footer in self._footers)
        super().__init__([field.name for field in self._fields], origin, paths)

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
        stored = [field.name for field in fields if field.name not in self._partitions]
        for at, (path, footer) in enumerate(zip(self.paths, self._footers, strict=True)):
            with _opened(path) as source:
                coded = list(self._coded.intersection(stored))
                file = pq.ParquetFile(
                    source, metadata=footer, read_dictionary=coded, pre_buffer=is_remote(path)
                )
                for batch in file.iter_batches(size, columns=stored, use_threads=len(stored) > 1):
                    yield [self._conformed(batch, field, at) for field in fields]

    def _conformed(self, batch: pa.RecordBatch, field: pa.Field, file_index: int) -> pa.Array:
        if field.name in self._partitions:
            return pa.repeat(self._partitions[field.name][file_index], len(batch))
        column, common = batch[field.name], _CODED_TEXT if field.name in self._coded else field.type
        return column if column.type == common else column.cast(common)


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


def _repetitive_text(schema: pa.Schema, footer: pq.FileMetaData) -> set[str]:
    """Text stored as short codes. Read as a dictionary it needs no hashing; other text swells."""
    if not footer.num_row_groups:
        return set()
    first = footer.row_group(0)
    chunks = map(first.column, range(first.num_columns))
    small = {c.path_in_schema for c in chunks if c.total_uncompressed_size < 4 * first.num_rows}
    return small & {field.name for field in schema if field.type in TEXT_TYPES}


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
    paths: Sequence[Path], root: Path, stored: Sequence[str]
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
    return {key: if_plain(pa.array(own, pa.string()), [pa.int64()]) for key, own in texts.items()}
