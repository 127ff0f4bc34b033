"""A scorecard's fit from end to end, once its map is fitted."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from entropy_assets.batches import Batch
from entropy_assets.contract import Rows
from entropy_assets.database import tuned
from entropy_assets.errors import DataError, OptionError, listing
from entropy_assets.fitting.fit import Fitted, fit
from entropy_assets.fitting.training import Training, prepare
from entropy_assets.measure import Stretches
from entropy_assets.model import (
    SAW_LABELS,
    SELECTING,
    ColumnMap,
    Dates,
    EntropyMap,
    Lookup,
    Scaling,
    Spec,
)
from entropy_assets.progress import log
from entropy_assets.scorecard.card import MOST_REASONS, Scorecard
from entropy_assets.scorecard.design import Design
from entropy_assets.scorecard.drawing import Observed, grid_of, observe, room_for
from entropy_assets.scorecard.evaluation import Bands, Scored, evaluate, evaluate_batch, scores_by
from entropy_assets.scorecard.features import Feature, features_of
from entropy_assets.scorecard.points import Points, scores_of
from entropy_assets.scorecard.regression import Regression, Term, Tuned


def fit_card_on_map(
    rows: Rows, emap: EntropyMap, spec: Spec, *, is_for_committee: bool
) -> Scorecard:
    """`spec` is the map's, with the scaling and with any change to which rows count.

    A map holds no folds, so they are fitted again by its options, on these rows.
    """
    joint = [column.sources for column in emap.columns if column.axes] or None
    # Copies of rows are known by all their columns, and not only by those that were selected.
    features = [name for name in emap.spreads if name in rows.table or name in emap.sources]
    again = spec.updated(
        features=features or emap.sources, interactions=joint, **dict.fromkeys(SELECTING)
    )
    training = prepare(rows, again, with_folds=True)
    if training.classes != emap.classes:
        raise DataError(
            f"The map has the classes {listing(emap.classes)}, and these rows have "
            f"{listing(training.classes)}. Pass rows with the same, or fit a new map."
        )
    timeline = training.timeline
    if timeline and emap.dates and timeline.holds_out(emap.dates):
        raise OptionError(
            f"The map has seen the holdout: it was fitted on {emap.dates}. "
            "Fit it with the same holdout, or hold out later rows."
        )
    training = replace(training, spec=training.spec.model_copy(update={"model": emap.spec.model}))
    fitted = fit(replace(training, positive=emap.positive))  # which its trends refer to
    if (fitted.emap.rows, fitted.emap.counts) != (emap.rows, emap.counts):
        log.warning(
            "These are not the rows of the map's fit. If it was fitted on some of them, its groups "
            "have seen their labels, and the figures out of fold are somewhat too good."
        )
    return _fit(training, fitted, emap, spec.model or Scaling(), is_for_committee)


def fit_card(training: Training, fitted: Fitted) -> Scorecard:
    spec = training.spec
    return _fit(training, fitted, fitted.emap, spec.model or Scaling(), spec.preset == "scorecard")


def _fit(
    training: Training, fitted: Fitted, emap: EntropyMap, scaling: Scaling, is_for_committee: bool
) -> Scorecard:
    """The points sit on `emap`; `fitted` has the folds."""
    if frozen := [n for n, own in emap.spec.columns.items() if SAW_LABELS in (own.reason or "")]:
        log.warning(
            "Column %s: its groups are frozen. If these rows chose them, the figures out of fold "
            "are too good; to avoid that, pass the map itself.",
            listing(frozen),
        )
    blank = Points.none(scaling, emap.classes, training.positive, are_whole=is_for_committee)
    blank.totals("", MOST_REASONS).refuse_names_of(emap.spec.carried)

    # 1. Give each column its term, and bring the rows here.
    features = features_of(emap, fitted, blank.outcomes, all_signed=is_for_committee)
    if not features:
        raise DataError("No column has two groups, so no scorecard can be fitted. Add features.")
    by_fold = [feature.in_map for feature in features if feature.lookup.by_fold]
    every = _observe(training, fitted, [*(feature.lookup for feature in features), *by_fold])
    some = every.thinned(tuned.tuning_rows)

    # 2. Regress, and round to points.
    best, intercept, log_odds = _regress(features, every, some, blank.outcomes, is_for_committee)
    points = blank.rounded(emap, intercept, log_odds)

    # 3. Band the scores, and measure them out of fold and out of time.
    drawn = [feature.in_map for feature in features] + by_fold
    cells = dict(zip((lookup.name for lookup in drawn), some.cells, strict=True))
    plan = points.carrying(emap.lookups)
    scores = scores_by(points, plan, [cells[lookup.name] for lookup in plan], len(some.code))
    positive = points.outcomes.index(emap.classes.index(training.positive))
    bands = Bands.of(scores[:, positive], some.rows, points.band_step)
    unseen = Scored(some, scores_of(best.log_odds, scaling), fitted.emap.rows_each)
    own_bands = Bands.at(bands.edges, unseen.scores[:, positive], some.rows)
    out_of_time = None
    if holdout := training.timeline and training.timeline.holdout:
        batch = Batch(emap, training.rows, emap.lookups, training.spec)
        out_of_time = evaluate_batch(batch, points, bands, within=holdout)
    return Scorecard(
        emap=emap,
        points=points,
        bands=bands,
        strength=best.strength,
        dates=_spanning(emap.dates, fitted.emap.dates),
        dropped=emap.dropped | _without_points(emap, points, log_odds),
        out_of_fold=evaluate(unseen, points, own_bands, Stretches.one(), np.zeros_like(some.code)),
        out_of_time=out_of_time,
    )


def _regress(
    features: Sequence[Feature],
    every: Observed,
    some: Observed,
    outcomes: Sequence[int],
    is_sparing: bool,
) -> tuple[Tuned, np.ndarray, dict[str, np.ndarray]]:
    """Tuned on `some` rows and fitted on `every` one: the intercept, and each group's log-odds."""
    # The rows that were thinned out tell nothing, so the rarest class sets the scale.
    mass = some.mass / (some.rows / some.times).min()
    folds = np.unique(some.fold, return_inverse=True)[1]
    left_in = folds[:, None] != np.arange(folds.max() + 1)
    in_folds = _design(features, some, mass[:, None] * left_in, outcomes)
    terms = [Term(np.ones((1, 1))), *(feature.term for feature in features)]
    with threadpool_limits(1, "blas"):  # its idle threads would spin, and starve those on the rows
        regression = Regression(terms, in_folds, is_sparing=is_sparing)
        best = regression.tune(in_folds, folds, mass)
        whole = _design(features, every, every.mass[:, None], outcomes)
        intercept, *coefficients = regression.fit(whole, best)
    found = zip(features, coefficients, strict=True)
    return best, intercept[0], {feature.lookup.name: feature.final @ own for feature, own in found}


def _observe(training: Training, fitted: Fitted, plan: Sequence[Lookup]) -> Observed:
    """Masses add up to the table's effective size."""
    # The fit may have found copies of rows, which share a fold.
    folds = training.folds_by(fitted.emap.entities, training.spec.folds)
    sample = training.sample
    if folds != training.folds:
        sample = training.rows.sample(replace(training.strata, folds=folds))
    grids = [grid_of(lookup)[0] for lookup in plan]
    classes, rows = len(training.classes), training.rows.table.rows
    found = observe(sample, classes, grids, rows, room_for(len(grids)))
    return replace(found, mass=found.mass * (sum(fitted.emap.counts) / found.mass.sum()))


def _design(
    features: Sequence[Feature], observed: Observed, weights: np.ndarray, outcomes: Sequence[int]
) -> Design:
    own = zip(features, observed.cells, strict=False)
    cells = [feature.cells(drawn, observed.fold) for feature, drawn in own]
    sizes = [len(feature.term.basis) for feature in features]
    events = observed.code[:, None] == np.array(outcomes)
    return Design([np.zeros(len(events), np.int8), *cells], [1, *sizes], events, weights)


def _spanning(of_map: Dates | None, own: Dates | None) -> Dates | None:
    """Both the map and the regression have seen labels."""
    if not (of_map and own):
        return own
    span = {"first": min(of_map.first, own.first), "last": max(of_map.last, own.last)}
    return own.model_copy(update=span)


def _without_points(emap: EntropyMap, points: Points, regressed: Collection[str]) -> dict[str, str]:
    def reason(column: ColumnMap) -> str:
        if column.name in regressed:
            return "Beside the other columns it adds too little, or would have the wrong sign."
        if column.is_constant:
            return "It has one group, and so no information."
        return "Out of fold, these rows show no signal in it."

    return {own.name: reason(own) for own in emap.columns if own.name not in points.columns}
