"""Starts or finds Spark, and gives it tables."""

import os
import shutil
import warnings
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.errors import OptionError
from entropy_assets.files import as_path, is_location, is_remote
from entropy_assets.model.entropy_map import EntropyMap
from entropy_assets.model.slots import ValueType
from entropy_assets.model.spec import Reading
from entropy_assets.sources.columns import Columns
from entropy_assets.sources.opening import find_files, format_of, open_table
from entropy_assets.sources.table import name_key


def spark_session() -> Any:
    try:
        from pyspark.sql import SparkSession
    except ImportError as error:
        raise OptionError("The Spark engine needs PySpark. Install the extra spark, and Java 17.") from error
    if session := SparkSession.getActiveSession():
        return session
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        raise OptionError("The Spark engine needs Java 17 or later. Install it, or set JAVA_HOME.")
    return SparkSession.builder.appName("entropy-assets").config("spark.ui.showConsoleProgress", "false").getOrCreate()


def read_with_spark(data: Any, reading: Reading, emap: EntropyMap | None) -> Any:
    """Spark reads Parquet where it lies. Anything else is read and typed here first, and must fit on this machine."""
    if is_location(data) and format_of(find_files(data)[0][0]) == "Parquet":
        frame = spark_session().read.parquet(spark_path(data))
        return frame.drop(*(name for name in frame.columns if name.startswith("__index_level_")))
    columns = Columns(open_table(data, reading), reading, emap.written if emap else None)
    types = {name_key(slots.column): slots.type for lookup in (emap.plan if emap else ()) for slots in lookup.axes}
    names = [
        name for name in columns.table.names if name_key(name) not in map(name_key, getattr(reading, "exclude", ()))
    ]
    typed = {name: _typed(columns, name, types.get(name_key(name))) for name in names}
    typed |= {name: pa.nulls(columns.table.rows, pa.string()) for name in columns.table.names if name not in typed}
    return from_arrow(spark_session(), pa.table({name: typed[name] for name in columns.table.names}))


def from_arrow(session: Any, table: pa.Table) -> Any:
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # about pandas, which this does not use
        return session.createDataFrame(table)


def blanked(frame: Any, names: Sequence[str]) -> Any:
    """The frame with nothing but nulls in the named columns."""
    from pyspark.sql.functions import lit

    private = set(map(name_key, names))
    return frame.withColumns({name: lit(None).cast("string") for name in frame.columns if name_key(name) in private})


def spark_path(location: Any) -> str:
    path = as_path(location)
    return str(path).replace("s3://", "s3a://", 1) if is_remote(path) else str(path.absolute())


def _typed(columns: Columns, name: str, known: ValueType | None) -> pa.Array:
    column = columns.read(name, known, {}) if known else columns.infer(name)
    parts = []
    for values in column.read():
        if values.type == "text":
            indices, spelled = values.coded()
            parts.append(pc.if_else(columns.markers_among(spelled), None, spelled).take(indices).cast(pa.string()))
        else:
            parts.append(values.data.cast(pa.timestamp("us", "UTC")) if values.type == "datetime" else values.data)
    return pa.chunked_array(parts)
