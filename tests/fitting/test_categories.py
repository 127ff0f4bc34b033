"""Merging, pooling and fixing levels."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import entropy_assets as ea
from tests import reference
from tests.examples import draw, from_counts, partition


def sets(*groups):
    return {frozenset(group) for group in groups}


@given(st.integers(0, 999), st.integers(2, 4), st.sampled_from([0.01, 0.05, 0.3]), st.booleans())
def test_chi_square_merging_agrees_with_the_reference(seed, classes, alpha, ordered):
    random = np.random.default_rng(seed)
    mixes = random.dirichlet([8] * classes, 3)
    counts = np.array(
        [random.multinomial(random.integers(300, 600), mixes[at % 3]) for at in range(10)]
    )
    table = from_counts({f"l{at}": row for at, row in enumerate(counts)})
    table["x"] = pd.Categorical(table["x"], ordered=ordered)
    emap = ea.fit(table, target="y", alpha=alpha)
    expected = reference.merged_levels(counts, alpha, ordered)
    assert partition(emap) == {frozenset(f"l{at}" for at in group) for group in expected}


def test_each_merge_is_recorded_with_its_test():
    emap = ea.fit(from_counts({"a": (100, 20), "b": (95, 24), "c": (40, 80)}), target="y")
    (merge,) = emap.merges().itertuples()
    assert (merge.column, merge.left, merge.right, merge.reason) == ("x", "a", "b", "alike")
    assert (merge.statistic, merge.p_value) == pytest.approx(reference.pearson([100, 20], [95, 24]))


def test_proportion_keeps_apart_levels_that_are_far_but_not_significantly():
    table = from_counts({"a": (14, 6), "b": (10, 10), "c": (300, 20), "d": (305, 22)})
    assert partition(ea.fit(table, target="y")) == sets("ab", "cd")
    assert partition(ea.fit(table, target="y", merge="proportion")) == sets("a", "b", "cd")


def test_proportion_keeps_apart_levels_that_are_close_but_significantly():
    table = from_counts({"a": (9000, 1000), "b": (8800, 1200), "c": (500, 500)})
    assert partition(ea.fit(table, target="y", merge="proportion")) == sets("a", "b", "c")


def test_an_order_lets_only_neighbours_merge():
    table = from_counts({"a": (90, 10), "b": (50, 50), "c": (90, 10), "d": (91, 9)})
    assert partition(ea.fit(table, target="y")) == sets("acd", "b")
    assert partition(ea.fit(table, target="y", columns={"x": {"order": list("abcd")}})) == sets(
        "a", "b", "cd"
    )
    rising = {"x": {"order": list("dcab"), "monotonic": "ascending"}}
    assert [g.levels for g in ea.fit(table, target="y", columns=rising).column("x").groups] == [
        tuple("dca"),
        ("b",),
    ]
    with pytest.raises(ea.EntropyAssetsError, match="leaves out 'd'"):
        ea.fit(table, target="y", columns={"x": {"order": list("abc")}})
    with pytest.raises(ea.EntropyAssetsError, match="has no order"):
        ea.fit(table, target="y", columns={"x": {"monotonic": "auto"}})


@pytest.mark.parametrize("merge", ["chi2", "proportion", "none"])
@pytest.mark.parametrize("max_categories", [5, 50, "auto"])
def test_max_groups_and_min_group_share_hold_together(merge, max_categories):
    sizes = [1500, 1200, 900, 700, 100, 80, 60, 40, 20, 10, 500, 400]
    table = from_counts({f"l{at}": (n - n * at // 12, n * at // 12) for at, n in enumerate(sizes)})
    groups = ea.fit(
        table,
        target="y",
        merge=merge,
        max_categories=max_categories,
        max_groups=4,
        min_group_share=0.15,
    ).to_frame()
    assert 2 <= len(groups) <= 4
    assert groups["rows"].min() >= 0.15 * sum(sizes)


def test_auto_records_the_contest_between_merging_and_cutting():
    table = from_counts({f"l{at}": (100 - at, at) for at in range(60)})
    tried = ea.fit(table, target="y", max_categories="auto").column("x").evidence.candidates
    assert [candidate.method for candidate in tried] == ["chi2", "ordered and cut"]
    assert min(tried, key=lambda candidate: candidate.score).chosen


@pytest.mark.parametrize("levels", [3, 30, 300])
def test_sparse_tables_do_not_fool_the_test(levels):
    random = np.random.default_rng(levels)
    weights = 1 / np.arange(1, levels + 1) ** (6 if levels == 3 else 1.5)
    noise = (
        pd.DataFrame(random.choice(levels, (1500, 1000), p=weights / weights.sum()))
        .astype(str)
        .add_prefix("x")
    )
    emap = ea.fit(noise.assign(y=random.random(1500) < 0.015), target="y", min_group_share=0)
    assert np.mean([column.evidence.p_value <= 0.05 for column in emap.columns]) <= 0.08


@pytest.mark.parametrize("classes", [2, 3])
def test_many_levels_with_real_effects_predict_new_rows(classes):
    random = np.random.default_rng(0)
    effect, level = random.normal(size=800), random.integers(800, size=24_000)
    y = draw(random, expit(effect[level])) * random.integers(1, classes, 24_000)
    table = pd.DataFrame({"x": [f"z{at}" for at in level], "y": y})
    emap = ea.fit(table[:12_000], target="y", positive=0)
    woe = ea.encode(emap, table[12_000:]).filter(like="woe").iloc[:, 0]
    assert emap.column("x").kind == "high_cardinality"
    assert (
        roc_auc_score(y[12_000:] == 0, woe)
        > roc_auc_score(y[12_000:] == 0, -effect[level[12_000:]]) - 0.065
    )


def test_identifiers_are_not_written_into_the_map(loans):
    emap = ea.fit(loans, target="bad")
    assert len(emap.column("loan_id").groups) == 1
    assert "SYNTH" not in emap.to_json()


def test_listed_groups_are_kept_exactly():
    table = from_counts(
        {"a": (90, 10), "b": (10, 90), "c": (90, 10), "d": (5, 5), "e": (5, 5), None: (9, 1)}
    )
    emap = ea.fit(
        table,
        target="y",
        outputs="group",
        columns={"x": {"groups": [["a", "b", "later"], ["c", None]]}},
    )
    assert emap.to_frame()["label"].tolist() == ["a | b | later", "c | (missing)", "d | e"]
    assert ea.encode(emap, pd.DataFrame({"x": ["later", None, "e"]}))["x__group"].tolist() == [
        1,
        2,
        3,
    ]
    with pytest.raises(ea.EntropyAssetsError, match="names the level 'a' twice"):
        ea.fit(table, target="y", columns={"x": {"groups": [["a"], ["a", "b"]]}})


def test_kind_makes_numeric_codes_categorical():
    table = from_counts({10: (90, 10), 2: (10, 90), 3: (90, 10)})
    assert partition(ea.fit(table, target="y", columns={"x": {"kind": "categorical"}})) == sets(
        ["3", "10"], ["2"]
    )


def test_two_values_merge_if_alike_while_missing_stays_apart():
    emap = ea.fit(from_counts({"yes": (90, 10), "no": (89, 11), None: (20, 80)}), target="y")
    assert emap.column("x").kind == "binary"
    assert emap.to_frame()["label"].tolist() == ["no | yes", "(missing)"]
