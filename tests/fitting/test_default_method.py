"""Pins the default method: its parts by an independent reference, the whole by golden fits."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import chi2_contingency

import entropy_assets as ea
from entropy_assets.database.sessions import render
from entropy_assets.database.templates import tuned
from entropy_assets.demo import synthetic_loans
from tests import reference
from tests.examples import draw, draw_classes, from_counts

GOLDEN = Path(__file__).with_name("golden_fits.json")


def weak_signal(seed, classes):
    """Forty values, so that each is a bucket of its own, and some missing."""
    random = np.random.default_rng(seed)
    x = random.integers(40, size=6000).astype(float)
    mixes = 1 + np.outer(np.sin(x / 9), np.arange(classes)) * random.uniform(0, 0.2)
    x[random.random(len(x)) < 0.1] = np.nan
    return x, draw_classes(random, mixes / mixes.sum(1, keepdims=True))


@given(st.integers(0, 999), st.integers(2, 3))
def test_the_signal_test_is_simes_rule_over_the_views(seed, classes):
    x, y = weak_signal(seed, classes)
    found = ea.fit(pd.DataFrame({"x": x, "y": y}), target="y").column("x").evidence.p_value
    assert found == pytest.approx(reference.signal_p_value(x, y), rel=1e-5)


@pytest.mark.parametrize("counts", [[(20, 1), (3, 0), (0, 1)], [(12, 1), (1, 1), (5, 0), (0, 1)]])
def test_a_sparse_table_is_judged_by_the_exact_moments_of_its_statistic(counts):
    emap = ea.fit(from_counts(dict(zip("abcd", counts, strict=False))), target="y")
    expected = reference.independence_p_value(np.array(counts))
    assert expected > chi2_contingency(counts, correction=False).pvalue
    assert emap.column("x").evidence.p_value == pytest.approx(expected)


@given(st.integers(0, 999), st.integers(2, 3), st.sampled_from([2, 10, 40]))
def test_auto_smoothing_is_empirical_bayes_on_the_levels(seed, classes, concentration):
    random = np.random.default_rng(seed)
    x = random.integers(12, size=4000)
    y = draw_classes(random, random.dirichlet([concentration / classes] * classes, 12)[x])
    column = ea.fit(pd.DataFrame({"x": [f"level {at}" for at in x], "y": y}), target="y").column(
        "x"
    )
    counts = reference.table_of(x, y)[1]
    strength = reference.empirical_bayes_strength(counts, counts.sum(0), most=64)
    assert len(column.groups) > 1
    for group in column.groups:
        shares = reference.shares(np.array(group.counts), counts.sum(0), strength)
        assert (group.smoothing, group.probability) == (strength, pytest.approx(shares))


def golden_tables():
    loans = synthetic_loans(3000).drop(columns="loan_id")
    random = np.random.default_rng(0)
    z = random.normal(size=(12, 500))
    small = pd.DataFrame({f"x{at}": z[at].round(at % 3) for at in range(len(z))})
    small = small.assign(bad=draw(random, expit(z.sum(0) / 3 + 2 * z[2] + (z[5] > 1.8))))
    small = small.mask((random.random(small.shape) < 0.01) & (small.columns != "bad"))
    small["few"], small["pure"] = (z[0] * 2).round().clip(-5, 5), small["bad"] * 9 + z[1].round()
    small["level"] = [f"l{at}" for at in (z[3] * 2).round()]
    small["telling"] = np.where(small["bad"] ^ (z[4] > 2.3), "a", "b")
    three = loans.assign(bad=loans["bad"] + (loans["age"] > 60) * (loans["lucky_number"] % 2))
    return {"loans": loans, "small": small, "three classes": three}


def fits():
    """For each table and column: its p-value, and each group's label and weights of evidence."""
    return {
        f"{name}: {column.name}": [
            float(f"{column.evidence.p_value:.5g}"),
            *(f"{group.label}: {group.woe[-1] + 1e-9:.6f}" for group in column.groups),
        ]
        for name, table in golden_tables().items()
        for column in ea.fit(table, target="bad").columns
    }


def test_the_golden_fits_stand():
    """After a change of method that is meant, write them anew with `python -m` on this module."""
    assert fits() == json.loads(GOLDEN.read_text(encoding="utf-8"))


CHANGED = {
    "candidate_steps": 50,
    "tail_shares": [0.02],
    "ranks_surveyed": 500,
    "max_groups": 8,
    "rare_rows": 12,
    "coarse_buckets": 4,
    "rows_in_fine_bucket": 10,
    "most_fine_buckets": 32,
    "tail_bucket_share": 0.1,
    "least_atoms_for_tails": 13,
    "sparse_expected_count": 1,
    "least_strength": 2,
    "most_strength": 32,
    "most_ranked_strength": 16,
    "ranked_steps": 32,
    "least_penalty": 0.3,
    "class_penalty": 0.5,
    "search_penalty": 0.5,
    "missing_match_strength": 0,
    "trend_least_buckets": 12,
    "trend_pooled_rows": 20,
    "trend_variance_floor": 0.1,
    "trend_window": 0.1,
    "trend_correction_rows": 1,
    "trend_least_strength": 64,
    "trend_most_strength": 512,
    "trend_strength_factor": 1,
    "trend_step_charge": 0,
}


@pytest.mark.parametrize("name", CHANGED)
def test_the_golden_fits_notice_each_constant_of_the_default_method(name, monkeypatch, request):
    monkeypatch.setattr(tuned, name, CHANGED[name])
    render.cache_clear()
    request.addfinalizer(render.cache_clear)
    assert fits() != json.loads(GOLDEN.read_text(encoding="utf-8"))


if __name__ == "__main__":
    GOLDEN.write_text(json.dumps(fits(), indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
