"""Folds made of counts, for selection among independent rows.

Folds by position would make the choice of columns depend on the order of the rows. So each slot's
rows of each class are dealt at random, as independent rows would fall.
"""

import numpy as np

from entropy_assets.contract import ClassWeights, Tally


def dealt_weights(weights: ClassWeights, folds: int) -> ClassWeights:
    *sums, heaviest = weights
    turns = np.arange(folds)[:, None]
    mass, squares = ((own.sum(axis=0) + turns) // folds for own in sums)
    return ClassWeights(mass, squares, heaviest)


def dealt_tally(tally: Tally, folds: int) -> Tally:
    # The legacy generator is the one whose draws NumPy promises never to change.
    random, whole = np.random.RandomState(0), tally.rows.sum(axis=1)
    rows = np.zeros((len(whole), folds, whole.shape[1]), np.int64)
    for fold in range(folds):
        rows[:, fold] = random.binomial(whole - rows.sum(axis=1), 1 / (folds - fold))
    return Tally(rows, rows * (tally.mass.sum(axis=1) // np.maximum(whole, 1))[:, None])
