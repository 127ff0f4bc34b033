"""The rules hold for a continuous target. Expected means come from pandas."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import entropy_assets as ea
from tests.examples import LOSSES, groups_by_column, losses, panel, partition

EVERY_OUTPUT = ["entropy", "mean", "group"]


@pytest.fixture(scope="module")
def table():
    return losses()


def assert_follows_from_rows(emap, table, weights=None):
    encoded, y = ea.encode(emap, table), table[emap.spec.target]
    weights = pd.Series(1.0, table.index) if weights is None else weights
    whole = np.average(y, weights=weights)
    bands = np.digitize(y, emap.continuous.cuts, right=True)
    prior = np.bincount(bands, weights) / weights.sum()
    for column in emap.columns:
        for group in (own for own in column.groups if own.rows):
            rows = encoded[f"{column.name}__group"] == group.group
            own = np.average(y[rows], weights=weights[rows])
            n, m = sum(group.counts), group.smoothing
            assert group.observed_mean == pytest.approx(own, rel=1e-9)
            variance = np.average((y[rows] - own) ** 2, weights=weights[rows])
            assert group.deviation == pytest.approx(variance**0.5, rel=1e-6)
            (mean,) = encoded[f"{column.name}__mean"][rows].unique()
            assert mean == pytest.approx((n * own + m * whole) / (n + m), rel=1e-9)
            mix = np.bincount(bands[rows], weights[rows], len(prior)) / weights[rows].sum()
            assert group.entropy == pytest.approx(stats.entropy(n * mix + m * prior))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"smoothing": 0},
        {"smoothing": 50, "missing": "merge"},
        {"cuts": "search", "max_categories": "auto"},
        {"cuts": "tree", "merge": "none"},
        {"interactions": [["x", "kind"]]},
        {"select_top": 2, "max_correlation": 0.9, "monotonic": "auto"},
        {"columns": {"x": {"cuts": [-9, 0]}, "kind": {"special": ["a"]}}},
    ],
    ids=str,
)
def test_each_value_follows_from_its_groups_rows(table, options):
    emap, train = ea.fit_encode(table, outputs=EVERY_OUTPUT, **LOSSES, **options)
    assert_follows_from_rows(emap, table)
    assert ea.check(emap, train).success


def test_weights_weigh_the_means_at_any_scale(table):
    weighted = table.assign(w=np.random.default_rng(1).uniform(0.2, 3, len(table)))
    emap = ea.fit(weighted, weight="w", outputs=EVERY_OUTPUT, **LOSSES)
    assert_follows_from_rows(emap, table, weighted["w"])
    assert emap == ea.fit(weighted.assign(w=weighted["w"] * 1000), emap.spec)


def test_a_frequency_gives_the_values_of_repeated_rows(table):
    counted = table[:1500].assign(n=lambda own: 1 + own["id"] % 3).drop(columns="id")
    repeated = counted.loc[counted.index.repeat(counted["n"])].drop(columns="n")
    found = ea.fit(counted, target="loss", frequency="n")
    assert found.to_frame().equals(ea.fit(repeated, target="loss").to_frame())


@given(st.integers(0, 1000), st.sampled_from([1e-9, -1, 1e12]), st.sampled_from([0, 1e6]))
def test_any_row_order_gives_one_version_and_means_between_their_bounds(seed, unit, offset):
    table = losses(400, seed).assign(loss=lambda own: (own["loss"] + offset) * unit)
    emap = ea.fit(table, **LOSSES)
    assert emap.to_json() == ea.fit(table.sample(frac=1, random_state=0), **LOSSES).to_json()
    groups = emap.to_frame()
    assert emap.whole.mean == pytest.approx(table["loss"].mean(), rel=1e-9, abs=0)
    ends = np.sort([groups["observed_mean"], np.full(len(groups), emap.whole.mean)], axis=0)
    assert groups["mean"].between(*ends).all()
    assert groups["entropy"].between(0, np.log(5)).all()


def test_a_training_row_gets_the_mean_of_the_other_folds(table):
    options = {"features": "kind", "merge": "none", "smoothing": 0, "outputs": "mean"}
    _, train = ea.fit_encode(table, **LOSSES, **options)
    # The rows of one level that share a value are those of one fold.
    folds = table.groupby(["kind", train["kind__mean"]])
    assert folds.ngroups == 4 * 5
    for (kind, mean), own in folds:
        others = table[table["kind"] == kind].drop(own.index)
        assert mean == pytest.approx(others["loss"].mean(), rel=1e-9)


def test_noise_gets_one_group_however_skewed_the_target():
    random = np.random.default_rng(0)
    noise = pd.DataFrame(random.normal(size=(1000, 200))).add_prefix("x")
    emap = ea.fit(noise.assign(y=random.pareto(1.5, 1000)), target="y")
    assert sum(groups > 1 for groups in groups_by_column(emap).values()) <= 18  # 10 are expected


def test_noise_gets_one_group_on_snapshots_and_the_holdout_shapes_nothing():
    table = panel(customers=600, noise=30).drop(columns="employer")
    luck = np.random.default_rng(1).normal(size=600)[table["customer_id"]]
    table["y"] = table["driver"] + luck
    options = {"target": "y", "entity": "customer_id", "time": "month", "holdout": "3 months"}
    emap = ea.fit(table, **options)
    split = [name for name, groups in groups_by_column(emap).items() if groups > 1]
    assert "driver" in split
    assert len(split) <= 5
    assert emap.out_of_time["driver"] > 0.1
    later = table["y"].mask(table["month"] > "2025-09-30", 1e9)
    assert ea.fit(table.assign(y=later), **options) == emap


@pytest.mark.parametrize("huge", [1e9, -1e15, 1e300])
def test_a_few_huge_values_count_as_the_nearest_ordinary_one(table, huge, caplog):
    spoilt = table.assign(loss=table["loss"].mask(table["id"] % 800 == 0, huge))
    emap = ea.fit(spoilt, outputs=EVERY_OUTPUT, **LOSSES)
    assert "In 5 of the rows, the target lies very far" in caplog.text
    ordinary = spoilt["loss"][spoilt["loss"] != huge]
    clipped = spoilt.assign(loss=spoilt["loss"].clip(ordinary.min(), ordinary.max()))
    assert_follows_from_rows(emap, clipped)
    clean = ea.encode(ea.fit(table, **LOSSES), table)["x__mean"]
    assert clean.corr(ea.encode(emap, table)["x__mean"]) > 0.95


def test_cuts_part_amounts_that_share_the_top_band():
    x = np.random.default_rng(0).uniform(size=5000)
    emap = ea.fit(pd.DataFrame({"x": x, "y": np.exp(12 * x)}), target="y")
    assert sum(cut > 0.82 for cut in emap.column("x").cuts) >= 2


def test_levels_with_like_bands_and_unlike_means_stay_apart():
    random = np.random.default_rng(0)
    x, y = random.choice(list("abcde"), 6000), random.lognormal(size=6000)
    y *= np.where(x == "e", 0.3, np.where((x < "c") & (y > 2.6), 5, 1))
    emap = ea.fit(pd.DataFrame({"x": x, "y": y}), target="y")
    assert partition(emap) == {frozenset("ab"), frozenset("cd"), frozenset("e")}


@pytest.mark.parametrize("missing", ["auto", "merge"])
@pytest.mark.parametrize("seed", range(4))
def test_a_trend_binds_the_means_themselves(seed, missing):
    random = np.random.default_rng(seed)
    x = random.normal(size=1500)
    table = pd.DataFrame({"x": x, "y": np.exp(0.3 * x + 1.2 * random.normal(size=1500))})
    table.loc[:40, "x"] = np.nan
    emap = ea.fit(table, target="y", monotonic="ascending", missing=missing)
    groups = emap.to_frame().query("group > 0")
    assert len(groups) > 2
    assert (groups[["mean", "observed_mean"]].diff()[1:] > 0).all(axis=None)


def test_a_contradicted_trend_is_refused_in_terms_of_the_mean(table):
    with pytest.raises(ea.EntropyAssetsError, match="the mean of 'loss' rises there"):
        ea.fit(table, columns={"x": {"monotonic": "descending"}}, **LOSSES)


def test_missing_may_join_the_highest_mean_and_is_imputed_from_its_like():
    # The commonest in the top band is b, and yet a has the higher mean.
    y = {"a": [1, 1, 2, 3, 400], "b": [50, 50, 50, 60, 70], "c": [1, 2, 2, 3, 3], None: [2] * 5}
    rows = pd.DataFrame([(x, own) for x in y for own in y[x] * 40], columns=["x", "y"])
    options = {"target": "y", "target_kind": "continuous", "merge": "none", "target_bands": 3}
    groups = ea.fit(rows, missing="highest", **options).column("x").groups
    assert [group.levels for group in groups if group.missing] == [("a",)]
    assert ea.fit(rows, outputs="imputed", **options).column("x").fill == "c"


def test_levels_are_numbered_by_their_mean_and_the_unseen_get_the_tables(table):
    emap = ea.fit(table, **LOSSES)
    assert emap.to_frame().query("column == 'zip'")["observed_mean"].is_monotonic_increasing
    new = ea.encode(emap, table[:1].assign(kind="new"))
    assert new["kind__mean"].item() == pytest.approx(table["loss"].mean())


def test_ranking_and_selection_find_the_drivers_and_drop_a_twin(table):
    ranking = ea.rank(table, **LOSSES)
    assert ranking["column"].tolist() == ["x", "zip", "kind", "noise"]
    twins = table.assign(twin=-table["x"])
    emap = ea.fit(twins, max_correlation=0.9, max_redundancy=1, **LOSSES)
    assert len(emap.dropped.keys() & {"x", "twin"}) == 1
    assert ea.rank(table.assign(leak=table["loss"] / 3), **LOSSES)["likely_leak"][0]


def test_frozen_groups_give_the_same_values(table, tmp_path):
    emap = ea.fit(table, **LOSSES)
    emap.to_spec().save(tmp_path / "spec.yaml")
    again = ea.fit(table, ea.Spec.load(tmp_path / "spec.yaml"))
    pd.testing.assert_frame_equal(ea.encode(again, table), ea.encode(emap, table))
