"""Keeps tables that we build on disk, mapped into memory, so that they need not fit in it."""

from collections.abc import Iterable

import pyarrow as pa

from entropy_assets import settings

_DEFAULT_BYTES = 1 << 32


def staged(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch], in_memory: int | None = None
) -> pa.Table:
    in_memory = in_memory or (settings.memory_bytes() or _DEFAULT_BYTES) // 4
    remaining, kept = iter(batches), []
    for batch in remaining:
        kept.append(batch)
        in_memory -= batch.nbytes
        if in_memory < 0:
            break
    else:
        return pa.Table.from_batches(kept, schema)
    with settings.scratch_folder() as folder:
        path = str(folder / "table.arrows")
        with pa.ipc.new_stream(path, schema) as writer:
            for part in (kept, remaining):
                for batch in part:
                    writer.write_batch(batch)
        # The mapping outlives the file's name, so nothing is left behind however the process ends.
        return pa.ipc.open_stream(pa.memory_map(path)).read_all()
