"""What a target and its weights must be, on any engine."""

import logging
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.errors import DataError, OptionError, listing
from entropy_assets.fitting.summaries import LevelCounts
from entropy_assets.model.spec import Spec
from entropy_assets.spelling import levels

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


def target_name(spec: Spec) -> str:
    if spec.target is None:
        raise OptionError("No target is named. Set target to the column that holds the class.")
    return spec.target


def report_left_out(rows: int, spec: Spec) -> None:
    cause = f"no {spec.target!r}" + (" or a weight of 0" if spec.weight else "")
    log.warning(
        "%s rows have %s. They are left out of the counts, and still encoded.", f"{rows:,}", cause
    )


def classes_of(name: str, found: LevelCounts) -> tuple[str, ...]:
    if found.distinct < 2:
        held = f"only one class, {found.levels[0].as_py()!r}" if found.distinct else "no values"
        raise DataError(
            f"The target {name!r} has {held}. It needs two classes or more: check the rows chosen."
        )
    fractional = found.type == "number" and pc.any(pc.match_substring(found.levels, ".")).as_py()
    mostly_alone = 10 * np.count_nonzero(found.counts == 1) > found.distinct
    if (
        found.distinct > MOST_CLASSES
        or (fractional and found.distinct > _MOST_FRACTIONAL_CLASSES)
        or (found.distinct > _MOST_UNQUESTIONED_CLASSES and mostly_alone)
    ):
        looks = "continuous" if found.type in ("number", "datetime") else "like an identifier"
        raise ContinuousTarget(
            f"The target {name!r} looks {looks}: it has {found.distinct:,} distinct values. Name a column of "
            f"classes (at most {MOST_CLASSES}), or band this one into classes first."
        )
    return tuple(found.levels.to_pylist())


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


def refuse_bad_weights(name: str, unusable_rows: int, any_positive: bool) -> None:
    if unusable_rows:
        raise DataError(
            f"The weight {name!r} is missing, negative or infinite in {unusable_rows:,} rows. "
            "Give every row a weight of 0 or more."
        )
    if not any_positive:
        raise DataError(
            f"The weight {name!r} is zero in every row. Give some rows a weight above zero."
        )
