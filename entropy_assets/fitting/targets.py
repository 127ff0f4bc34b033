"""Settles whether the target is classes or continuous, and which its classes or bands are."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.contract import Question, Sample, Survey
from entropy_assets.database import tuned
from entropy_assets.errors import DataError, OptionError, listing
from entropy_assets.fitting.bands import lay_out_bands, question_about_amounts
from entropy_assets.fitting.categories import LevelCounts, level_counts
from entropy_assets.model import (
    MOST_CLASSES,
    Continuous,
    Slots,
    Spec,
    are_amounts,
    interval_label,
    places_among,
)
from entropy_assets.progress import log
from entropy_assets.spelling import TEXT, numbers, spelled, spelled_options

_PLAIN_CLASSES = {("0", "1"), ("0.0", "1.0"), ("false", "true"), ("no", "yes"), ("n", "y")}
_TEXTS_PROBED = 1000


@dataclass(frozen=True)
class Target:
    """The bands of a `continuous` one are its classes, and the highest is positive."""

    slots: Slots
    classes: tuple[str, ...]
    positive: str
    rows: int
    rows_by_class: np.ndarray | None = None  # of bands, they are yet to be counted
    continuous: Continuous | None = None


def is_plain(classes: tuple[str, ...]) -> bool:
    """Whether the last of two classes is clearly the event."""
    return tuple(map(str.lower, classes)) in _PLAIN_CLASSES


def settle_target(sample: Sample, spec: Spec) -> tuple[Spec, Target]:
    """The spec comes back with the kind and the default outputs of a continuous target."""
    slots = spec.slots(spec.target or "")
    if spec.target_kind == "continuous":
        return spec, _banded(sample, spec, slots)
    (survey,) = sample.survey([Question(slots, is_target=True)])
    if spec.target_kind == "classes" or not _is_continuous(survey, slots):
        return spec, _of_classes(spec, slots, level_counts(survey, slots, is_target=True))
    spec = spec.for_continuous_target()
    target = _banded(sample, spec, slots)
    log.warning(
        "The target %r is taken as continuous, in %d bands, and the outputs are %s. "
        "Set target_kind=continuous to say so.",
        spec.target,
        len(target.classes),
        ", ".join(spec.outputs),
    )
    return spec, target


def _is_continuous(survey: Survey, slots: Slots) -> bool:
    """Words among many numbers do not make them classes: they are refused later, by name."""
    if survey.type != "number" and not (survey.type == "text" and _are_numbers(survey)):
        return False
    # Spelling out very many values is slow, and a few markers among them change nothing.
    if len(survey.values) + survey.frequencies[1].sum() > 2 * MOST_CLASSES:
        return True
    found = level_counts(survey, slots, is_target=True)
    is_number = found.type == "number"  # as text, a few such as 2.1 and 2.2 are grades
    if found.distinct > MOST_CLASSES or (is_number and are_amounts(found.levels)):
        return True
    if found.distinct > tuned.most_unquestioned_classes:
        what = "whole numbers" if is_number else "values, most of them numbers"
        raise OptionError(
            f"The target {slots.column!r} has {found.distinct} distinct {what}, which may be "
            "amounts or classes. Set target_kind to continuous or to classes."
        )
    return False


def _are_numbers(survey: Survey) -> bool:
    """Whether most of its distinct texts are."""
    values = survey.values if survey.examples is None else survey.examples
    texts = spelled(values[:: max(len(values) // _TEXTS_PROBED, 1)]).drop_null()
    fitting = pc.or_(*numbers.fits(numbers.undressed(texts)).values())
    return 2 * fitting.true_count > len(texts) and not numbers.are_codes(texts)


def _banded(sample: Sample, spec: Spec, slots: Slots) -> Target:
    (survey,) = sample.survey([question_about_amounts(slots)])
    if survey.type != "number" or survey.order is None:
        held = "dates" if survey.type == "datetime" else "no numbers"
        raise DataError(f"The target {slots.column!r} holds {held}, so it cannot be continuous.")
    continuous = lay_out_bands(slots.column, survey.order, spec.target_bands)
    if "-" in survey.markers:
        log.warning(
            "In the target %r, '-' is taken as missing. If it is an accounting 0, write 0.",
            slots.column,
        )
    cuts = continuous.cuts
    bands = tuple(interval_label(cuts, number, "number") for number in range(1, len(cuts) + 2))
    return Target(continuous.slots(slots), bands, bands[-1], survey.order.rows, None, continuous)


def _of_classes(spec: Spec, slots: Slots, found: LevelCounts) -> Target:
    _refuse_other_than_classes(spec, found)
    names, place = tuple(found.levels.to_pylist()), found.distinct
    if spec.model and spec.positive is None and len(names) == 2 and not is_plain(names):
        raise OptionError(
            f"A score must know which class of {spec.target!r} is the bad outcome. "
            f"Set positive to {names[0]!r} or {names[1]!r}."
        )
    if spec.positive is not None:
        (place,) = places_among(found.levels, pa.array(spelled_options([spec.positive]), TEXT))
    if place <= 0:
        raise OptionError(
            f"positive is {spec.positive!r}, but {spec.target!r} has the classes "
            f"{listing(names, 20)}. Name one of them; in YAML, quote a class such as 'yes'."
        )
    slots = replace(slots, type=found.type, levels=found.levels)
    return Target(slots, names, names[place - 1], found.rows, found.counts)


def _refuse_other_than_classes(spec: Spec, found: LevelCounts) -> None:
    if found.distinct < 2:
        held = f"only one class, {found.levels[0].as_py()!r}" if found.distinct else "no values"
        raise DataError(
            f"The target {spec.target!r} has {held}. "
            "It needs two classes or more: check the rows chosen."
        )
    is_doubted = spec.target_kind == "auto" and found.distinct > tuned.most_unquestioned_classes
    mostly_alone = 10 * np.count_nonzero(found.counts == 1) > found.distinct
    if found.distinct > MOST_CLASSES or (is_doubted and mostly_alone):
        looks = {"number": "continuous", "datetime": "like a time"}.get(found.type)
        raise DataError(
            f"The target {spec.target!r} looks {looks or 'like an identifier'}: it has "
            f"{found.distinct:,} distinct values. Name a column of at most {MOST_CLASSES} classes "
            "or, with target_kind=continuous, of numbers."
        )
    if "mean" in spec.outputs or spec.target_bands != Spec().target_bands:
        raise OptionError(
            f"The target {spec.target!r} is taken as {found.distinct} classes, which have no mean "
            "and no target_bands. Ask for the output probability, or set target_kind=continuous."
        )
