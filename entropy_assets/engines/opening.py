"""Opens data on the engine that is to touch its rows."""

import sys
from typing import Any, Literal

from entropy_assets.contract import Rows
from entropy_assets.engines.local.rows import LocalRows
from entropy_assets.errors import OptionError
from entropy_assets.model import EntropyMap, Reading
from entropy_assets.tables import open_table

Engine = Literal["local", "spark"]
ENGINES = ("local", "spark")


def open_rows(
    data: Any, reading: Reading, engine: str = "local", emap: EntropyMap | None = None
) -> Rows:
    """A Spark DataFrame stays on Spark, whatever `engine` says. `emap` gives new data its types."""
    if engine not in ENGINES:
        raise OptionError(f"engine cannot be {engine!r}. Choose local or spark.")
    if engine == "local" and not is_spark_frame(data):
        return LocalRows(open_table(data, reading, emap), reading, emap.at_fit if emap else None)
    from entropy_assets.engines.spark.rows import open_on_spark

    return open_on_spark(data, reading, emap, is_frame=is_spark_frame(data))


def is_spark_frame(data: Any) -> bool:
    return "pyspark.sql" in sys.modules and isinstance(data, sys.modules["pyspark.sql"].DataFrame)
