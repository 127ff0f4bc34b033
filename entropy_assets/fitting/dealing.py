"""Folds made of counts, for selection among independent rows.

Folds by position would make the choice of columns depend on the order of the rows. So each slot's
rows of each class are dealt at random, as independent rows would fall.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from entropy_assets.contract import ClassWeights, Sample, Tally, View


class DealtSample:
    def __init__(self, whole: Sample, folds: int) -> None:
        self._whole, self._folds = whole, folds

    def __getattr__(self, name: str) -> Any:
        return getattr(self._whole, name)

    def tally(self, grids: Sequence[Sequence[View]]) -> Iterator[Tally]:
        return map(self._dealt, self._whole.tally(grids))

    @property
    def class_weights(self) -> ClassWeights:
        *sums, heaviest = self._whole.class_weights
        turns = np.arange(self._folds)[:, None]
        mass, squares = ((own.sum(axis=0) + turns) // self._folds for own in sums)
        return ClassWeights(mass, squares, heaviest)

    def _dealt(self, tally: Tally) -> Tally:
        # The legacy generator is the one whose draws NumPy promises never to change.
        random, whole = np.random.RandomState(0), tally.rows.sum(axis=1)
        rows = np.zeros((len(whole), self._folds, whole.shape[1]), np.int64)
        for fold in range(self._folds):
            rows[:, fold] = random.binomial(whole - rows.sum(axis=1), 1 / (self._folds - fold))
        return Tally(rows, rows * (tally.mass.sum(axis=1) // np.maximum(whole, 1))[:, None])
