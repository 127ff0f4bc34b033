"""How each column of a map enters the regression, so that no row's own label is in its value."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from entropy_assets.database import tuned
from entropy_assets.fitting.fit import Fitted
from entropy_assets.model import ColumnMap, EntropyMap, Lookup
from entropy_assets.scorecard.drawing import grid_of
from entropy_assets.scorecard.priors import basis_of, has_blind_groups
from entropy_assets.scorecard.regression import Term


@dataclass(frozen=True)
class Feature:
    """A column as the regression sees the training rows, and as the scorecard sees new ones."""

    lookup: Lookup  # by fold, if labels chose its groups
    term: Term  # its cells are by [fold, cell of the lookup's grid]
    in_map: Lookup
    final: np.ndarray  # the basis by the map's own groups, with unseen last

    def cells(self, own: np.ndarray, fold: np.ndarray) -> np.ndarray:
        folds = len(self.lookup.groups)
        return own if folds == 1 else own + fold * np.int32(len(self.term.basis) // folds)


def features_of(
    emap: EntropyMap, fitted: Fitted, outcomes: Sequence[int], *, all_signed: bool
) -> list[Feature]:
    """Groups that labels chose enter only by their weight of evidence, from the `fitted` folds."""
    spec, features = fitted.emap.spec, []
    free = {own.name for own in emap.columns if has_blind_groups(own) and not all_signed}
    folds = {name: own[: spec.folds] for name, own in fitted.fold_maps.items() if name not in free}
    by_fold = {own.name: own for own in fitted.emap.plan_for(spec, folds)} if folds else {}

    def evidence(column: ColumnMap) -> np.ndarray:
        woe = np.array([group.woe for group in (*column.groups, column.unseen)])
        return math.sqrt(tuned.evidence_variance) * woe[:, outcomes]

    for column, in_map in zip(emap.columns, emap.lookups, strict=True):
        if sum(group.rows > 0 for group in column.groups) < 2:
            continue
        if column.name in free:
            basis = basis_of(column)
            features.append(Feature(in_map, Term(basis[grid_of(in_map)[1][0]]), in_map, basis))
        elif column.name in folds:
            lookup = by_fold[column.name]
            groups = zip(folds[column.name], grid_of(lookup)[1], strict=True)
            basis = np.vstack([evidence(variant)[own] for variant, own in groups])
            features.append(Feature(lookup, Term(basis, is_signed=True), in_map, evidence(column)))
    return [feature for feature in features if feature.term.basis.size]
