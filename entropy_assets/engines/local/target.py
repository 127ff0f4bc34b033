"""Reads each row's class and weight."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from entropy_assets.columns.reader import Columns
from entropy_assets.columns.values import Column, Values
from entropy_assets.engines.local.locate import locate
from entropy_assets.engines.local.survey import LocalSurvey
from entropy_assets.fitting.target import (
    classes_of,
    positive_class,
    refuse_bad_weights,
    report_left_out,
    target_name,
)
from entropy_assets.model.slots import Slots
from entropy_assets.model.spec import MARKERS, Spec
from entropy_assets.spelling import levels


@dataclass(frozen=True)
class Target:
    """`codes` and `weights` cover the counted rows only: those with a class and a weight above 0."""

    classes: tuple[str, ...]
    positive: str
    counted: np.ndarray | None  # None where every row counts
    codes: np.ndarray
    weights: np.ndarray | None

    def of_counted(self, per_row: np.ndarray) -> np.ndarray:
        return per_row if self.counted is None else per_row[self.counted]


def read_target(columns: Columns, spec: Spec) -> Target:
    name = target_name(spec)
    column = columns.infer(name)
    weights = read_weights(columns, spec.weight) if spec.weight else None
    survey = LocalSurvey(columns, name, column, None if weights is None else weights > 0)
    classes = classes_of(name, survey.levels(is_target=True))
    codes = class_codes(column, classes)
    counted = codes >= 0 if weights is None else (codes >= 0) & (weights > 0)
    if left_out := len(codes) - np.count_nonzero(counted):
        report_left_out(int(left_out), spec)
        codes, weights = codes[counted], None if weights is None else weights[counted]
    return Target(
        classes, positive_class(spec, classes), counted if left_out else None, codes, weights
    )


def class_codes(column: Column, classes: tuple[str, ...]) -> np.ndarray:
    """Each row's index in `classes`; negative if it has none of them."""
    known = Slots("", column.type, levels=pa.array(classes, levels.TEXT))
    return column.mapped(lambda values: locate(values, known, MARKERS).astype(np.int16) - 1)


def read_weights(columns: Columns, name: str) -> np.ndarray:
    weights = columns.read(name, "number", {}).mapped(Values.as_floats)
    refuse_bad_weights(
        name, int(np.count_nonzero(~(np.isfinite(weights) & (weights >= 0)))), bool(weights.any())
    )
    return weights
