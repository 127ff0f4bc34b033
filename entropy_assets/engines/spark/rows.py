"""Training, drift and encoding on a Spark table."""

import json
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from entropy_assets.checks import CheckReport, check_audited
from entropy_assets.engines.spark.count import SparkCounter
from entropy_assets.engines.spark.order import order_statistics
from entropy_assets.engines.spark.session import spark_path
from entropy_assets.engines.spark.survey import (
    SparkSurveyor,
    count_levels,
    in_stored_width,
    ordinary,
)
from entropy_assets.engines.spark.table import SparkTable, collected
from entropy_assets.errors import DataError, OptionError
from entropy_assets.export.dialects import SPARK
from entropy_assets.export.select import Origin, select_of
from entropy_assets.fitting import target
from entropy_assets.fitting.encode import EncodeReport, carried_columns
from entropy_assets.fitting.fit import Training
from entropy_assets.fitting.folds import KEY_SEPARATOR, refuse_one_fold
from entropy_assets.fitting.profile import Profile, profile_features
from entropy_assets.fitting.roles import assign_roles
from entropy_assets.measure.drift import refuse_unfit_batch
from entropy_assets.model.entropy_map import EntropyMap
from entropy_assets.model.plan import Lookup
from entropy_assets.model.slots import Slots
from entropy_assets.model.spec import ColumnSpec, Spec
from entropy_assets.model.written import Written
from entropy_assets.spelling.levels import TEXT
from entropy_assets.tables.table import STAMP, STAMP_BESIDE_FILES, name_key


class SparkRows:
    def __init__(self, table: SparkTable) -> None:
        self.table = table

    def training(self, spec: Spec) -> "SparkTraining":
        return SparkTraining(self.table.count(), spec)

    def encoder(self, emap: EntropyMap) -> "SparkEncoder":
        return SparkEncoder(self.table, emap, emap.plan, None)

    def batch(self, emap: EntropyMap) -> SparkCounter:
        table, spec, unlabelled = self.table.count(), emap.spec, len(emap.classes)
        refuse_unfit_batch(emap, table)
        labelled = spec.target and spec.target in table
        stratum = (
            _class_code(table, spec.target or "", emap.classes, unlabelled)
            if labelled
            else str(unlabelled)
        )
        weight = (
            _relative_weight(table, table.frame, spec.weight)
            if spec.weight and spec.weight in table
            else None
        )
        return SparkCounter(table, table.frame, table.rows, stratum, (1, unlabelled + 1), weight)

    def check(self, emap: EntropyMap, rows: int | None) -> CheckReport:
        def audit(numeric: Mapping[str, bool]) -> list[pa.Table]:
            renamed = self.table.frame.selectExpr(
                *(f"{self.table.raw(name)} as c{at}" for at, name in enumerate(numeric))
            )
            return [
                collected(self.table.sql("scan/audit", renamed, numeric=tuple(numeric.values())))
            ]

        return check_audited(emap, self.table, audit, rows)


class SparkTraining(Training):
    table: SparkTable

    def __init__(self, table: SparkTable, spec: Spec) -> None:
        self.table = table
        self.spec, self.features = assign_roles(table, spec)

    @cached_property
    def classes(self) -> target.Classes:
        table, name, frame = self.table, target.target_name(self.spec), self.table.frame
        if self.spec.weight:
            _relative_weight(table, frame, self.spec.weight)
        found = count_levels(table, self._weighed, self.spec, {name: ColumnSpec()}, is_target=True)[
            name
        ]
        names = target.classes_of(name, found)
        if found.rows < table.rows:
            target.report_left_out(table.rows - found.rows, self.spec)
        return target.Classes(
            names, target.positive_class(self.spec, names), found.rows, table.rows - found.rows
        )

    def profile(self, *, describe: bool) -> Profile:
        surveyor = SparkSurveyor(
            self.table, self._counted, self.spec, self.features, describe=describe
        )
        return profile_features(surveyor, self.spec, self.features, describe=describe)

    def counter(self, fold_count: int) -> SparkCounter:
        classes, spec = len(self.classes.names), self.spec
        stratum = f"{self._fold()} * {classes} + {self._class}" if fold_count else self._class
        weight = _relative_weight(self.table, self._counted, spec.weight) if spec.weight else None
        counter = SparkCounter(
            self.table,
            self._counted,
            self.classes.rows,
            stratum,
            (max(fold_count, 1), classes),
            weight,
        )
        if fold_count:
            refuse_one_fold(int(np.count_nonzero(counter.class_weights()[0].any(axis=1))), spec)
        return counter

    def values_at(self, ranks: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        values = {name: ordinary(self.table, name, self.spec.for_column(name)) for name in ranks}
        found = {}
        for name, order in order_statistics(
            self.table, self._counted, values, lambda name, _: ranks[name]
        ).items():
            order = in_stored_width(self.table, name, order)
            if len(finite := order.values[np.isfinite(order.values)]):
                found[name] = order.at(ranks[name]).clip(finite[0], finite[-1])
        return found

    def encoder(self, emap: EntropyMap, plan: list[Lookup]) -> "SparkEncoder":
        return SparkEncoder(self.table, emap, plan, self._fold() if self.spec.folds else None)

    def written(self) -> Written:
        return self.table.written

    def require_folds(self) -> None:
        if self.spec.folds:
            self._fold()

    @property
    def _weighed(self) -> Any:
        frame, weight = self.table.frame, self.spec.weight
        return (
            frame.where(f"{self.table.cleaned(Slots(weight, 'number'))} > 0") if weight else frame
        )

    @property
    def _class(self) -> str:
        return _class_code(self.table, self.spec.target or "", self.classes.names, -1)

    @property
    def _counted(self) -> Any:
        return (
            self._weighed.where(f"{self._class} >= 0")
            if self.spec.target and self.classes.unlabelled_rows
            else self.table.frame
        )

    def _fold(self) -> str:
        """The hash of sql/scan/folds.sql."""
        if not self.spec.keys:
            raise OptionError(
                "Encoding out of fold on Spark needs keys, because its rows have no position. "
                "Set keys to the columns that identify a row or a customer, or folds=0."
            )
        texts = []
        for name in self.spec.keys:
            value_type = self.table.value_type(name)
            if value_type == "number" and not self.table.is_whole(name):
                raise DataError(
                    f"The key {name!r} holds {self.table.stored(name)}. For Spark, cast it to text or integers."
                )
            texts.append(
                f"coalesce(cast({self.table.cleaned(Slots(name, value_type))} as string), '')"
            )
        identity = f"concat_ws(chr({ord(KEY_SEPARATOR)}), {', '.join(texts)})"
        return f"cast(cast(conv(substr(md5({identity}), 1, 8), 16, 10) as bigint) % {self.spec.folds} as int)"


class SparkEncoder:
    def __init__(
        self, table: SparkTable, emap: EntropyMap, plan: list[Lookup], fold: str | None
    ) -> None:
        self.carried = carried_columns(emap, table)
        self.report = EncodeReport(emap.version, table.rows, out_of_fold=fold is not None)
        self._table, self._emap, self._plan, self._fold = table, emap, plan, fold

    def result(self, data: Any = None) -> Any:
        """Lazy: no row is read here."""
        table, aliases = self._table, dict[str, str]()

        def name(column: str) -> str:
            is_raw = name_key(column) in map(name_key, (*self.carried, *self._emap.sources))
            return table.raw(column) if is_raw else aliases.setdefault(column, f"a{len(aliases)}")

        narrow = frozenset(
            column for column in self._emap.sources if table.stored(column) == "float"
        )
        with table.views(table=table.frame) as views:
            origin = Origin(views["table"], self.carried, name, table.cleaned, narrow, self._fold)
            frame = table.frame.sparkSession.sql(select_of(self._emap, self._plan, origin, SPARK))
        stamp = {key: value for key, value in self.report.in_advance().items() if value != -1}
        return frame.withMetadata(frame.columns[-1], {STAMP: stamp}).toDF(
            *self.carried, *self._emap.feature_names
        )

    def write(self, path: Path) -> None:
        """A folder of Parquet files, which every worker must be able to reach."""
        self.report.rows = self._table.count().rows
        self.result().write.parquet(spark_path(path))
        (path / STAMP_BESIDE_FILES).write_text(
            json.dumps(self.report.in_advance()), encoding="utf-8"
        )


def _class_code(table: SparkTable, name: str, classes: tuple[str, ...], otherwise: int) -> str:
    known = Slots(name, table.value_type(name), levels=pa.array(classes, TEXT))
    return table.located(known, [otherwise, otherwise, *range(len(classes))])


def _relative_weight(table: SparkTable, frame: Any, name: str) -> str:
    weight = f"cast({table.cleaned(Slots(name, 'number'))} as double)"
    usable = f"coalesce({weight} >= 0 and {weight} < double('Infinity'), false)"
    (found,) = collected(
        frame.selectExpr(f"count_if(not {usable}) as unusable", f"max({weight}) as most")
    ).to_pylist()
    target.refuse_bad_weights(name, found["unusable"], bool(found["most"]))
    return f"({weight} / {found['most']!r}D)"
