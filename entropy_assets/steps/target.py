"""Reads each row's class and weight."""

import logging
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.engines.arrays import unmasked
from entropy_assets.errors import DataError, OptionError, listing
from entropy_assets.model.spec import Spec
from entropy_assets.sources import levels
from entropy_assets.sources.columns import Columns
from entropy_assets.steps.survey import count_levels

log = logging.getLogger("entropy_assets")

MOST_CLASSES = 256
_MOST_FRACTIONAL_CLASSES = 10
_MOST_UNQUESTIONED_CLASSES = 20


class ContinuousTarget(DataError):
    pass


@dataclass(frozen=True)
class Classes:
    names: tuple[str, ...]
    positive: str
    rows: int
    unlabelled_rows: int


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
    if spec.target is None:
        raise OptionError("No target is named. Set target to the column that holds the class.")
    values = columns.infer(spec.target)
    weights = _read_weights(columns, spec.weight) if spec.weight else None
    found = count_levels(columns, values, None if weights is None else weights > 0, is_target=True)
    check_classes(spec.target, found.type, found.levels, found.counts)
    classes = tuple(found.levels.to_pylist())

    indices, spelled = values.coded()
    codes = (levels.match(spelled, found.levels) - 1).astype(np.int16)[indices]
    counted = codes >= 0 if weights is None else (codes >= 0) & (weights > 0)
    if left_out := len(codes) - np.count_nonzero(counted):
        cause = f"no {spec.target!r}" + (" or a weight of 0" if spec.weight else "")
        log.warning(
            "%s rows have %s. They are left out of the counts, and still encoded.", f"{left_out:,}", cause
        )
        codes, weights = codes[counted], None if weights is None else weights[counted]
    return Target(classes, positive_class(spec, classes), counted if left_out else None, codes, weights)


def check_classes(name: str, value_type: str, classes: pa.Array, counts: np.ndarray) -> None:
    if len(classes) < 2:
        held = f"only one class, {classes[0].as_py()!r}" if len(classes) else "no values"
        raise DataError(
            f"The target {name!r} has {held}. It needs two classes or more: check the rows chosen."
        )
    fractional = value_type == "number" and pc.any(pc.match_substring(classes, ".")).as_py()
    mostly_alone = 10 * np.count_nonzero(counts == 1) > len(classes)
    if (
        len(classes) > MOST_CLASSES
        or (fractional and len(classes) > _MOST_FRACTIONAL_CLASSES)
        or (len(classes) > _MOST_UNQUESTIONED_CLASSES and mostly_alone)
    ):
        looks = "continuous" if value_type in ("number", "datetime") else "like an identifier"
        raise ContinuousTarget(
            f"The target {name!r} looks {looks}: it has {len(classes):,} distinct values. Name a column of "
            f"classes (at most {MOST_CLASSES}), or band this one into classes first."
        )


def positive_class(spec: Spec, classes: tuple[str, ...]) -> str:
    if spec.positive is None:
        return classes[-1]
    named = pa.array(levels.spelled_options([spec.positive]), levels.TEXT)
    slot = levels.match(named, pa.array(classes, levels.TEXT))[0]
    if slot <= 0:
        raise OptionError(
            f"positive is {spec.positive!r}, but {spec.target!r} has the classes {listing(classes, 20)}. "
            "Name one of them; in YAML, quote a class such as 'yes'."
        )
    return classes[slot - 1]


def _read_weights(columns: Columns, name: str) -> np.ndarray:
    weights, present = unmasked(columns.read(name, "number", {}).data)
    usable = np.isfinite(weights) & (weights >= 0) & (True if present is None else present)
    if not usable.all():
        raise DataError(
            f"The weight {name!r} is missing, negative or infinite in {np.count_nonzero(~usable):,} rows. "
            "Give every row a weight of 0 or more."
        )
    if not weights.any():
        raise DataError(f"The weight {name!r} is zero in every row. Give some rows a weight above zero.")
    return weights.astype(np.float64)
