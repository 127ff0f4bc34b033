"""Files and frames to columns of cells, and back."""

from entropy_assets.tables.frames import exactly_as_pandas, stacked_frames
from entropy_assets.tables.opening import format_of, open_table
from entropy_assets.tables.parquet import read_published, stamp_of
from entropy_assets.tables.table import (
    TEXT_TYPES,
    ArrowTable,
    Batch,
    Header,
    Table,
    contiguous,
    name_key,
    staged,
)
from entropy_assets.tables.unchanged import Unchanged
from entropy_assets.tables.writing import as_written, output_path, write_batches
