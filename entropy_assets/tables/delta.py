"""The live rows of a Delta table. Its folder also holds files that its log has removed."""

from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.fs

from entropy_assets.errors import DataError, OptionError
from entropy_assets.files import DELTA_LOG, is_remote, reaching
from entropy_assets.settings import scratch_folder
from entropy_assets.tables.table import staged


def read_delta(folder: Any) -> pa.Table:
    try:
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaError
    except ImportError as error:
        raise OptionError(f"{folder} is a Delta table. Install the extra delta.") from error

    with reaching(folder, "read"), scratch_folder() as scratch:
        # Through our own connection, deltalake needs no credentials and no address of its own.
        if is_remote(folder):
            folder.fs.get((folder / DELTA_LOG).path, str(scratch / DELTA_LOG), recursive=True)
        try:
            log = DeltaTable(scratch if is_remote(folder) else folder.resolve())
            live = log.to_pyarrow_dataset(
                filesystem=_files_in(folder),
                parquet_read_options=ds.ParquetReadOptions(coerce_int96_timestamp_unit="us"),
            )
            added = pa.table(log.get_add_actions()).select(["path", "modification_time"])
            written = {
                unquote(path): time for path, time in zip(*added.to_pydict().values(), strict=True)
            }
            # The log has no order of its own, and a row's fold may follow its position.
            parts = sorted(
                live.get_fragments(), key=lambda own: (written.get(own.path, 0), own.path)
            )
            batches = (batch for part in parts for batch in part.to_batches(live.schema))
            return staged(live.schema, batches)
        except (DeltaError, pa.ArrowException) as error:
            raise DataError(
                f"Cannot read the Delta table {folder} ({str(error).split('. ')[0]}). "
                "Pass it as a Spark DataFrame, or export it as Parquet."
            ) from error


def _files_in(folder: Any) -> pyarrow.fs.FileSystem:
    if is_remote(folder):
        remote = pyarrow.fs.PyFileSystem(pyarrow.fs.FSSpecHandler(folder.fs))
        return pyarrow.fs.SubTreeFileSystem(folder.path, remote)
    return pyarrow.fs.SubTreeFileSystem(
        Path(folder).resolve().as_posix(), pyarrow.fs.LocalFileSystem()
    )
