"""Opens data on the engine that is to touch its rows."""

import sys
from typing import Any, Literal, Protocol

from entropy_assets.checks import CheckReport
from entropy_assets.engines.local.rows import LocalRows
from entropy_assets.errors import OptionError
from entropy_assets.fitting.encode import Encoding
from entropy_assets.fitting.fit import Training
from entropy_assets.fitting.tallies import RowCounter
from entropy_assets.model.entropy_map import EntropyMap
from entropy_assets.model.spec import Reading, Spec
from entropy_assets.tables.opening import open_table
from entropy_assets.tables.table import Header

Engine = Literal["local", "spark"]
ENGINES = ("local", "spark")


class Rows(Protocol):
    """A table, on some engine."""

    @property
    def table(self) -> Header: ...

    def training(self, spec: Spec) -> Training: ...

    def encoder(self, emap: EntropyMap) -> Encoding: ...

    def batch(self, emap: EntropyMap) -> RowCounter:
        """Counts the rows for drift."""

    def check(self, emap: EntropyMap, rows: int | None) -> CheckReport:
        """Checks them as an encoded table."""


def open_rows(
    data: Any, reading: Reading, engine: str = "local", emap: EntropyMap | None = None
) -> Rows:
    """A Spark DataFrame stays on Spark, whatever `engine` says. `emap` gives new data its columns' types."""
    if engine not in ENGINES:
        raise OptionError(f"engine cannot be {engine!r}. Choose local or spark.")
    if engine == "local" and not is_spark_frame(data):
        return LocalRows(open_table(data, reading), reading, emap)
    from entropy_assets.engines.spark.reading import read_with_spark
    from entropy_assets.engines.spark.rows import SparkRows
    from entropy_assets.engines.spark.table import SparkTable

    return SparkRows(
        SparkTable(data, reading) if is_spark_frame(data) else read_with_spark(data, reading, emap)
    )


def is_spark_frame(data: Any) -> bool:
    return "pyspark.sql" in sys.modules and isinstance(data, sys.modules["pyspark.sql"].DataFrame)
