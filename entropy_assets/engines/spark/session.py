"""Starts or finds Spark, and gives it tables."""

import os
import shutil
import warnings
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from entropy_assets.errors import OptionError
from entropy_assets.files import as_path, is_remote
from entropy_assets.tables.table import name_key


def spark_session() -> Any:
    try:
        from pyspark.sql import SparkSession
    except ImportError as error:
        raise OptionError(
            "The Spark engine needs PySpark. Install the extra spark, and Java 17."
        ) from error
    if session := SparkSession.getActiveSession():
        return session
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        raise OptionError("The Spark engine needs Java 17 or later. Install it, or set JAVA_HOME.")
    return (
        SparkSession.builder.appName("entropy-assets")
        .config("spark.ui.showConsoleProgress", "false")
        .getOrCreate()
    )


def from_arrow(session: Any, table: pa.Table) -> Any:
    with warnings.catch_warnings(
        action="ignore", category=FutureWarning
    ):  # about pandas, which this does not use
        return session.createDataFrame(table)


def blanked(frame: Any, names: Sequence[str]) -> Any:
    """The frame with nothing but nulls in the named columns."""
    from pyspark.sql.functions import lit

    private = set(map(name_key, names))
    return frame.withColumns(
        {name: lit(None).cast("string") for name in frame.columns if name_key(name) in private}
    )


def spark_path(location: Any) -> str:
    path = as_path(location)
    return str(path).replace("s3://", "s3a://", 1) if is_remote(path) else str(path.absolute())
