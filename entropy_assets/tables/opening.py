"""Opens whatever a user passes as `data`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from entropy_assets.errors import DataError, listing
from entropy_assets.files import (
    DELTA_LOG,
    fetch,
    find_files,
    is_location,
    is_remote,
)
from entropy_assets.model import EntropyMap, Reading, Spec
from entropy_assets.settings import scratch_folder
from entropy_assets.tables import statistical
from entropy_assets.tables.databases import streamed_table
from entropy_assets.tables.delimited import read_delimited
from entropy_assets.tables.delta import read_delta
from entropy_assets.tables.expected import NOTHING, Expected
from entropy_assets.tables.frames import open_frame
from entropy_assets.tables.parquet import ParquetTable, partition_columns
from entropy_assets.tables.streams import kept
from entropy_assets.tables.table import (
    ArrowTable,
    Table,
    concatenated,
    name_key,
    refuse_other_columns,
    staged,
)
from entropy_assets.tables.unchanged import Unchanged
from entropy_assets.tables.workbooks import read_sheet

_FORMATS = {
    **dict.fromkeys((".parquet", ".pq", ".parq"), "Parquet"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbook"),
    **dict.fromkeys((".duckdb", ".ddb", ".db"), "DuckDB"),
    **dict.fromkeys(statistical.FORMATS, "Stata or SAS"),
}


class _Part(NamedTuple):
    """A file that is read whole."""

    data: pa.Table
    delimiter: str | None = None  # if every cell is text
    labels: statistical.Labels | None = None


def open_table(data: Any, reading: Reading | None = None, emap: EntropyMap | None = None) -> Table:
    """With `emap`, the table is a batch for it."""
    if not is_location(data):
        return open_frame(data)
    reading, origin = reading or Reading(), str(data)
    paths, root = find_files(data)
    formats = {format_of(path) for path in paths}
    if len(formats) > 1:
        raise DataError(
            f"{origin} mixes {listing(sorted(formats))} files. Use a glob that picks one kind."
        )
    spec = emap.spec if emap else reading
    expected = Expected(spec, emap) if isinstance(spec, Spec) else NOTHING
    if formats == {"Parquet"}:
        return ParquetTable(paths, root, origin, expected)
    if formats == {"Delta"}:
        folders = list(dict.fromkeys(path.parent.parent for path in paths))
        return ArrowTable(_stacked(list(map(read_delta, folders)), folders), origin, paths)
    if formats == {"DuckDB"} and not (paths[1:] or partition_columns(paths, root, [], expected)):
        with _at_hand(paths[0]) as path, streamed_table(path, reading.table) as stream:
            table = kept(stream, origin, paths)
        table.expected = expected
        return table
    # A database is read in a transaction, and its file changes with any table in it.
    with Unchanged([] if formats == {"DuckDB"} else paths).throughout():
        read = [_read(path, reading, expected) for path in paths]
    parts, delimiter = [own.data for own in read], read[0].delimiter
    for key, values in partition_columns(paths, root, parts[0].column_names, expected).items():
        values = values.cast(pa.string()) if delimiter else values
        parts = [
            part.append_column(key, pa.repeat(value, len(part)))
            for part, value in zip(parts, values, strict=True)
        ]
    table = ArrowTable(_stacked(parts, paths), origin, paths, delimiter)
    table.expected = expected
    table.labels = {table.resolve(name): own for name, own in _shared_labels(read).items()}
    return table


def _shared_labels(read: list[_Part]) -> statistical.Labels:
    """Two files may give one code different labels, and then it stands for neither."""
    shared: statistical.Labels = {}
    for name, labels in (pair for part in read for pair in (part.labels or {}).items()):
        known = shared.get(name, labels)
        shared[name] = {code: text for code, text in labels.items() if known.get(code) == text}
    return shared


def _read(location: Path, reading: Reading, expected: Expected) -> _Part:
    with _at_hand(location) as path:
        match format_of(path):
            case "DuckDB":
                with streamed_table(path, reading.table) as stream:
                    return _Part(staged(stream.schema, stream))
            case "Stata or SAS":
                data, labels = statistical.read_statistical(path, reading.encoding, expected)
                return _Part(data, labels=labels)
            case "workbook":
                return _Part(read_sheet(path, reading.sheet, expected), ",")
        return _Part(*read_delimited(path, reading.encoding, expected.spec.encoding))


@contextmanager
def _at_hand(path: Path) -> Iterator[Path]:
    """A remote file is copied to this machine."""
    if not is_remote(path):
        yield path
        return
    with scratch_folder() as folder:
        yield fetch(path, folder)


def format_of(path: Path) -> str:
    return "Delta" if path.parent.name == DELTA_LOG else _FORMATS.get(path.suffix.lower(), "text")


def _stacked(parts: list[pa.Table], paths: list[Path]) -> pa.Table:
    if not parts[1:]:
        return parts[0]
    keys = [[name_key(name) for name in part.column_names] for part in parts]
    refuse_other_columns(keys, paths)
    aligned = [
        part.select([names.index(name) for name in keys[0]]).rename_columns(parts[0].column_names)
        for part, names in zip(parts, keys, strict=True)
    ]
    return concatenated(aligned, f"The files beside {paths[0]}")
