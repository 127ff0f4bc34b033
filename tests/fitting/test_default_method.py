"""Pins the default method: its parts by an independent reference, the whole by golden fits."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import chi2_contingency

import entropy_assets as ea
from entropy_assets.database import sessions
from entropy_assets.database.sessions import render
from entropy_assets.database.templates import tuned
from entropy_assets.demo import synthetic_loans
from tests import reference
from tests.examples import draw, draw_classes, from_counts, losses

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


@given(st.integers(0, 999), st.integers(2, 3), st.sampled_from([0.02, 0.3]))
def test_smoothing_adds_the_usual_rows_or_as_many_as_stay_within_the_interval(seed, classes, rare):
    random = np.random.default_rng(seed)
    x = random.geometric(0.3, size=2000).clip(1, 12)
    y = np.where(random.random(2000) < rare + (x > 9) * 0.7, random.integers(1, classes, 2000), 0)
    emap = ea.fit(pd.DataFrame({"x": x, "y": y}), target="y", cuts=[1, 3, 6, 9, 10])
    for group in emap.column("x").groups:
        counts, totals = np.array(group.counts), np.bincount(y)
        added = reference.rows_to_add(counts, totals)
        assert group.smoothing == added
        assert group.probability == pytest.approx(reference.shares(counts, totals, added))


@given(st.integers(0, 999), st.integers(2, 3), st.sampled_from([2, 10, 40]))
def test_many_levels_are_each_smoothed_by_empirical_bayes(seed, classes, concentration):
    random = np.random.default_rng(seed)
    x = random.integers(60, size=6000)
    y = draw_classes(random, random.dirichlet([concentration / classes] * classes, 60)[x])
    table = pd.DataFrame({"x": [f"level {at}" for at in x], "y": y})
    groups, counts = ea.fit(table, target="y").column("x").groups, reference.table_of(x, y)[1]
    strength = reference.empirical_bayes_strength(counts, counts.sum(0), most=1024)
    assert len(groups) > 1
    for group in groups:
        added = strength * len(group.levels)
        shares = reference.shares(np.array(group.counts), counts.sum(0), added)
        assert (group.smoothing, group.probability) == (added, pytest.approx(shares))


def uneven(seed, classes):
    """Nine values, of which some are rare, each with a mix of its own."""
    random = np.random.default_rng(seed)
    x = random.choice(9, size=1500, p=0.995 * random.dirichlet([1] * 9) + 0.005 / 9)
    y = draw_classes(random, random.dirichlet([2] * classes, 9)[x])
    return pd.DataFrame({"x": x, "y": y}), *reference.table_of(x, y)


def cost_of_fit(table, distinct, counts, limits, **options):
    column = ea.fit(table, target="y", smoothing=0, alpha=1, **options).column("x")
    return reference.cost_of(counts, np.searchsorted(distinct, column.cuts, "right"), **limits)


@settings(max_examples=40)
@given(
    seed=st.integers(0, 999),
    classes=st.integers(2, 4),
    max_groups=st.integers(2, 6),
    share=st.sampled_from(["auto", 0, 0.1]),
    trend=st.sampled_from(["ascending", "descending", "auto", "peak", "valley"]),
)
def test_cuts_under_a_trend_are_as_cheap_as_brute_force(seed, classes, max_groups, share, trend):
    table, distinct, counts = uneven(seed, classes)
    limits = {"least_share": share, "trend": trend}
    options = {"max_groups": max_groups, "min_group_share": share, "monotonic": trend}
    try:
        found = cost_of_fit(table, distinct, counts, limits, **options)
    except ea.EntropyAssetsError as error:
        assume("contradicts" not in str(error))
        raise
    assert found == pytest.approx(reference.least_cost(counts, max_groups, **limits), abs=1e-4)


def test_the_default_cuts_are_nearly_always_as_cheap_as_brute_force():
    gaps = [
        cost_of_fit(table, distinct, counts, {}) - reference.least_cost(counts, 10)
        for table, distinct, counts in (uneven(seed, 2) for seed in range(40))
    ]
    assert min(gaps) > -1e-4
    assert np.mean(np.array(gaps) < 1e-4) >= 0.9


@cache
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
    lone = from_counts({1: (200, 0), 2: (100, 100), 3: (0, 200), np.nan: (0, 1)})
    return {
        "loans": loans,
        "small": small,
        "three classes": three,
        "edges": edges(),
        "amounts": losses(1500).drop(columns="id").rename(columns={"loss": "bad"}),
        "waves": pd.DataFrame({"x": z[6], "bad": 0.4 * np.sin(3 * z[6]) + z[6] / 3 + z[7]}),
        "one missing row": lone.rename(columns={"y": "bad"}),
    }


def edges():
    """Narrow effects of many strengths, on either side of each limit on small groups."""
    random = np.random.default_rng(0)
    y, columns = (random.random(20_000) < 0.2).astype(int), {}
    for rows in (10, 12, 30, 60, 100, 150, 300, 1200, 1700):
        for rate in (0.4, 0.6, 0.8, 1):
            bads = int(rows * rate)
            picked = [random.permutation(np.flatnonzero(y == own)) for own in (1, 0)]
            flag = np.isin(np.arange(len(y)), np.r_[picked[0][:bads], picked[1][: rows - bads]])
            columns[f"end {rows} {rate}"] = np.where(flag, 9, random.integers(3, size=len(y)))
            columns[f"mid {rows} {rate}"] = np.where(flag, 1, 2 * random.integers(2, size=len(y)))
    return pd.DataFrame(columns | {"bad": y})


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
    "ranks_surveyed": 100,
    "max_groups": 9,
    "rare_rows": 12,
    "coarse_buckets": 4,
    "rows_in_fine_bucket": 30,
    "most_fine_buckets": 32,
    "tail_bucket_share": 0.1,
    "least_atoms_for_tails": 13,
    "sparse_expected_count": 1,
    "small_share": 0.005,
    "overwhelming_nats": 20,
    "overwhelming_share": 0.003,
    "overwhelming_nats_each": 0.25,
    "step_penalty": 0.2,
    "narrow_share": 0.01,
    "turn_penalty": 1,
    "turn_penalty_of_bands": 4,
    "smoothing_events_of_bands": 1,
    "band_rounding_share": 0,
    "spike_share": 0.05,
    "spike_entropy_share": 0.03,
    "smoothing_events": 1,
    "missing_match_strength": 0,
    "most_level_strength": 16,
    "ranked_steps": 32,
    "least_penalty": 0.3,
    "class_penalty": 1,
    "search_penalty": 0.5,
}


@pytest.mark.parametrize("name", CHANGED)
def test_the_golden_fits_notice_each_constant_of_the_default_method(name, monkeypatch, request):
    monkeypatch.setattr(tuned, name, CHANGED[name])
    # The database that is kept between fits holds some constants in its macros.
    for forget in (render.cache_clear, sessions._spare.clear):
        forget()
        request.addfinalizer(forget)
    assert fits() != json.loads(GOLDEN.read_text(encoding="utf-8"))


if __name__ == "__main__":
    GOLDEN.write_text(json.dumps(fits(), indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
