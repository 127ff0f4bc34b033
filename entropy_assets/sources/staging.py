"""Keeps tables that we build on disk, mapped into memory, so that they need not fit in it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

_BYTES_KEPT_IN_MEMORY = 1 << 28


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="entropy-assets-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def staged(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch], in_memory: int = _BYTES_KEPT_IN_MEMORY
) -> pa.Table:
    remaining, kept = iter(batches), []
    for batch in remaining:
        kept.append(batch)
        in_memory -= batch.nbytes
        if in_memory < 0:
            break
    else:
        return pa.Table.from_batches(kept, schema)
    with scratch_folder() as folder:
        path = str(folder / "table.arrows")
        with pa.ipc.new_stream(path, schema) as writer:
            for part in (kept, remaining):
                for batch in part:
                    writer.write_batch(batch)
        # The mapping outlives the file's name, so nothing is left behind however the process ends.
        return pa.ipc.open_stream(pa.memory_map(path)).read_all()
