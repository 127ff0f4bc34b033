"""A penalised logistic regression on terms, solved by SciPy's L-BFGS-B.

A term with coefficients w costs √(1 + strength × |w|²). That is a ridge while w is small and a
group lasso beyond, so a weak column is shrunk hard and a strong one keeps its detail.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import scipy

from entropy_assets import progress
from entropy_assets.database import tuned
from entropy_assets.scorecard.design import Design, losses_of

_TOLERANCE_IN_FOLDS, _TOLERANCE = 1e-5, 1e-7  # of the objective, in one step
_MOST_ITERATIONS = 200
# These shape the solver's steps, and not its answer.
_COEFFICIENTS_IN_A_BLOCK = 500
_ROWS_FOR_CORRELATIONS = 3000
_SHARE_OF_EXACT_CURVATURE = 0.2


class Term(NamedTuple):
    basis: np.ndarray  # by [cell, coefficient]
    is_signed: bool = False  # it has a coefficient of 0 or more for each outcome, on that alone


class Tuned(NamedTuple):
    strength: float
    coefficients: np.ndarray  # by [coefficient, fold, outcome]
    log_odds: np.ndarray  # of each row, by the fit that left its fold out


class Regression:
    """The first term is the intercept, which is free.

    With `is_sparing`, a signed coefficient also has a price, which sets the weak ones to 0.
    """

    def __init__(self, terms: Sequence[Term], sample: Design, *, is_sparing: bool) -> None:
        self._terms, self._is_sparing = terms, is_sparing
        self._basis = scipy.sparse.block_diag(
            [scipy.sparse.coo_array(own.basis) for own in terms], "csr"
        )
        self._widths = np.array([term.basis.shape[1] for term in terms])
        self._starts = np.cumsum(self._widths) - self._widths
        self._is_signed = np.repeat([term.is_signed for term in terms], self._widths)
        runs = groupby(range(len(terms)), lambda at: self._starts[at] // _COEFFICIENTS_IN_A_BLOCK)
        self._blocks = [list(run) for _, run in runs]
        self._moments = [self._moments_of(block, sample) for block in self._blocks]

    def tune(self, design: Design, fold: np.ndarray, mass: np.ndarray) -> Tuned:
        """Eases the penalty while the loss out of fold falls. Each fit leaves out one fold."""
        shares, overall = _mix(mass[:, None], design.events)
        _, by_fold = _mix(design.weights, design.events)
        coefficients = np.zeros((len(self._is_signed), *by_fold.shape))
        coefficients[0] = by_fold
        # A fold that holds more events leaves fewer to its fit, which would rank its rows wrongly.
        levelled = (overall - by_fold)[fold]
        grams = list(self._grams(design))
        # So strong a penalty outweighs the pull of a column of noise.
        strength = tuned.penalty_step * mass.sum() * float(np.vdot(shares, 1 - shares))
        best, least, first = None, np.inf, None
        while best is None or strength >= tuned.least_strength:
            progress.report("Choosing the penalty")
            coefficients = self._solve(design, grams, strength, coefficients, _TOLERANCE_IN_FOLDS)
            log_odds = design.log_odds(self._values(coefficients), fold) + levelled
            loss = float(mass @ losses_of(log_odds, design.events)[0][:, 0])
            first = first or loss
            if loss >= least:
                break
            is_worth_going_on = strength > 1 or least - loss > tuned.least_gain_of_a_step * first
            best, least = Tuned(strength, coefficients, log_odds), loss
            if not is_worth_going_on:
                break
            strength /= tuned.penalty_step
        assert best
        return best

    def fit(self, design: Design, start: Tuned) -> list[np.ndarray]:
        """For each term, its coefficients by [coefficient, outcome]."""
        progress.report("Fitting the points")
        mean = start.coefficients.mean(axis=1, keepdims=True)
        found = self._solve(design, list(self._grams(design)), start.strength, mean, _TOLERANCE)
        return np.split(found[:, 0], self._starts[1:])

    def _values(self, coefficients: np.ndarray) -> np.ndarray:
        flat = coefficients.reshape(len(coefficients), -1)
        return (self._basis @ flat).reshape(-1, *coefficients.shape[1:])

    def _solve(
        self,
        design: Design,
        grams: list[np.ndarray],
        strength: float,
        start: np.ndarray,
        tolerance: float,
    ) -> np.ndarray:
        """The solver moves in units in which the objective is about equally curved each way."""
        at_start = design.loss(self._values(start))
        curvature = max(at_start.curvature, 1e-9)
        ridges = self._penalty(start, strength)[1].mean(axis=(1, 2))
        ends = np.cumsum([len(gram) for gram in grams])[:-1]
        roots = [
            scipy.linalg.cholesky(curvature * gram + np.diag(ridge), check_finite=False)
            for gram, ridge in zip(grams, np.split(ridges, ends), strict=True)
        ]
        errors = np.sqrt(curvature * np.concatenate([gram.diagonal() for gram in grams]))
        prices = (self._is_sparing * tuned.price_in_errors * errors * self._is_signed)[
            :, None, None
        ]

        def through_roots(flat: np.ndarray, transposed: str) -> np.ndarray:
            parts = zip(roots, np.split(flat.reshape(len(start), -1), ends), strict=True)
            solved = (
                scipy.linalg.solve_triangular(root, part, transposed, check_finite=False)
                for root, part in parts
            )
            return np.concatenate(list(solved)).reshape(start.shape)

        def objective(moved: np.ndarray) -> tuple[float, np.ndarray]:
            own = start + through_roots(moved, "N")
            loss = design.loss(self._values(own)) if moved.any() else at_start
            penalty, ridge = self._penalty(own, strength)
            pull = self._basis.T @ loss.gradient.reshape(len(loss.gradient), -1)
            gradient = pull.reshape(own.shape) + ridge * own + prices
            total = loss.total + penalty + float((prices * own).sum())
            return total, through_roots(gradient, "T").ravel()

        scales = np.concatenate([root.diagonal() for root in roots])
        found = scipy.optimize.minimize(
            objective,
            np.zeros(start.size),
            jac=True,
            method="L-BFGS-B",
            bounds=self._bounds(-start * scales[:, None, None]),
            options={"ftol": tolerance, "maxiter": _MOST_ITERATIONS},
        )
        solved = start + through_roots(found.x, "N")
        return np.where(self._is_signed[:, None, None], np.maximum(solved, 0), solved)

    def _penalty(self, coefficients: np.ndarray, strength: float) -> tuple[float, np.ndarray]:
        """Its size, and for each coefficient the ridge that has the same slope there."""
        squares = np.add.reduceat((coefficients**2).sum(axis=2), self._starts)
        costs = np.sqrt(1 + strength * squares)
        ridges = strength / costs
        ridges[0] = 0
        return float((costs[1:] - 1).sum()), ridges.repeat(self._widths, 0)[..., None]

    def _bounds(self, at_zero: np.ndarray) -> scipy.optimize.Bounds | None:
        """`at_zero` is the move that takes each coefficient to 0."""
        if not self._is_signed.any():
            return None
        outcome = np.arange(len(at_zero)) - self._starts.repeat(self._widths)
        is_own = outcome[:, None, None] == np.arange(at_zero.shape[2])
        is_signed = self._is_signed[:, None, None]
        lowest = np.where(is_signed, at_zero, -np.inf)
        highest = np.where(is_signed & ~is_own, at_zero, np.inf)
        return scipy.optimize.Bounds(lowest.ravel(), highest.ravel())

    def _moments_of(self, block: Sequence[int], sample: Design) -> np.ndarray:
        """The mean product of each pair of these terms' features, over some of the rows."""
        rows = slice(None, None, -(-len(sample.events) // _ROWS_FOR_CORRELATIONS))
        mass = sample.weights[rows].mean(axis=1)
        parts = [self._terms[at].basis[sample.cells[at][rows]] for at in block]
        features = np.hstack(parts)
        features *= np.sqrt(mass / mass.sum())[:, None]
        return features.T @ features

    def _grams(self, design: Design) -> Iterator[np.ndarray]:
        """Each block's sums of products. A term's own are partly exact, for its rare cells."""
        sizes = np.cumsum([len(term.basis) for term in self._terms])
        masses = np.split(design.mass_in_cells(), sizes[:-1])
        for block, moments in zip(self._blocks, self._moments, strict=True):
            bases = ((self._terms[at].basis, masses[at]) for at in block)
            exact = scipy.linalg.block_diag(*(own.T * mass @ own for own, mass in bases))
            share = _SHARE_OF_EXACT_CURVATURE
            gram = (1 - share) * masses[0].sum() * moments + share * exact
            # A bound must stay on one of the solver's own units.
            is_free = ~self._is_signed[self._starts[block[0]] :][: len(gram)]
            yield gram * (np.outer(is_free, is_free) | np.eye(len(gram), dtype=bool))


def _mix(weights: np.ndarray, events: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By [fit, outcome], the shares, and the log-odds of a model with no term."""
    shares = np.clip(weights.T @ events / weights.sum(axis=0)[:, None], 1e-9, 1 - 1e-9)
    return shares, np.log(shares) if events.shape[1] > 1 else scipy.special.logit(shares)
