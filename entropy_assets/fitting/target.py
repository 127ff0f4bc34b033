"""What a target must be."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.errors import DataError, OptionError, listing
from entropy_assets.fitting.summaries import LevelCounts
from entropy_assets.model.slots import places_among
from entropy_assets.model.spec import Spec
from entropy_assets.spelling.levels import NUMERIC, TEXT, spelled_options

MOST_CLASSES = 256
_MOST_FRACTIONAL_CLASSES = 10
_MOST_UNQUESTIONED_CLASSES = 20


class ContinuousTarget(DataError):
    pass


class Classes(NamedTuple):
    names: tuple[str, ...]
    positive: str
    rows: int


def classes_of(spec: Spec, found: LevelCounts) -> Classes:
    if found.distinct < 2:
        held = f"only one class, {found.levels[0].as_py()!r}" if found.distinct else "no values"
        raise DataError(
            f"The target {spec.target!r} has {held}. "
            "It needs two classes or more: check the rows chosen."
        )
    fractional = found.type == "number" and pc.any(pc.match_substring(found.levels, ".")).as_py()
    mostly_alone = 10 * np.count_nonzero(found.counts == 1) > found.distinct
    if (
        found.distinct > MOST_CLASSES
        or (fractional and found.distinct > _MOST_FRACTIONAL_CLASSES)
        or (found.distinct > _MOST_UNQUESTIONED_CLASSES and mostly_alone)
    ):
        looks = "continuous" if found.type in NUMERIC else "like an identifier"
        raise ContinuousTarget(
            f"The target {spec.target!r} looks {looks}: it has {found.distinct:,} distinct values. "
            f"Name a column of classes (at most {MOST_CLASSES}), or band this one into classes "
            "first."
        )
    names, place = tuple(found.levels.to_pylist()), found.distinct
    if spec.positive is not None:
        (place,) = places_among(found.levels, pa.array(spelled_options([spec.positive]), TEXT))
    if place <= 0:
        raise OptionError(
            f"positive is {spec.positive!r}, but {spec.target!r} has the classes "
            f"{listing(names, 20)}. Name one of them; in YAML, quote a class such as 'yes'."
        )
    return Classes(names, names[place - 1], found.rows)
