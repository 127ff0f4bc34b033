"""Streams batches to Parquet or CSV."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv
import pyarrow.parquet as pq

from entropy_assets.errors import DataError, listing
from entropy_assets.files import Location, as_path, is_remote, refuse_overwriting
from entropy_assets.progress import log
from entropy_assets.spelling import TEXT
from entropy_assets.tables.table import TEXT_TYPES, Header

_FORMULA = r"^([=@\t\r]|[+-].*[^\d.,]|[+-]$)"


def output_path(out: Location, source: Header) -> Path:
    """`out`, once it is known to be a file that we can write and do not read."""
    path = as_path(out)
    if not path.name.lower().endswith((".parquet", ".csv", ".csv.gz")):
        raise DataError(
            f"Cannot tell what to write to {path}. End the name in .parquet, .csv or .csv.gz."
        )
    if source.is_spread and (is_remote(path) or path.suffix.lower() != ".parquet"):
        raise DataError(
            f"Spark cannot write {path}. Name a .parquet on a folder that its workers share, "
            "or save the encoded DataFrame yourself."
        )
    refuse_overwriting(path, source.paths)
    return path


def write_batches(batches: Iterator[pa.Table], path: Path) -> None:
    """There must be a first batch, to give the schema."""
    is_parquet = path.suffix.lower() == ".parquet"
    guarded: dict[str, None] = {}
    tables = batches if is_parquet else (_inert(batch, guarded) for batch in batches)
    first, kind = next(tables), pq.ParquetWriter if is_parquet else csv.CSVWriter
    with pa.output_stream(path) as stream, _opened(kind, stream, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)
    if guarded:
        log.warning(
            "Some values of %s begin as formulas do, so the CSV file has an apostrophe before "
            "them. Write Parquet to keep them exactly.",
            listing(guarded, 20),
        )


def _opened(kind: Any, stream: pa.NativeFile, schema: pa.Schema) -> Any:
    try:
        return kind(stream, schema)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid) as error:
        raise DataError(
            f"A carried column has a type that this kind of file cannot hold ({error}). "
            "Cast it to text."
        ) from error


def as_written(name: str, table: Header) -> str:
    """The name under which a column stands in a file of ours."""
    return re.sub(_FORMULA, r"'\1", name) if table.is_text else name


def _inert(batch: pa.Table, guarded: dict[str, None]) -> pa.Table:
    """An apostrophe keeps a spreadsheet from running a cell. `guarded` gains such columns."""
    columns = []
    for name, cells in zip(batch.column_names, batch.columns, strict=True):
        stored = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
        if stored in (*TEXT_TYPES, pa.string_view()):
            text = (
                cells.cast(pa.dictionary(cells.type.index_type, TEXT))
                if stored != cells.type
                else cells
            )
            text = text.cast(TEXT)
            cells = pc.replace_substring_regex(text, _FORMULA, r"'\1")
            guarded |= {} if cells.equals(text) else {name: None}
        columns.append(cells)
    return pa.table(columns, names=[re.sub(_FORMULA, r"'\1", name) for name in batch.column_names])
