"""A scorecard's fit from end to end, once its map is fitted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from entropy_assets.batches import Batch
from entropy_assets.contract import Rows
from entropy_assets.database import tuned
from entropy_assets.errors import DataError, listing
from entropy_assets.fitting.fit import Fitted, fit
from entropy_assets.fitting.training import Training, prepare
from entropy_assets.measure import Stretches
from entropy_assets.model import SELECTING, ColumnMap, EntropyMap, Lookup, Scaling, Spec
from entropy_assets.scorecard.card import MOST_REASONS, Scorecard
from entropy_assets.scorecard.design import Design
from entropy_assets.scorecard.drawing import Observed, grid_of, observe, room_for
from entropy_assets.scorecard.evaluation import Scored, bands_of, evaluate, evaluate_batch
from entropy_assets.scorecard.points import Points, scores_of
from entropy_assets.scorecard.priors import basis_of, has_blind_groups
from entropy_assets.scorecard.regression import Regression, Term

_TICKS_IN_A_DOUBLING = 1000  # at least, unless points are whole; rounding then changes no measure
_EDGES_IN_A_DOUBLING = 10


@dataclass(frozen=True)
class _Feature:
    """A column as the regression sees the training rows, and as the scorecard sees new ones."""

    column: ColumnMap
    lookup: Lookup  # by fold, if labels chose its groups
    term: Term  # its cells are by [fold, cell of the lookup's grid]
    final: np.ndarray  # the basis by the map's own groups, with unseen last

    def cells(self, own: np.ndarray, fold: np.ndarray) -> np.ndarray:
        folds = len(self.lookup.groups)
        return own if folds == 1 else own + fold * np.int32(len(self.term.basis) // folds)


def fit_card_on_map(rows: Rows, emap: EntropyMap, spec: Spec) -> Scorecard:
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
    training = replace(training, spec=training.spec.model_copy(update={"model": emap.spec.model}))
    return fit_card(training, fit(training), emap, spec.model)


def fit_card(
    training: Training,
    fitted: Fitted,
    emap: EntropyMap | None = None,
    scaling: Scaling | None = None,
) -> Scorecard:
    """The points sit on `emap`, which by default is the one that was `fitted`."""
    emap, scaling = emap or fitted.emap, scaling or training.spec.model or Scaling()
    is_for_committee = training.spec.preset == "scorecard"
    ticks = 1 if is_for_committee else _power_of_ten(_TICKS_IN_A_DOUBLING / scaling.pdo)
    blank = Points(
        scaling=scaling,
        classes=emap.classes,
        positive=training.positive,
        ticks_in_a_point=max(int(ticks), 1),
        base=(0,) * (1 if len(emap.classes) == 2 else len(emap.classes)),
        columns={},
    )

    blank.totals("", MOST_REASONS).refuse_names_of(emap.spec.carried)

    # 1. Give each column its term, and bring the rows here.
    features = _features(training, fitted, emap, blank.outcomes)
    if not features:
        raise DataError("No column has two groups, so no scorecard can be fitted. Add features.")
    every = _observe(training, fitted, features)
    some = every.thinned(tuned.tuning_rows)

    # 2. Choose the penalty on some of the rows, by folds, and then fit on all.
    terms = [Term(np.ones((1, 1))), *(feature.term for feature in features)]
    # The rows that were thinned out tell nothing, so the rarest class sets the scale.
    mass = some.mass / (some.rows / some.times).min()
    folds = np.unique(some.fold, return_inverse=True)[1]
    left_in = folds[:, None] != np.arange(folds.max() + 1)
    in_folds = _design(features, some, mass[:, None] * left_in, blank.outcomes)
    regression = Regression(terms, in_folds, is_sparing=is_for_committee)
    best = regression.tune(in_folds, folds, mass)
    whole = _design(features, every, every.mass[:, None], blank.outcomes)
    intercept, *coefficients = regression.fit(whole, best)

    # 3. Round to points, and measure them.
    log_odds = {
        own.column.name: own.final @ c for own, c in zip(features, coefficients, strict=True)
    }
    points = _rounded(blank, emap, intercept[0], log_odds)
    scores = scores_of(best.log_odds, scaling)
    positive = blank.outcomes.index(emap.classes.index(training.positive))
    step = max(_power_of_ten(scaling.pdo / _EDGES_IN_A_DOUBLING / 10), 1 / points.ticks_in_a_point)
    bands = bands_of(scores[:, positive], some.rows, step)
    rows_each = fitted.emap.entities.rows_each if fitted.emap.entities else 1
    scored, at_once = Scored(some, scores, rows_each), np.zeros(len(scores), int)
    out_of_time = None
    if holdout := training.timeline and training.timeline.holdout:
        batch = Batch(emap, training.rows, emap.lookups, training.spec)
        out_of_time = evaluate_batch(batch, points, bands, within=holdout)
    return Scorecard(
        emap=emap,
        points=points,
        bands=bands,
        strength=best.strength,
        dropped=emap.dropped | _without_points(emap, points, log_odds),
        out_of_fold=evaluate(scored, points, bands, Stretches.one(), at_once),
        out_of_time=out_of_time,
    )


def _features(
    training: Training, fitted: Fitted, emap: EntropyMap, outcomes: Sequence[int]
) -> list[_Feature]:
    """Groups that labels chose enter only by their weight of evidence out of fold."""
    spec, features = training.spec, []
    folds = {name: own[: spec.folds] for name, own in fitted.fold_maps.items()}
    is_free = {
        own.name: has_blind_groups(own) and spec.preset != "scorecard" for own in emap.columns
    }
    by_fold = fitted.emap.plan_for(spec, {n: own for n, own in folds.items() if not is_free.get(n)})
    refitted = {lookup.name: lookup for lookup in by_fold}

    def evidence(column: ColumnMap) -> np.ndarray:
        woe = np.array([group.woe for group in (*column.groups, column.unseen)])
        return math.sqrt(tuned.evidence_variance) * woe[:, outcomes]

    for column, lookup in zip(emap.columns, emap.lookups, strict=True):
        if sum(group.rows > 0 for group in column.groups) < 2:
            continue
        if is_free[column.name]:
            basis = basis_of(column)
            features.append(_Feature(column, lookup, Term(basis[grid_of(lookup)[1][0]]), basis))
        elif column.name in folds:
            lookup, variants = refitted[column.name], folds[column.name]
            groups = zip(variants, grid_of(lookup)[1], strict=True)
            basis = np.vstack([evidence(variant)[own] for variant, own in groups])
            term = Term(basis, is_signed=True)
            features.append(_Feature(column, lookup, term, evidence(column)))
    return [feature for feature in features if feature.term.basis.size]


def _observe(training: Training, fitted: Fitted, features: Sequence[_Feature]) -> Observed:
    """Masses add up to the table's effective size."""
    # The fit may have found copies of rows, which share a fold.
    folds = training.folds_by(fitted.emap.entities, training.spec.folds)
    sample = training.sample
    if folds != training.folds:
        sample = training.rows.sample(replace(training.strata, folds=folds))
    grids = [grid_of(feature.lookup)[0] for feature in features]
    classes, rows = len(training.classes), training.rows.table.rows
    found = observe(sample, classes, grids, rows, room_for(len(grids)))
    return replace(found, mass=found.mass * (sum(fitted.emap.counts) / found.mass.sum()))


def _design(
    features: Sequence[_Feature], observed: Observed, weights: np.ndarray, outcomes: Sequence[int]
) -> Design:
    own = zip(features, observed.cells, strict=True)
    cells = [feature.cells(drawn, observed.fold) for feature, drawn in own]
    sizes = [len(feature.term.basis) for feature in features]
    events = observed.code[:, None] == np.array(outcomes)
    return Design([np.zeros(len(events), np.int8), *cells], [1, *sizes], events, weights)


def _rounded(
    blank: Points, emap: EntropyMap, intercept: np.ndarray, log_odds: dict[str, np.ndarray]
) -> Points:
    """The base takes up the mean of what rounding moves, so the probabilities stay calibrated."""
    scaling, each = blank.scaling, blank.ticks_in_a_point
    in_ticks = scaling.factor * each * (-1 if blank.is_binary else 1)
    base, columns = in_ticks * intercept + scaling.offset * each * blank.is_binary, {}
    for name, values in log_odds.items():
        exact = in_ticks * values[:-1]
        ticks = np.rint(exact).astype(int)
        sizes = [sum(group.counts) for group in emap.column(name).groups]
        base += np.average(exact - ticks, axis=0, weights=sizes)
        if ticks.any():
            columns[name] = tuple(map(tuple, ticks.T.tolist()))
    if not columns:  # engines need a column to count the rows by
        name, values = next(iter(log_odds.items()))
        columns[name] = ((0,) * len(values[:-1]),) * len(base)
    rounded = tuple(np.rint(base).astype(int).tolist())
    return blank.model_copy(update={"base": rounded, "columns": columns})


def _without_points(
    emap: EntropyMap, points: Points, fitted: dict[str, np.ndarray]
) -> dict[str, str]:
    return {
        column.name: "Beside the other columns it adds too little, or would have the wrong sign."
        if column.name in fitted
        else "It has one group, and so no information."
        for column in emap.columns
        if column.name not in points.columns
    }


def _power_of_ten(at_least: float) -> float:
    return 10.0 ** math.ceil(math.log10(at_least))
