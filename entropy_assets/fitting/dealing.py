"""Folds made of counts, for selection among independent rows.

Folds by position would make the choice of columns depend on the order of the rows. So each slot's
rows of each class are dealt at random, as independent rows would fall.
"""

import numpy as np

from entropy_assets.contract import ClassWeights, Tally


def dealt_weights(weights: ClassWeights, folds: int) -> ClassWeights:
    def dealt(own: np.ndarray) -> np.ndarray:
        return (own.sum(axis=0) + np.arange(folds)[:, None]) // folds

    mass, squares, *sums = map(dealt, (weights.mass, weights.squares, *weights.sums))
    return weights._replace(mass=mass, squares=squares, sums=sums)


def dealt_tally(tally: Tally, folds: int) -> Tally:
    # The legacy generator is the one whose draws NumPy promises never to change.
    random, whole = np.random.RandomState(0), tally.rows.sum(axis=1)
    rows = np.zeros((len(whole), folds, whole.shape[1]), np.int64)
    for fold in range(folds):
        rows[:, fold] = random.binomial(whole - rows.sum(axis=1), 1 / (folds - fold))
    mass, *sums = (
        rows * (own.sum(axis=1) // np.maximum(whole, 1))[:, None]
        for own in (tally.mass, *tally.sums)
    )
    return Tally(rows, mass, sums)
