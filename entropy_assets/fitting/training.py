"""Settles what a fit is about: the features, the classes, and the rows that count."""

from dataclasses import dataclass, replace

import numpy as np

from entropy_assets.contract import Folds, Rows, Sample, Strata, View
from entropy_assets.errors import DataError, OptionError, listing
from entropy_assets.fitting import entities
from entropy_assets.fitting.copies import exact_copies
from entropy_assets.fitting.layout import Layout
from entropy_assets.fitting.roles import assign_roles
from entropy_assets.fitting.targets import settle_target
from entropy_assets.fitting.windows import Timeline, timeline_of
from entropy_assets.model import Entities, Spec
from entropy_assets.progress import log


@dataclass(frozen=True)
class Training:
    """A table and a spec that fit each other. `sample` is the rows that `strata` describes."""

    rows: Rows
    spec: Spec
    features: list[str]
    strata: Strata
    sample: Sample
    rows_by_class: np.ndarray
    classes: tuple[str, ...] = ()
    positive: str = ""
    unlabelled_rows: int = 0
    timeline: Timeline | None = None
    entities: Entities | None = None

    @property
    def counted_rows(self) -> int:
        return int(self.rows_by_class.sum())

    @property
    def folds(self) -> Folds | None:
        return self.strata.folds

    def in_folds(self, number: int) -> Training:
        strata = replace(self.strata, folds=self.folds_by(self.entities, number))
        return replace(self, strata=strata, sample=self.rows.sample(strata))

    def folds_by(self, entities: Entities | None, number: int) -> Folds:
        if entities:
            return Folds(entities.columns, number, entities.found_by == "repeats", is_entity=True)
        entity, keys = self.spec.entity, self.spec.keys
        return Folds(entity or keys, number, is_entity=bool(entity), within=self.strata.within)


def prepare(rows: Rows, spec: Spec, *, with_folds: bool, needs_target: bool = True) -> Training:
    """Whatever is wrong with the target, weights, times or keys fails here, before long work."""
    spec, features = assign_roles(rows.table, spec)
    if spec.target is None and not needs_target:
        all_rows = np.array([rows.table.rows])
        return Training(rows, spec, features, Strata(), rows.sample(Strata()), all_rows)
    if spec.target is None:
        raise OptionError("No target is named. Set target to the column to predict.")
    training = _with_entities(_labelled(rows, spec, features))
    spec = training.spec
    if training.entities:
        entities.warn_if_lopsided(training.entities, training.counted_rows)
    if not (with_folds and spec.folds):
        return training
    training = training.in_folds(spec.folds)
    keys = training.folds.keys if training.folds else ()
    if keys and np.count_nonzero(training.sample.class_weights.mass.any(axis=1)) < 2:
        raise DataError(
            f"The {'entity' if spec.entity else 'keys'} {listing(keys)} put every row in one fold, "
            "so no row could be encoded out of fold. Name what identifies a row or a customer."
        )
    return training


def _labelled(rows: Rows, spec: Spec, features: list[str]) -> Training:
    timeline = timeline_of(rows, spec)
    weight, frequency = (
        replace(spec.slots(name), type="number") if name else None
        for name in (spec.weight, spec.frequency)
    )
    strata = Strata(frequency=frequency, within=timeline.training if timeline else None)
    offered = rows.table.rows
    if strata != Strata():
        offered = int(rows.sample(strata).class_weights.mass.sum())
    strata = replace(strata, weight=weight, is_filtered=bool(weight))
    spec, target = settle_target(rows.sample(strata), spec)
    if left_out := offered - target.rows:
        cause = f"no {spec.target!r} or a weight of 0" if weight else f"no {spec.target!r}"
        log.warning(
            "%s rows have %s. They are left out of the counts, and still encoded.",
            f"{left_out:,}",
            cause,
        )
    strata = replace(
        strata, target=target.slots, is_filtered=bool(left_out), continuous=target.continuous
    )
    sample, by_class = rows.sample(strata), target.rows_by_class
    if by_class is None:
        (tally,) = sample.tally([[View(target.slots)]])
        by_class = tally.rows.sum(axis=(0, 1))
    classes, positive = target.classes, target.positive
    return Training(
        rows, spec, features, strata, sample, by_class, classes, positive, left_out, timeline
    )


def _with_entities(training: Training) -> Training:
    rows, spec, sample = training.rows, training.spec, training.sample
    if spec.entity:
        return replace(training, entities=entities.declared(sample, spec, training.counted_rows))
    # A key of an aggregated row does not make one customer of all that it counts.
    listed = rows.sample(replace(training.strata, frequency=None)) if spec.frequency else sample
    found = entities.among_keys(rows, listed, sample, spec)
    if found:
        log.warning(
            "%r is taken as the entity: its %s values repeat, so their rows share a fold and "
            "tests allow for it. Set entity to choose.",
            found.columns[0],
            f"{found.count:,}",
        )
    elif spec.time and not spec.keys:
        log.warning(
            "Every row is taken as a different customer's. If one may have several, name its "
            "column as entity; if not, name the row's as keys."
        )
    return replace(training, entities=found)


def with_copies_together(training: Training, layouts: list[Layout]) -> Training:
    """If the rows have no entity, and repeat as after oversampling, each distinct row is one."""
    spec = training.spec
    if training.entities or spec.entity:
        return training
    found = exact_copies(training.sample, layouts, training.rows_by_class)
    if not found:
        return training
    log.warning(
        "Only %s of the %s rows are distinct, as after oversampling. Copies share a fold, and "
        "count once in tests. If they are different customers, name their column as entity.",
        f"{found.count:,}",
        f"{training.counted_rows:,}",
    )
    training = replace(training, entities=found)
    return training.in_folds(training.folds.number) if training.folds else training
