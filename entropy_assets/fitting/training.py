"""Settles what a fit is about: the features, the classes, and the rows that count."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from entropy_assets.contract import Folds, Question, Rows, Sample, Strata
from entropy_assets.errors import DataError, OptionError, listing
from entropy_assets.fitting.roles import assign_roles
from entropy_assets.fitting.summaries import level_counts
from entropy_assets.fitting.target import Classes, classes_of
from entropy_assets.model.spec import Spec

log = logging.getLogger("entropy_assets")


@dataclass(frozen=True)
class Training:
    """A table and a spec that fit each other."""

    rows: Rows
    spec: Spec
    features: list[str]
    classes: Classes
    sample: Sample
    folds: Folds | None

    @property
    def unlabelled_rows(self) -> int:
        return self.rows.table.rows - self.classes.rows


def prepare(rows: Rows, spec: Spec, *, with_folds: bool) -> Training:
    """Whatever is wrong with the target, the weights or the keys fails here, before long work."""
    spec, features = assign_roles(rows.table, spec)
    if spec.target is None:
        raise OptionError("No target is named. Set target to the column that holds the class.")
    weight = replace(spec.slots(spec.weight), type="number") if spec.weight else None
    target = spec.slots(spec.target)
    weighed = rows.sample(Strata(weight=weight, is_filtered=bool(weight)))
    (survey,) = weighed.survey([Question(target)])
    found = level_counts(survey, target, is_target=True)
    classes = classes_of(spec, found)
    if left_out := rows.table.rows - classes.rows:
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
    return Training(rows, spec, features, classes, sample, folds)
