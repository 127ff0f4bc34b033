"""A table that arrives once, as a stream: kept in memory if it is small, and else on disk."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from entropy_assets import settings
from entropy_assets.tables.table import (
    ArrowTable,
    Batch,
    Table,
    batch_rows,
    bytes_kept_in_memory,
    first_past,
    joined,
)


def kept(
    stream: pa.RecordBatchReader,
    origin: str = "the table",
    paths: Sequence[Path] = (),
    restore: Callable[[pa.Table], Any] | None = None,
) -> Table:
    """Reads the stream to its end, so that its source is free again."""
    batches, is_large = first_past(bytes_kept_in_memory(), stream)
    if not is_large:
        return ArrowTable(
            pa.Table.from_batches(batches, stream.schema), origin, paths, None, restore
        )
    first = (batches.pop(0) for _ in range(len(batches)))  # each is freed once it is written
    table = _SpilledTable(stream.schema, chain(first, stream), origin, paths)
    table.restore = restore
    return table


class _SpilledTable(Table):
    """In Arrow's own format, which keeps every type, and is read a few columns at a time."""

    def __init__(
        self,
        schema: pa.Schema,
        batches: Iterable[pa.RecordBatch],
        origin: str,
        paths: Sequence[Path],
    ) -> None:
        super().__init__(schema.names, origin, paths)
        self._schema, self.rows = schema, 0
        # The system deletes the file with its last descriptor, however the process ends.
        with settings.scratch_file() as file:
            with pa.ipc.new_file(file, schema) as writer:
                for batch in batches:
                    writer.write_batch(batch)
                    self.rows += len(batch)
            file.flush()
            self._file = pa.OSFile(os.dup(file.fileno()))

    def type_name(self, position: int) -> str:
        return str(self._schema.field(position).type)

    def column_at(self, position: int) -> pa.ChunkedArray:
        return pa.chunked_array([own for (own,) in self._pieces([position], self.rows)])

    def batches(self, names: Sequence[str], size: int | None = None) -> Iterator[Batch]:
        size = size or batch_rows(len(names))
        pieces = joined(self._pieces(list(map(self.position, names)), size), size)
        return (dict(zip(names, piece, strict=True)) for piece in pieces)

    def _pieces(self, positions: list[int], most_rows: int) -> Iterator[list[pa.Array]]:
        read = sorted(set(positions))
        options = pa.ipc.IpcReadOptions(included_fields=read, use_threads=False)
        reader = pa.ipc.open_file(self._file, options=options)
        for batch in map(reader.get_batch, range(reader.num_record_batches)):
            columns = dict(zip(read, batch.columns, strict=True))
            for start in range(0, len(batch), most_rows):
                yield [columns[at].slice(start, most_rows) for at in positions]
