import math

import pytest
from scipy import stats

import entropy_assets as ea
from tests.examples import LOANS, from_counts


def changes(old, new, change):
    return ea.diff(old, new).query("change == @change")[["what", "old", "new"]].values.tolist()


def test_equal_maps_have_no_difference(loans):
    assert ea.diff(ea.fit(loans, **LOANS), ea.fit(loans[::-1], **LOANS)).empty


def test_a_moved_cut_with_its_entropies_and_option():
    table = from_counts({1: (90, 10), 2: (50, 50), 3: (10, 90)})
    old, new = (
        ea.fit(table, target="y", smoothing=0, columns={"x": {"cuts": [cut]}}) for cut in (1.5, 2.5)
    )
    assert changes(old, new, "cuts") == [["", "1.5", "2.5"]]
    assert changes(old, new, "option") == [["columns.x.cuts", [1.5], [2.5]]]
    low, high = pytest.approx(stats.entropy([9, 1])), pytest.approx(stats.entropy([7, 3]))
    assert changes(old, new, "entropy") == [["(-inf, 1.5]", low, high], ["(2.5, inf)", high, low]]
    assert [what for what, *_ in changes(old, new, "woe")] == [
        "(-inf, 1.5]",
        "(1.5, 2.5]",
        "(2.5, inf)",
    ]


def test_a_reversed_relation_shows_in_the_weights_of_evidence():
    old = ea.fit(from_counts({"a": (90, 10), "b": (10, 90)}), target="y", smoothing=0)
    new = ea.fit(from_counts({"a": (20, 80), "b": (80, 20)}), target="y", smoothing=0)
    nine, four = math.log(9), math.log(4)
    assert [row[1:] for row in changes(old, new, "woe")] == [
        pytest.approx([-nine, four]),
        pytest.approx([nine, -four]),
    ]
    other_class = ea.fit(
        from_counts({"a": (90, 10), "b": (10, 90)}),
        target="y",
        smoothing=0,
        positive=old.classes[0],
    )
    assert changes(old, other_class, "woe")[0][1:] == pytest.approx([-nine, nine])


def test_regrouped_levels_and_a_new_home_for_missing():
    old = ea.fit(
        from_counts({"a": (90, 10), "b": (90, 10), "c": (10, 90), None: (45, 5)}), target="y"
    )
    new = ea.fit(
        from_counts({"a": (90, 10), "b": (10, 90), "c": (10, 90), None: (50, 50)}), target="y"
    )
    assert ["b", "a | b | (missing)", "b | c"] in changes(old, new, "levels")
    assert changes(old, new, "missing") == [["", "a | b | (missing)", "(missing)"]]


def test_added_and_removed_columns(loans):
    old, new = (
        ea.fit(loans, target="bad", features=features)
        for features in (["age", "income"], ["age", "purpose"])
    )
    assert ea.diff(old, new).query("change == 'column'")[["column", "what"]].values.tolist() == [
        ["income", "removed"],
        ["purpose", "added"],
    ]
