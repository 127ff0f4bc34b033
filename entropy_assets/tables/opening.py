"""Opens whatever a user passes as `data`."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from entropy_assets.errors import DataError, listing
from entropy_assets.files import (
    fetch,
    find_files,
    is_location,
    is_remote,
)
from entropy_assets.model import Reading
from entropy_assets.settings import scratch_folder
from entropy_assets.tables import systems
from entropy_assets.tables.delimited import read_delimited
from entropy_assets.tables.frames import as_arrow, open_frame
from entropy_assets.tables.parquet import ParquetTable, partition_columns
from entropy_assets.tables.table import ArrowTable, Table, name_key, refuse_other_columns
from entropy_assets.tables.workbooks import read_sheet

_FORMATS = {
    **dict.fromkeys((".parquet", ".pq", ".parq"), "Parquet"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbook"),
    **dict.fromkeys((".duckdb", ".ddb", ".db"), "DuckDB"),
    **dict.fromkeys(systems.READERS, "Stata or SAS"),
}


def open_table(data: Any, reading: Reading | None = None) -> Table:
    if not is_location(data):
        return open_frame(data)
    reading, origin = reading or Reading(), str(data)
    paths, root = find_files(data)
    formats = {format_of(path) for path in paths}
    if len(formats) > 1:
        raise DataError(
            f"{origin} mixes {listing(sorted(formats))} files. Use a glob that picks one kind."
        )
    if formats == {"Parquet"}:
        return ParquetTable(paths, root, origin)
    read = [_read(path, reading) for path in paths]
    parts, delimiter = [part for part, _ in read], read[0][1]
    for key, values in partition_columns(paths, root, parts[0].column_names).items():
        values = values.cast(pa.string()) if delimiter else values
        parts = [
            part.append_column(key, pa.repeat(value, len(part)))
            for part, value in zip(parts, values, strict=True)
        ]
    return ArrowTable(_stacked(parts, paths) if parts[1:] else parts[0], origin, paths, delimiter)


def _read(path: Path, reading: Reading) -> tuple[pa.Table, str | None]:
    """A file that is read whole, and its delimiter if every cell is text."""
    if is_remote(path):
        with scratch_folder() as folder:
            return _read(fetch(path, folder), reading)
    match format_of(path):
        case "DuckDB":
            return systems.read_database_table(path, reading.table), None
        case "Stata or SAS":
            return as_arrow(systems.read_statistical(path)), None
        case "workbook":
            return read_sheet(path, reading.sheet), ","
    return read_delimited(path)


def format_of(path: Path) -> str:
    return _FORMATS.get(path.suffix.lower(), "text")


def _stacked(parts: list[pa.Table], paths: list[Path]) -> pa.Table:
    keys = [[name_key(name) for name in part.column_names] for part in parts]
    refuse_other_columns(keys, paths)
    aligned = [
        part.select([names.index(name) for name in keys[0]]).rename_columns(parts[0].column_names)
        for part, names in zip(parts, keys, strict=True)
    ]
    return pa.concat_tables(aligned, promote_options="permissive")
