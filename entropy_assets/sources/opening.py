"""Opens whatever a user passes as `data`."""

import glob
import os
from pathlib import Path
from typing import Any

import pyarrow as pa

from entropy_assets.errors import DataError, listing
from entropy_assets.files import Location
from entropy_assets.model.spec import Reading
from entropy_assets.sources.delimited import read_delimited
from entropy_assets.sources.frames import open_frame
from entropy_assets.sources.parquet import ParquetTable
from entropy_assets.sources.table import ArrowTable, Table, name_key


def open_table(data: Any, reading: Reading | None = None) -> Table:
    if isinstance(data, Table):
        return data
    if not isinstance(data, str | os.PathLike):
        return open_frame(data)
    paths, root = find_files(data)
    origin = os.fspath(data)
    if _is_parquet(paths[0]):
        return ParquetTable(paths, root, origin)
    parts = [read_delimited(path) for path in paths]
    return ArrowTable(_stacked([cells for cells, _ in parts], paths), origin, paths, delimiter=parts[0][1])


def find_files(location: Location) -> tuple[list[Path], Path]:
    """The files of a path, folder or glob in a fixed order, and the folder that they share."""
    path = Path(location).expanduser()
    if path.is_file():
        return [path], path.parent
    if path.is_dir():
        root, found = path, list(path.rglob("*"))
    else:
        root = next(parent for parent in path.parents if not glob.has_magic(str(parent)))
        found = [Path(match) for match in glob.glob(str(path), recursive=True)]
    # Spark and pyarrow keep their own records under names that start with _ or a dot.
    files = [f for f in found if f.is_file() and not any(p[0] in "._" for p in f.relative_to(root).parts)]
    if not files:
        raise DataError(f"There is no file at {path}. Check the path.")
    return sorted(files), root


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq", ".parq")


def _stacked(parts: list[pa.Table], paths: list[Path]) -> pa.Table:
    first, aligned = [name_key(name) for name in parts[0].column_names], [parts[0]]
    for part, path in zip(parts[1:], paths[1:], strict=True):
        names = [name_key(name) for name in part.column_names]
        if sorted(names) != sorted(first):
            odd = listing(sorted(set(names) ^ set(first)))
            raise DataError(f"{paths[0]} and {path} differ in columns {odd}. Read them apart.")
        aligned.append(
            part.select([names.index(name) for name in first]).rename_columns(parts[0].column_names)
        )
    return pa.concat_tables(aligned)
