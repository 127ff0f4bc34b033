"""A table whose columns load one at a time, so that memory follows the rows, not the width."""

import json
import mmap
import unicodedata
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from entropy_assets import settings
from entropy_assets.errors import DataError, listing, suggestion
from entropy_assets.model import STAMP, STAMP_IN_FILE, EncodeReport
from entropy_assets.spelling import dates, name_key
from entropy_assets.tables.expected import NOTHING

MOST_COLUMNS = 20_000
ROWS_IN_PART = 1 << 21
_CELLS_IN_BATCH = 8_000_000

TEXT_TYPES = (pa.string(), pa.large_string())

Batch = dict[str, pa.Array]
Arrays = Mapping[str, Any]
_DEFAULT_BYTES = 1 << 32


class Header(ABC):
    """A table's column names and row count. `origin` names the table in messages."""

    rows: int
    is_spread = False  # over a cluster, which writes folders of files
    delimiter: str | None = None  # of a text file; a sheet counts as delimited by commas

    def __init__(
        self, names: Sequence[object], origin: str = "the table", paths: Sequence[Path] = ()
    ) -> None:
        refuse_too_wide(len(names), origin)
        self.names = [unicodedata.normalize("NFC", str(name)).strip() for name in names]
        self.origin, self.paths = origin, tuple(paths)
        self._positions: dict[str, list[int]] = defaultdict(list)
        for position, name in enumerate(self.names):
            self._positions[name_key(name)].append(position)

    @property
    def is_text(self) -> bool:
        """Whether the cells have no types of their own."""
        return self.delimiter is not None

    @abstractmethod
    def type_name(self, position: int) -> str: ...

    def stamp(self) -> dict[str, Any]:
        """What encoding recorded in this table, if it is an encoded one."""
        return {}

    def __contains__(self, name: str) -> bool:
        return name_key(name) in self._positions

    def position(self, name: str, role: str = "column") -> int:
        """Find a column, whatever the letter case of its name."""
        positions = self._positions.get(name_key(name))
        if positions is None:
            raise DataError(
                f"The {role} {name!r} is not in {self.origin}. {suggestion(name, self.names)}"
            )
        if len(positions) > 1:
            raise DataError(
                f"Columns {listing(self.names[at] for at in positions)} of {self.origin} have the "
                "same name, letter case aside. Rename one."
            )
        return positions[0]

    def resolve(self, name: str, role: str = "column") -> str:
        return self.names[self.position(name, role)]

    def repeats(self, name: str) -> bool:
        return len(self._positions.get(name_key(name), ())) > 1

    def require_rows(self) -> None:
        if not self.rows:
            raise DataError(
                f"There are no rows in {self.origin}. Check the export or the query that made it."
            )

    def require(self, names: Sequence[str]) -> None:
        if absent := [name for name in names if name not in self]:
            raise DataError(
                f"The map needs columns that {self.origin} lacks: {listing(absent)}. Add them."
            )


class Table(Header):
    restore: Callable[[pa.Table], Any] | None = None  # to the kind of frame that this one was
    expected = NOTHING
    labels: Mapping[str, dict[str, str]] = {}  # by column and code, where they replace the codes
    in_utc: Collection[str] = ()  # columns of times that are in UTC, though their type is silent

    def column(self, name: str) -> pa.Array:
        return contiguous(self.column_at(self.position(name)))

    @abstractmethod
    def column_at(self, position: int) -> pa.Array | pa.ChunkedArray: ...

    def only_row(self) -> dict[str, Any] | None:
        """If it has just one, and Python's own values hold all that its columns' types say."""
        return None

    def as_stored(self, name: str, part: pa.Array) -> pa.Array:
        """Undo any form that the column was read in for speed."""
        return part

    def result(self, columns: Arrays, carried: Sequence[str], report: EncodeReport) -> Any:
        """Encoded columns as this kind of table, without a copy. A file gives pandas."""
        if self.restore:
            return self.restore(pa.table(dict(columns), metadata=report.file_metadata()))
        frame = pd.DataFrame({name: _to_pandas(own) for name, own in columns.items()}, copy=False)
        frame.attrs[STAMP] = report.stamp()
        return frame

    def zone(self, name: str) -> str | None:
        zone = self.zone_of(name, next(self.batches([name], 1))[name])
        return None if zone == dates.NO_ZONE else zone

    def zone_of(self, name: str, part: pa.Array) -> str:
        """As a map names it, for a part of a column of times."""
        stored = part.dictionary.type if pa.types.is_dictionary(part.type) else part.type
        return dates.UTC if name in self.in_utc else dates.zone_named(getattr(stored, "tz", None))

    def filtered(self, kept: np.ndarray, names: Sequence[str]) -> Table:
        """The rows that `kept` marks, of the named columns."""
        parts, start = [], 0
        for batch in self.batches(list(dict.fromkeys(map(self.resolve, names)))):
            rows = kept[start : (start := start + len(next(iter(batch.values()))))]
            own = {name: self.as_stored(name, part.filter(rows)) for name, part in batch.items()}
            parts.append(pa.table(own))
        table = ArrowTable(pa.concat_tables(parts), self.origin, self.paths, self.delimiter)
        table.expected, table.labels, table.in_utc = self.expected, self.labels, self.in_utc
        return table

    def parts(self, name: str) -> Iterator[pa.Array]:
        """The column whole or, if the table is long, in consecutive slices."""
        if self.rows <= ROWS_IN_PART:
            return iter([self.column(name)])
        return (batch[name] for batch in self.batches([name], ROWS_IN_PART // 8))

    def batches(self, names: Sequence[str], size: int | None = None) -> Iterator[Batch]:
        """Consecutive slices of the named columns: at least one, even with no rows."""
        columns = {name: self.column_at(self.position(name)) for name in names}
        size = size or batch_rows(len(names))
        for start in range(0, max(self.rows, 1), size):
            yield {name: contiguous(own.slice(start, size)) for name, own in columns.items()}


class ArrowTable(Table):
    def __init__(
        self,
        data: pa.Table,
        origin: str = "the table",
        paths: Sequence[Path] = (),
        delimiter: str | None = None,
        restore: Callable[[pa.Table], Any] | None = None,
    ) -> None:
        super().__init__(data.column_names, origin, paths)
        self.data, self.rows, self.delimiter, self.restore = data, len(data), delimiter, restore

    def column_at(self, position: int) -> pa.ChunkedArray:
        return self.data.column(position)

    def type_name(self, position: int) -> str:
        return str(self.data.schema.field(position).type)

    def stamp(self) -> dict[str, Any]:
        return stamp_in(self.data.schema)


def _to_pandas(values: Any) -> Any:
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    return values.to_pandas(types_mapper=pd.ArrowDtype if _has_gaps(values) else None).array


def as_pandas(table: pa.Table) -> pd.DataFrame:
    frame = table.to_pandas(ignore_metadata=True)
    for position, column in enumerate(table.columns):
        if _has_gaps(column):
            frame.isetitem(position, _to_pandas(column))
    return frame


def _has_gaps(values: pa.Array | pa.ChunkedArray) -> bool:
    """Integers with a null, which pandas would make floats, and so round."""
    return bool(values.null_count) and pa.types.is_integer(values.type)


def concatenated(parts: Sequence[pa.Table], what: str) -> pa.Table:
    try:
        return pa.concat_tables(parts, promote_options="permissive")
    except pa.ArrowException as error:
        raise DataError(f"{what} disagree on a type ({error}). Store them alike.") from error


def stamp_in(schema: pa.Schema) -> dict[str, Any]:
    return json.loads((schema.metadata or {}).get(STAMP_IN_FILE, "{}")).get(STAMP, {})


def batch_rows(columns: int) -> int:
    return max(_CELLS_IN_BATCH // max(columns, 30), 2_000)


def contiguous(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(column, pa.Array):
        return column
    if column.num_chunks == 1:
        return column.chunk(0)
    overflows = pa.types.is_string(column.type) and column.nbytes >= 2**31 - 1
    return (column.cast(pa.large_string()) if overflows else column).combine_chunks()


def joined(pieces: Iterator[list[pa.Array]], size: int) -> Iterator[list[pa.Array]]:
    """Each of at least half that size. Short ones would each be encoded, and written, alone."""
    for first in pieces:
        waiting, rows = [first], len(first[0])
        while 2 * rows < size and (following := next(pieces, None)):
            waiting.append(following)
            rows += len(following[0])
        yield [contiguous(pa.chunked_array(own)) for own in zip(*waiting, strict=True)]


def refuse_too_wide(columns: int, origin: str) -> None:
    if columns > MOST_COLUMNS:
        raise DataError(
            f"There are {columns:,} columns in {origin}; the limit is {MOST_COLUMNS:,}. Split it."
        )


def refuse_other_columns(names: Sequence[Sequence[str]], paths: Sequence[Path]) -> None:
    for own, path in zip(names, paths, strict=True):
        if odd := set(own) ^ set(names[0]):
            raise DataError(
                f"{paths[0]} and {path} differ in columns {listing(sorted(odd))}. Read them apart."
            )


def bytes_kept_in_memory() -> int:
    """Of a table that is read whole."""
    return (settings.memory_bytes() or _DEFAULT_BYTES) // 4


def first_past(size: int, batches: Iterator[pa.RecordBatch]) -> tuple[list[pa.RecordBatch], bool]:
    """Takes batches until they are past that many bytes, and says whether they are."""
    taken = []
    for batch in batches:
        taken.append(batch)
        size -= batch.nbytes
        if size < 0:
            return taken, True
    return taken, False


def staged(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch], in_memory: int | None = None
) -> pa.Table:
    """A table that, if it is large, lies on disk and is mapped into memory."""
    remaining = iter(batches)
    kept, is_large = first_past(in_memory or bytes_kept_in_memory(), remaining)
    if not is_large:
        return pa.Table.from_batches(kept, schema)
    # The system deletes the file with its last mapping, however the process ends, also on Windows.
    with settings.scratch_file() as file:
        with pa.ipc.new_stream(file, schema) as writer:
            for batch in chain(kept, remaining):
                writer.write_batch(batch)
        file.flush()
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return pa.ipc.open_stream(pa.py_buffer(mapped)).read_all()
