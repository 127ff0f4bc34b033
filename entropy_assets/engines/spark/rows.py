"""A table on Spark."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from entropy_assets.contract import Encoding, Folds, Strata
from entropy_assets.database.templates import macros
from entropy_assets.engines.spark.sample import SparkSample
from entropy_assets.engines.spark.table import SparkTable, collected, spark_path
from entropy_assets.errors import DataError, OptionError
from entropy_assets.export.select import select_of
from entropy_assets.export.values import value_of
from entropy_assets.model.slots import Slots
from entropy_assets.model.stamps import STAMP, STAMP_BESIDE_FILES, EncodeReport
from entropy_assets.model.written import Written


class SparkRows:
    def __init__(self, table: SparkTable, written: Written | None = None) -> None:
        self.table = table
        self._written = written or Written()  # where this machine parsed the rows from text

    def sample(self, strata: Strata) -> SparkSample:
        return SparkSample(self.table, strata, self._fold(strata.folds))

    def written(self) -> Written:
        return self._written

    def encode(self, encoding: Encoding) -> Any:
        """Lazy: no row is read here, so the stamp has the rows only if they were counted."""
        table, fold = self.table, self._fold(encoding.folds)
        with table.views(table=table.frame) as views:
            query = select_of(encoding, views["table"], table.dialect, fold)
            frame = table.frame.sparkSession.sql(query)
        stamp = {"version": encoding.version, "out_of_fold": encoding.folds is not None}
        counted = {"rows": table.rows} if "rows" in vars(table) else {}
        names = (name for lookup in encoding.plan for name in lookup.names)
        stamped = frame.withMetadata(frame.columns[-1], {STAMP: stamp | counted})
        return stamped.toDF(*encoding.carried, *names)

    def write(self, encoding: Encoding, path: Path) -> EncodeReport:
        """A folder of Parquet files, which every worker must be able to reach."""
        report = EncodeReport(encoding.version, self.table.rows, encoding.folds is not None)
        self.encode(encoding).write.parquet(spark_path(path))
        (path / STAMP_BESIDE_FILES).write_text(json.dumps(report.in_advance()), encoding="utf-8")
        return report

    def audit(self, is_numeric: Mapping[str, bool]) -> list[pa.Table]:
        columns = map(self.table.dialect.column, is_numeric)
        renamed = self.table.frame.select(*columns).toDF(
            *(f"c{at}" for at in range(len(is_numeric)))
        )
        return [
            collected(self.table.sql("scan/audit", renamed, numeric=tuple(is_numeric.values())))
        ]

    def _fold(self, folds: Folds | None) -> str:
        if folds is None:
            return "0"
        if not folds.keys:
            raise OptionError(
                "Encoding out of fold on Spark needs keys, because its rows have no position. "
                "Set keys to the columns that identify a row or a customer, or folds=0."
            )
        texts = []
        for name in folds.keys:
            slots = Slots(name, self.table.value_type(name))
            if slots.type == "number" and not self.table.is_whole(name):
                raise DataError(
                    f"The key {name!r} holds {self.table.stored(name)}. "
                    "For Spark, cast it to text or integers."
                )
            texts.append(f"cast({value_of(slots, self.table.dialect)} as string)")
        return macros("scan/parts").fold_of(texts, folds.number, "conv({}, 16, 10)")
