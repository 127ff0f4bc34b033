"""Parquet files, read a column or a batch at a time. Folders named `key=value` add columns.

The files are read one by one: the scanner of `pyarrow.dataset` holds five times the memory.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from entropy_assets.errors import DataError
from entropy_assets.files import is_remote
from entropy_assets.model.stamps import STAMP_BESIDE_FILES
from entropy_assets.tables.table import (
    Batch,
    Table,
    batch_rows,
    contiguous,
    refuse_other_columns,
    stamp_in,
)

_NULL_PARTITION = ("__HIVE_DEFAULT_PARTITION__", "NULL")


class ParquetTable(Table):
    def __init__(self, paths: Sequence[Path], root: Path, origin: str) -> None:
        self._root, self._footers = root, {}
        for path in paths:
            with _naming(path), _opened(path) as file:
                self._footers[path] = pq.read_metadata(file)
        self._schema = _common_schema(
            {p: f.schema.to_arrow_schema() for p, f in self._footers.items()}
        )
        self._partitions = partition_columns(paths, root, self._schema.names)
        self._stored = [
            name for name in self._schema.names if not name.startswith("__index_level_")
        ]
        self._stored += self._partitions
        self._repetitive = _repetitive_text(self._schema, self._footers[paths[0]])
        super().__init__(
            self._stored, sum(f.num_rows for f in self._footers.values()), origin, paths
        )

    def type_name(self, position: int) -> str:
        name = self._stored[position]
        return str(
            (self._partitions[name] if name in self._partitions else self._schema.field(name)).type
        )

    def stamp(self) -> dict[str, Any]:
        if (
            beside := self._root / STAMP_BESIDE_FILES
        ).is_file() and self._root.suffix == ".parquet":
            return json.loads(beside.read_bytes())
        return stamp_in(self._schema) if len(self.paths) == 1 else {}

    def column_at(self, position: int) -> pa.Array:
        name = self._stored[position]
        pieces = []
        for index, path in enumerate(self.paths):
            with _naming(path), self._open(path, [name]) as file:
                stored = file.read([name] if name in self._schema.names else [], use_threads=False)
                pieces.append(self._conformed(stored, index, name))
        return contiguous(pa.chunked_array(pieces))

    def batches(self, names: Sequence[str], size: int | None = None) -> Iterator[Batch]:
        if not self.rows:
            yield from super().batches(names)
        stored = {name: self._stored[self.position(name)] for name in names}
        in_file = [name for name in stored.values() if name not in self._partitions]
        for index, path in enumerate(self.paths):
            with _naming(path), self._open(path, in_file) as file:
                for batch in file.iter_batches(size or batch_rows(len(names)), columns=in_file):
                    yield {name: self._conformed(batch, index, stored[name]) for name in names}

    def as_stored(self, name: str, part: pa.Array) -> pa.Array:
        stored = self._stored[self.position(name)]
        return part if stored in self._partitions else part.cast(self._schema.field(stored).type)

    @contextmanager
    def _open(self, path: Path, names: Sequence[str]) -> Iterator[pq.ParquetFile]:
        text = [name for name in names if name in self._repetitive]
        with _opened(path) as file:
            yield pq.ParquetFile(
                file, metadata=self._footers[path], read_dictionary=text, pre_buffer=is_remote(path)
            )

    def _conformed(self, stored: pa.Table | pa.RecordBatch, file_index: int, name: str) -> pa.Array:
        if name in self._partitions:
            return pa.repeat(self._partitions[name][file_index], self._rows_of(stored, file_index))
        column, common = contiguous(stored.column(name)), self._schema.field(name).type
        if name in self._repetitive:
            common = pa.dictionary(pa.int32(), pa.string())
        return column if column.type == common else column.cast(common)

    def _rows_of(self, stored: pa.Table | pa.RecordBatch, file_index: int) -> int:
        whole_file = isinstance(stored, pa.Table)
        return self._footers[self.paths[file_index]].num_rows if whole_file else stored.num_rows


def _opened(path: Path) -> Any:
    return path.open("rb", cache_type="none") if is_remote(path) else pa.OSFile(str(path))  # type: ignore[call-overload]


def _repetitive_text(schema: pa.Schema, footer: pq.FileMetaData) -> set[str]:
    """Text stored as short codes. Read as a dictionary it needs no hashing; other text swells."""
    if not footer.num_row_groups:
        return set()
    first = footer.row_group(0)
    chunks = (first.column(at) for at in range(first.num_columns))
    coded = {
        chunk.path_in_schema
        for chunk in chunks
        if chunk.total_uncompressed_size < 4 * first.num_rows
    }
    return {field.name for field in schema if field.name in coded and _is_text(field.type)}


def _is_text(arrow_type: pa.DataType) -> bool:
    return pa.types.is_string(arrow_type) or pa.types.is_large_string(arrow_type)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"Cannot read {path} as Parquet ({error}). Export it again.") from error


def _common_schema(schemas: dict[Path, pa.Schema]) -> pa.Schema:
    first, *others = schemas
    refuse_other_columns([schema.names for schema in schemas.values()], list(schemas))
    try:
        return (
            pa.unify_schemas(list(schemas.values()), promote_options="permissive")
            if others
            else schemas[first]
        )
    except pa.ArrowException as error:
        raise DataError(
            f"The files beside {first} disagree on a type ({error}). Export them alike."
        ) from error


def partition_columns(
    paths: Sequence[Path], root: Path, stored: Sequence[str]
) -> dict[str, pa.Array]:
    """For each partition key, its value in each file."""
    folders = [
        dict(part.split("=", 1) for part in path.parts[len(root.parts) : -1] if "=" in part)
        for path in paths
    ]
    columns = {}
    for key in dict.fromkeys(key for folder in folders for key in folder if key not in stored):
        texts = [folder.get(key, _NULL_PARTITION[0]) for folder in folders]
        values = [None if text in _NULL_PARTITION else unquote(text) for text in texts]
        whole = all(
            value is None or (value.isdecimal() and str(int(value)) == value) for value in values
        )
        columns[key] = pa.array(values, pa.string()).cast(pa.int64() if whole else pa.string())
    return columns
