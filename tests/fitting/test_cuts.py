"""Every way to cut a continuous column."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.tree import DecisionTreeClassifier

import entropy_assets as ea
from tests import reference
from tests.examples import draw, draw_classes, from_counts

METHODS = ["optimal", "median", "quantile", "chimerge", "mdlp", "tree", "search"]


def curved(seed=0, rows=1500, classes=2):
    random = np.random.default_rng(seed)
    x = random.normal(size=rows).round(3)
    scores = np.exp(np.column_stack([0 * x, 1.5 * x, x**2 - 1][:classes]))
    return pd.DataFrame({"x": x, "y": draw_classes(random, scores / scores.sum(1, keepdims=True))})


@pytest.mark.parametrize(("monotonic", "sign"), [("ascending", 1), ("descending", -1), ("auto", 1)])
@pytest.mark.parametrize("missing", ["auto", "merge"])
def test_a_monotonic_trend_holds_in_rates_and_outputs(monotonic, sign, missing):
    random = np.random.default_rng(1)
    x = random.normal(size=3000)
    table = pd.DataFrame({"x": x, "y": draw(random, expit(sign * x + 0.8 * np.sin(5 * x)))})
    table.loc[:300, "x"] = np.nan
    groups = (
        ea.fit(table, target="y", missing=missing, columns={"x": {"monotonic": monotonic}})
        .to_frame()
        .query("group > 0")
    )
    assert len(groups) > 3
    assert (sign * np.diff(groups["woe"]) > 0).all()
    assert (sign * np.diff(groups["count_1"] / groups["rows"]) > 0).all()


@pytest.mark.parametrize("rows", [400, 401, 6001])
def test_median_is_the_exact_median(rows):
    table = curved(rows=rows).assign(x=np.random.default_rng(0).lognormal(size=rows))
    assert ea.fit(table, target="y", cuts="median").column("x").cuts == pytest.approx(
        [table["x"].median()], rel=1e-9
    )


@pytest.mark.parametrize("groups", [4, 7, 13])
def test_quantile_groups_have_equal_frequency(groups):
    table = curved(rows=9100).assign(x=np.random.default_rng(0).normal(size=9100))
    assert (
        ea.fit(table, target="y", cuts="quantile", max_groups=groups).to_frame()["rows"].tolist()
        == [9100 // groups] * groups
    )


@given(st.integers(0, 999), st.integers(2, 3))
def test_chimerge_agrees_with_the_reference(seed, classes):
    random = np.random.default_rng(seed)
    x = random.permutation(4000)
    mixes = random.dirichlet([30] * classes, 4) + 0.3 * np.eye(classes)[[0, 1, 0, 1]]
    y = draw_classes(random, mixes[x // 1000] / 1.3)
    emap = ea.fit(pd.DataFrame({"x": x, "y": y}), target="y", cuts="chimerge", max_groups=20)
    expected = reference.merged_levels(reference.table_of(x // 200, y)[1], 0.05, ordered=True)
    assert len(expected) >= 4
    assert emap.column("x").cuts == tuple(sorted(200 * min(group) - 0.5 for group in expected)[1:])


def test_mdlp_gives_the_cuts_that_weka_publishes_for_iris():
    emap = ea.fit(load_iris(as_frame=True).frame, target="target", cuts="mdlp")
    published = [(5.55, 6.15), (2.95, 3.35), (2.45, 4.75), (0.8, 1.75)]
    assert [column.cuts for column in emap.columns] == published


def test_mdlp_gives_the_cuts_that_weka_publishes_for_pima(public_data):
    emap = ea.fit(public_data / "tables" / "pima.parquet", target="class", cuts="mdlp")
    assert {column.name: column.cuts for column in emap.columns} == {
        "preg": (6.5,),
        "plas": (99.5, 127.5, 154.5),
        "pres": (),
        "skin": (),
        "insu": (14.5, 121),
        "mass": (27.85,),
        "pedi": (0.5275,),
        "age": (28.5,),
    }


@given(
    st.integers(0, 999), st.integers(2, 3), st.sampled_from(["entropy", "gini"]), st.integers(2, 8)
)
def test_tree_agrees_with_scikit_learn(seed, classes, criterion, leaves):
    table = curved(seed, classes=classes)
    emap = ea.fit(
        table, target="y", cuts="tree", criterion=criterion, max_groups=leaves, min_group_share=0.04
    )
    tree = DecisionTreeClassifier(criterion=criterion, max_leaf_nodes=leaves, min_samples_leaf=60)
    nodes = tree.fit(table[["x"]], table["y"]).tree_
    assert emap.column("x").cuts == pytest.approx(
        sorted(nodes.threshold[nodes.feature == 0]), abs=1e-6
    )


def test_gain_ratio_prefers_a_small_clean_split():
    # A cut at 1.5 gains 0.046 nats, for a ratio of 0.067; one at 2.5 gains 0.037, for 0.185.
    table = from_counts({1: (65, 35), 2: (35, 55), 3: (0, 10)})
    cuts = {
        c: ea.fit(table, target="y", cuts="tree", criterion=c, max_groups=2).column("x").cuts
        for c in ("entropy", "gain_ratio")
    }
    assert cuts == {"entropy": (1.5,), "gain_ratio": (2.5,)}


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("score", ["bic", "aic", "cv"])
def test_search_scores_are_those_of_a_fitted_regression(classes, score):
    table = curved(classes=classes)
    table.loc[:99, "x"] = np.nan
    emap = ea.fit(
        table, target="y", cuts="search", search_score=score, outputs="group", min_group_share=0.1
    )
    tried = emap.column("x").evidence.candidates
    (chosen,) = [candidate for candidate in tried if candidate.chosen]
    assert {"median", "quantile 5", "chimerge", "mdlp", "optimal"} <= {
        candidate.method for candidate in tried
    }
    assert chosen.score == pytest.approx(min(candidate.score for candidate in tried))

    groups = ea.encode(emap, table)["x__group"].to_numpy()
    dummies = pd.get_dummies(groups, drop_first=True)
    model = LogisticRegression(alpha=1e-12, tol=1e-10, max_iter=5000).fit(dummies, table["y"])
    likelihood = -log_loss(table["y"], model.predict_proba(dummies), normalize=False)
    assert chosen.log_likelihood == pytest.approx(likelihood, abs=1e-2)
    counts, y, parameters = (
        reference.table_of(groups, table["y"].to_numpy())[1],
        table["y"],
        chosen.groups * (classes - 1),
    )
    own = np.unique(groups, return_inverse=True)[1]
    left_out = (counts[own, y] - 1 + counts.sum(0)[y] / len(y)) / counts.sum(1)[own]
    expected = {
        "bic": parameters * np.log(len(y)) - 2 * likelihood,
        "aic": 2 * parameters - 2 * likelihood,
        "cv": -np.log(left_out).mean(),
    }
    assert chosen.score == pytest.approx(expected[score], rel=1e-4)


@pytest.mark.parametrize("cuts", METHODS)
@pytest.mark.parametrize("classes", [2, 3])
def test_max_groups_and_min_group_share_hold_together(cuts, classes):
    emap, train = ea.fit_encode(
        curved(classes=classes), target="y", cuts=cuts, max_groups=4, min_group_share=0.2
    )
    groups = emap.to_frame()
    assert 2 <= len(groups) <= 4
    assert groups["rows"].min() >= 300
    assert np.isfinite(train.to_numpy()).all()


def test_listed_cuts_are_kept_even_if_pure_empty_or_without_signal():
    table = from_counts({1: (5, 0), 2: (50, 50), 3: (50, 49)})
    emap = ea.fit(table, target="y", columns={"x": {"cuts": [2.5, 1, 99], "reason": "policy"}})
    assert emap.column("x").cuts == (1, 2.5, 99)
    assert emap.to_frame()["rows"].tolist() == [5, 100, 99, 0]
    assert emap.column("x").evidence.overrides == {"cuts": [2.5, 1, 99], "reason": "policy"}


@pytest.mark.parametrize("cuts", METHODS)
def test_infinities_fall_in_the_end_intervals(cuts):
    table = from_counts({-np.inf: (40, 0), 1: (38, 2), 2: (20, 20), 3: (2, 38), np.inf: (0, 40)})
    emap = ea.fit(table, target="y", cuts=cuts, outputs="group")
    found = emap.column("x").cuts
    assert found
    assert all(1 <= cut < 3 for cut in found)
    assert list(found) == sorted(set(found))
    ends = ea.encode(emap, pd.DataFrame({"x": [-np.inf, 1, 3, np.inf]}))
    assert ends["x__group"].tolist() == [1, 1, len(found) + 1, len(found) + 1]
    assert ends.attrs["entropy_assets"]["infinite"] == {"x": 2}


@pytest.mark.parametrize("repeats", [3, 30])
def test_three_classes_side_by_side_give_three_pure_groups(repeats):
    x = np.repeat(np.arange(30), repeats)
    emap, train = ea.fit_encode(pd.DataFrame({"x": x, "y": x // 10}), target="y")
    assert emap.column("x").cuts == (9, 19)
    assert np.isfinite(train.to_numpy()).all()
    assert "may restate the target" in emap.summary()["notes"][0]


@pytest.mark.parametrize("cuts", METHODS)
@pytest.mark.parametrize(
    "values",
    [
        np.arange(25, 40) / 10_000,
        np.arange(15) * 0.1,
        (np.arange(15) * 0.1).astype(np.float32),
        1 + np.arange(15) * 2.0**-52,
        (1 + np.arange(15) * 2.0**-23).astype(np.float32),
        2**53 + np.arange(15),
        2**63 + np.arange(15, dtype=np.uint64),
    ],
    ids=["tiny", "tenths", "float32", "adjacent", "adjacent32", "int64", "uint64"],
)
def test_printed_bounds_assign_rows_as_encoding_does(values, cuts):
    table = pd.DataFrame({"x": np.repeat(values, 40), "y": np.repeat(np.arange(15) // 3 % 2, 40)})
    emap = ea.fit(table, target="y", cuts=cuts, outputs="group")
    groups, encoded = emap.to_frame(), ea.encode(emap, table)["x__group"]
    number = int if values.dtype.kind in "iu" else float
    printed = np.array([number(str(value)) for value in table["x"].to_numpy()], dtype=object)
    assert len(groups) > 1
    for group in groups.itertuples():
        low, high = (
            float(b) if "inf" in b else number(b)
            for b in re.fullmatch(r"\((.+), (.+)[\])]", group.label).groups()
        )
        inside = (printed > low) & (printed <= high)
        assert (inside == (encoded == group.group)).all()
        assert inside.sum() == group.rows > 0


def test_dates_are_cut_with_readable_bounds():
    days = pd.date_range("2026-01-01", periods=40).repeat(10)
    table = pd.DataFrame({"x": days, "y": days > "2026-01-20"})
    assert ea.fit(table, target="y").to_frame()["label"].tolist() == [
        "(-inf, 2026-01-20]",
        "(2026-01-20, inf)",
    ]
    listed = ea.fit(table, target="y", columns={"x": {"cuts": [pd.Timestamp("2026-01-05 12:30")]}})
    assert listed.to_frame()[["label", "rows"]].values.tolist()[0] == [
        "(-inf, 2026-01-05 12:30]",
        50,
    ]


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ({"cuts": [1], "monotonic": "ascending"}, "monotonic is solved inside cuts=optimal"),
        ({"cuts": [1, 2, 3], "max_groups": 2}, "4 groups are fixed, but max_groups is 2"),
        ({"cuts": [1, 1.0]}, "names the cut 1 twice"),
        ({"cuts": ["low"]}, "must be numbers"),
        ({"kind": "binary"}, "kind=binary allows 2"),
        ({"special": {"a": [1], "b": [1]}}, "special code '1' twice"),
    ],
)
def test_an_override_that_cannot_be_kept_is_refused(column, message):
    with pytest.raises(ea.EntropyAssetsError, match=message) as error:
        ea.fit(curved(), target="y", columns={"x": column})
    assert "'x'" in str(error.value)


def test_an_effect_in_one_tail_is_signal():
    x = np.arange(1000)
    emap = ea.fit(pd.DataFrame({"x": x, "y": np.where(x < 50, x % 3 > 0, x % 5 < 2)}), target="y")
    assert len(emap.column("x").groups) > 1
