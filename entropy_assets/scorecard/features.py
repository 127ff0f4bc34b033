"""How each column of a map enters the regression, so that no row's own label is in its value."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from entropy_assets.database import tuned
from entropy_assets.fitting.fit import Fitted
from entropy_assets.model import FORMAT_VERSION, ColumnMap, EntropyMap, Lookup
from entropy_assets.scorecard.drawing import grid_of
from entropy_assets.scorecard.priors import basis_of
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
    """Groups that labels chose enter only by their weight of evidence, from the `fitted` folds.

    Those that other rows chose need no folds.
    """
    spec, features = fitted.emap.spec, []
    free = {own.name for own in emap.columns if own.has_blind_groups and not all_signed}
    may_leak = {own.name for own in emap.columns if _may_know_labels(own, emap, fitted.emap)} - free
    folds = {name: own[: spec.folds] for name, own in fitted.fold_maps.items() if name in may_leak}
    by_fold = {own.name: own for own in fitted.emap.plan_for(spec, folds)} if folds else {}

    def evidence(column: ColumnMap) -> np.ndarray:
        woe = np.array([group.woe for group in (*column.groups, column.unseen)])
        return math.sqrt(tuned.evidence_variance) * woe[:, outcomes]

    for column, in_map in zip(emap.columns, emap.lookups, strict=True):
        if column.is_constant:
            continue
        if column.name not in may_leak:
            is_signed = column.name not in free
            basis = evidence(column) if is_signed else basis_of(column)
            term = Term(basis[grid_of(in_map)[1][0]], is_signed)
            features.append(Feature(in_map, term, in_map, basis))
        elif column.name in folds:
            lookup = by_fold[column.name]
            groups = zip(folds[column.name], grid_of(lookup)[1], strict=True)
            basis = np.vstack([evidence(variant)[own] for variant, own in groups])
            features.append(Feature(lookup, Term(basis, is_signed=True), in_map, evidence(column)))
    return [feature for feature in features if feature.term.basis.size]


def _may_know_labels(column: ColumnMap, emap: EntropyMap, refitted: EntropyMap) -> bool:
    """Whether these rows chose its groups. For many levels, even some of them would be too many."""
    if column.by_level or column.kind == "high_cardinality":
        return True
    if (emap.rows, emap.counts) != (refitted.rows, refitted.counts):
        return False
    # No fit gives an earlier release's groups.
    if emap.format_version < FORMAT_VERSION:
        return True
    again = refitted.column(column.name)
    return [own.counts for own in column.groups] == [own.counts for own in again.groups]
