"""The rows of a regression, as a sparse matrix with a 1 in each term's cell; and their loss."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy

from entropy_assets.engines.local.arrays import in_parallel

_NUMBERS_IN_A_BLOCK = 1 << 19  # its cells, or its log-odds; they then stay in the cache


class _Block(NamedTuple):
    rows: slice
    matrix: Any  # of scipy.sparse, which takes too long to load for an annotation


class Loss(NamedTuple):
    total: float
    gradient: np.ndarray  # by [cell, fit, outcome]
    curvature: float  # the mean of p (1 − p)


class Design:
    """Several fits share the rows, each with its own `weights`, by [row, fit].

    `events` is by [row, outcome]: one outcome for two classes, and else one for each.
    """

    def __init__(
        self,
        cells: Sequence[np.ndarray],
        sizes: Sequence[int],
        events: np.ndarray,
        weights: np.ndarray,
    ) -> None:
        self.cells, self.events, self.weights = cells, events, weights
        self._size, terms = sum(sizes), len(cells)
        starts = np.cumsum([0, *sizes[:-1]], dtype=np.int32)
        step = max(_NUMBERS_IN_A_BLOCK // max(terms, weights.shape[1] * events.shape[1]), 256)
        ones = np.ones(min(step, len(events)) * terms)

        def block(start: int) -> _Block:
            rows = slice(start, start + step)
            places = np.stack([own[rows] for own in cells], dtype=np.int32).T + starts
            ends = np.arange(0, places.size + 1, terms, dtype=np.int32)
            parts = (ones[: places.size], places.ravel(), ends)
            return _Block(rows, scipy.sparse.csr_array(parts, shape=(len(places), self._size)))

        self._blocks = list(in_parallel(block, range(0, len(events), step), weights.size))

    def mass_in_cells(self) -> np.ndarray:
        """For the average fit."""
        parts = (own.matrix.T @ self.weights[own.rows].mean(axis=1) for own in self._blocks)
        return sum(parts, np.zeros(self._size))

    def loss(self, values: np.ndarray) -> Loss:
        """The weighted log-loss of all fits, whose `values` are by [cell, fit, outcome]."""
        flat = values.reshape(len(values), -1)

        def of_block(block: _Block) -> tuple[float, np.ndarray, float]:
            events, weights = self.events[block.rows, None], self.weights[block.rows, :, None]
            log_odds = (block.matrix @ flat).reshape(-1, *values.shape[1:])
            losses, shares = losses_of(log_odds, events)
            variance = float(np.vdot(shares * weights, 1 - shares))
            pull = ((shares - events) * weights).reshape(len(shares), -1)
            return float(np.vdot(losses, weights)), block.matrix.T @ pull, variance

        found = in_parallel(of_block, self._blocks, self.weights.size)
        total, gradient, variance = 0.0, np.zeros_like(flat), 0.0
        for own in found:
            total, gradient, variance = total + own[0], gradient + own[1], variance + own[2]
        curvature = variance / self.weights.sum() / values.shape[2]
        return Loss(total, gradient.reshape(values.shape), curvature)

    def log_odds(self, values: np.ndarray, fits: np.ndarray) -> np.ndarray:
        """By [row, outcome], each row by its own one of the `fits`."""
        flat, found = values.reshape(len(values), -1), []
        for block in self._blocks:
            every = (block.matrix @ flat).reshape(-1, *values.shape[1:])
            found.append(every[np.arange(len(every)), fits[block.rows]])
        return np.concatenate(found)


def losses_of(log_odds: np.ndarray, events: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log-loss, and each outcome's probability. Outcomes are on the last axis."""
    if log_odds.shape[-1] == 1:
        shares = 1 / (1 + np.exp(-np.maximum(log_odds, -700)))
        return -np.log(shares) + log_odds * ~events, shares
    behind = log_odds - log_odds.max(axis=-1, keepdims=True)
    odds = np.exp(behind)
    whole = odds.sum(axis=-1, keepdims=True)
    return np.log(whole) - (behind * events).sum(axis=-1, keepdims=True), odds / whole
