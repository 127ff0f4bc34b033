"""Settles what a fit is about: the features, the classes, and the rows that count."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.contract import Folds, Question, Rows, Sample, Strata
from entropy_assets.errors import DataError, OptionError, listing
from entropy_assets.fitting.categories import LevelCounts, level_counts
from entropy_assets.model import Spec, places_among
from entropy_assets.progress import log
from entropy_assets.spelling import NUMERIC, TEXT, spelled_options
from entropy_assets.tables import Header, name_key

MOST_CLASSES = 256
_MOST_FRACTIONAL_CLASSES = 10
_MOST_UNQUESTIONED_CLASSES = 20


class ContinuousTarget(DataError):
    pass


def classes_of(spec: Spec, found: LevelCounts) -> tuple[tuple[str, ...], str]:
    """The classes, and the positive one."""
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
    return names, names[place - 1]


@dataclass(frozen=True)
class Training:
    """A table and a spec that fit each other."""

    rows: Rows
    spec: Spec
    features: list[str]
    classes: tuple[str, ...]
    positive: str
    counted_rows: int
    sample: Sample
    folds: Folds | None

    @property
    def unlabelled_rows(self) -> int:
        return self.rows.table.rows - self.counted_rows


def prepare(rows: Rows, spec: Spec, *, with_folds: bool, needs_target: bool = True) -> Training:
    """Whatever is wrong with the target, the weights or the keys fails here, before long work."""
    spec, features = assign_roles(rows.table, spec)
    if spec.target is None and not needs_target:
        return Training(rows, spec, features, (), "", rows.table.rows, rows.sample(Strata()), None)
    if spec.target is None:
        raise OptionError("No target is named. Set target to the column that holds the class.")
    weight = replace(spec.slots(spec.weight), type="number") if spec.weight else None
    target = spec.slots(spec.target)
    weighed = rows.sample(Strata(weight=weight, is_filtered=bool(weight)))
    (survey,) = weighed.survey([Question(target)])
    found = level_counts(survey, target, is_target=True)
    classes, positive = classes_of(spec, found)
    if left_out := rows.table.rows - found.rows:
        cause = f"no {spec.target!r} or a weight of 0" if weight else f"no {spec.target!r}"
        log.warning(
            "%s rows have %s. They are left out of the counts, and still encoded.",
            f"{left_out:,}",
            cause,
        )

    folds = Folds(spec.keys, spec.folds) if with_folds and spec.folds else None
    target = replace(target, type=found.type, levels=found.levels)
    sample = rows.sample(Strata(target, weight, folds, is_filtered=bool(left_out)))
    if folds and folds.keys and np.count_nonzero(sample.class_weights.mass.any(axis=1)) < 2:
        raise DataError(
            f"The keys {listing(spec.keys)} put every row in one fold, so no row could be encoded "
            "out of fold. Name keys that identify a row or a customer."
        )
    return Training(rows, spec, features, classes, positive, found.rows, sample, folds)


def assign_roles(table: Header, spec: Spec) -> tuple[Spec, list[str]]:
    """The spec with its names spelled as the table spells them, and the features."""
    roles: dict[str, str] = {}
    for role, name in spec.roles():
        table.position(name, role)
        if (other := roles.setdefault(name_key(name), role)) != role:
            raise OptionError(f"{name!r} cannot be both the {other} and the {role}. Choose one.")
    # Two columns that share a name may both be excluded by it, and so keep it as given.
    exclude = [
        name if table.repeats(name) else table.resolve(name, "excluded column")
        for name in spec.exclude
    ]
    excluded = {name_key(name) for name in spec.exclude}

    if spec.features is None:
        candidates = [name for name in table.names if name_key(name) not in roles]
    else:
        candidates = list(spec.features)
        for name in candidates:
            if taken := roles.get(name_key(name)):
                raise OptionError(
                    f"{name!r} is the {taken}, so it cannot be a feature. Take it out of features."
                )
    features = list(
        dict.fromkeys(
            table.resolve(n, "feature") for n in candidates if name_key(n) not in excluded
        )
    )
    if not features:
        raise DataError(
            f"No column of {table.origin} is left to be a feature. Check features and exclude."
        )
    table.require_rows()

    columns = {
        table.resolve(name, "column in `columns`"): own for name, own in spec.columns.items()
    }
    for name in columns.keys() - set(features):
        if name_key(name) in roles:
            raise OptionError(
                f"{name!r} is the {roles[name_key(name)]}, not a feature. Take it out of `columns`."
            )
    sets = spec.interactions
    if isinstance(sets, tuple):
        sets = tuple(
            dict.fromkeys(
                tuple(table.resolve(name, "interaction column") for name in names) for names in sets
            )
        )
        for members in sets:
            if len(set(members) & set(features)) < len(members):
                raise OptionError(
                    f"The interaction {list(members)} must name different features, none excluded."
                )
    named = {
        "target": spec.target and table.resolve(spec.target),
        "weight": spec.weight and table.resolve(spec.weight),
        "keys": tuple(map(table.resolve, spec.keys)),
        "features": spec.features and tuple(features),
        "exclude": tuple(dict.fromkeys(exclude)),
        "columns": columns,
        "interactions": sets,
    }
    return spec.model_copy(update=named), features
