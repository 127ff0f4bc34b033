"""What a column's points may look like, as a basis whose coefficients are all penalised alike.

A penalty on steps between neighbours, or on any other shape, is a Gaussian prior on the groups'
values. The basis is the root of that prior's covariance.
"""

from collections.abc import Sequence

import numpy as np
import scipy

from entropy_assets.database import tuned
from entropy_assets.model import Axis, ColumnMap
from entropy_assets.spelling import Number

_NO_VARIANCE = 1e-9


def basis_of(column: ColumnMap) -> np.ndarray:
    """By [group, coefficient]. The last row is for unseen values, which get the average."""
    rows = np.array([group.rows for group in column.groups], float)
    numbers = np.array([group.group for group in column.groups])
    if _is_grid(column):
        basis = _of_cells(column, rows)
    elif column.cuts is not None or (column.evidence and column.evidence.ordered):
        basis = _root(_along(rows, numbers, column.cuts), rows)
    else:
        basis = _root(tuned.level_variance * np.eye(len(rows)), rows)
    return np.vstack([basis, np.zeros(basis.shape[1])])


def _is_grid(column: ColumnMap) -> bool:
    rules = (group.rule for group in column.groups)
    return len(column.axes) == 2 and all(own and len(own) == 1 for rule in rules for own in rule)


def _of_cells(column: ColumnMap, rows: np.ndarray) -> np.ndarray:
    """Each shape on one axis, times each on the other."""
    slots = np.array([group.rule for group in column.groups])[:, :, 0].T
    first, second = map(_of_axis, column.axes, slots, (rows, rows), strict=True)
    return np.sqrt(tuned.pair_variance) * (first[:, :, None] * second[:, None]).reshape(
        len(rows), -1
    )


def _of_axis(axis: Axis, slots: np.ndarray, rows: np.ndarray) -> np.ndarray:
    numbers, places = np.unique(slots, return_inverse=True)
    margin = np.bincount(places, rows)
    if axis.cuts is None:
        return _root(tuned.level_variance * np.eye(len(margin)), margin)[places]
    return _root(_along(margin, numbers, None), margin)[places]


def _along(rows: np.ndarray, numbers: np.ndarray, cuts: Sequence[Number] | None) -> np.ndarray:
    """Lines in rank and in value, a random walk, and a little for each group on its own.

    Missing values and special codes stand apart.
    """
    covariance = tuned.apart_variance * np.eye(len(rows))
    ordered = np.flatnonzero(numbers > 0)
    shares = (rows[ordered] + 0.5) / (rows[ordered] + 0.5).sum()
    ranks = _standardised(scipy.special.ndtri(np.cumsum(shares) - shares / 2), shares)
    values = ranks
    if cuts and len(cuts) > 1:
        tops = np.array([*cuts, 2 * cuts[-1] - cuts[-2]], float)
        values = _standardised(tops / np.abs(tops).max(), shares)
    own = (
        tuned.line_variance * (np.outer(ranks, ranks) + np.outer(values, values))
        - tuned.walk_variance * np.abs(ranks[:, None] - ranks) / 2
        + tuned.group_variance * np.eye(len(ordered))
    )
    covariance[np.ix_(ordered, ordered)] = _centred(own, shares)
    return covariance


def _standardised(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    deviations = values - shares @ values
    spread = np.sqrt(shares @ deviations**2) or 1
    return np.clip(deviations / spread, -tuned.most_deviations, tuned.most_deviations)


def _centred(covariance: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """That of the values less their mean over the rows."""
    means = covariance @ shares
    return covariance - means - means[:, None] + shares @ means


def _root(covariance: np.ndarray, rows: np.ndarray) -> np.ndarray:
    variances, shapes = np.linalg.eigh(_centred(covariance, rows / (rows.sum() or 1)))
    varies = variances > _NO_VARIANCE
    return shapes[:, varies] * np.sqrt(variances[varies])
