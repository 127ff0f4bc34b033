"""The solver against plain statements of its objective, and the tuned constants."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logsumexp

import entropy_assets as ea
from entropy_assets.database import tuned
from entropy_assets.demo import synthetic_loans
from entropy_assets.scorecard.design import Design
from entropy_assets.scorecard.regression import Regression, Term, Tuned
from tests.examples import LOANS, draw


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("strength", [0.1, 30])
def test_the_answer_is_that_of_a_general_optimiser(classes, strength):
    random, rows, outcomes = np.random.default_rng(0), 400, 1 if classes == 2 else classes
    cells = [np.zeros(rows, int), random.integers(5, size=rows), random.integers(4, size=rows)]
    terms = [
        Term(np.ones((1, 1))),
        Term(random.normal(size=(5, 3))),
        Term(random.normal(size=(4, outcomes)), is_signed=True),
    ]
    y = (cells[1] // 2 + random.integers(2, size=rows) * cells[2]) % classes
    weights, widths = random.uniform(0.5, 2, rows), [1, 3, outcomes]
    features = np.hstack([term.basis[own] for term, own in zip(terms, cells, strict=True)])

    def objective(flat):
        own = flat.reshape(-1, outcomes)
        logits = np.pad(features @ own, [(0, 0), (classes - outcomes, 0)])
        loss = weights @ (logsumexp(logits, axis=1) - logits[np.arange(rows), y])
        return loss + sum(np.sqrt(1 + strength * (w**2).sum()) for w in (own[1:4], own[4:]))

    signed = [(0, None if own else 0) for own in np.eye(outcomes).ravel()]
    bounds = [(None, None)] * 4 * outcomes + signed
    expected = minimize(objective, np.zeros(len(bounds)), method="SLSQP", bounds=bounds, tol=1e-12)

    events = y[:, None] == np.arange(classes)[-outcomes:]
    design = Design(cells, [1, 5, 4], events, weights[:, None])
    start = Tuned(strength, np.zeros((sum(widths), 1, outcomes)), None)
    found = np.vstack(Regression(terms, design, is_sparing=False).fit(design, start))
    assert objective(found.ravel()) == pytest.approx(expected.fun, abs=1e-3)
    assert found[1:] == pytest.approx(expected.x.reshape(-1, outcomes)[1:], abs=0.01)


def fingerprint():
    """Figures that between them follow every constant of the model."""
    loans, random = synthetic_loans(2500), np.random.default_rng(0)
    loans["bad"] |= draw(random, 0.2 * ((loans["age"] > 45) ^ (loans["owns_home"] == "yes")))
    x = random.normal(size=300)
    cards = [
        ea.fit_scorecard(loans, interactions="auto", **LOANS),
        ea.fit_scorecard(loans, preset="scorecard", **LOANS),
        ea.fit_scorecard(pd.DataFrame({"x": x, "y": draw(random, expit(99 * x))}), target="y"),
    ]
    return [
        (len(table := card.to_frame()), float(table["points"].abs().sum()), len(card.bands.rows))
        for card in cards
    ]


GOLDEN = [(209, 937.01, 10), (21, 135.0, 10), (17, 4365.95, 10)]


def test_the_default_model_is_pinned():
    assert np.array(fingerprint()) == pytest.approx(np.array(GOLDEN), rel=5e-4)


@pytest.mark.parametrize(
    "name",
    [
        *("fine_steps", "fine_rows_for_tails", "fine_pair_steps", "fine_pair_least_nats"),
        *(name for name in vars(tuned) if name.endswith("_variance")),
        *("most_deviations", "penalty_step", "price_in_errors", "score_bands"),
    ],
)
def test_and_would_show_a_change_in_any_constant(name, monkeypatch):
    monkeypatch.setattr(tuned, name, getattr(tuned, name) * (20 if "nats" in name else 2))
    assert np.array(fingerprint()) != pytest.approx(np.array(GOLDEN), rel=5e-4)
