"""By default, groups that an analyst would sign, with values that follow from their counts."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

import entropy_assets as ea
from entropy_assets.fitting.rounding import roundest
from tests import reference
from tests.examples import LOANS, draw, from_counts


def assert_fit_to_sign(emap):
    frame = emap.to_frame()
    prior = emap.counts[1] / sum(emap.counts)
    assert ((frame["probability"] - frame["rate"]) * (frame["probability"] - prior) <= 1e-12).all()
    for _, groups in frame.query("kind == 'continuous' and group > 0").groupby("column"):
        steps = np.diff(groups["woe"])
        is_turn = steps[1:] * steps[:-1] < 0
        assert len(groups) <= 10
        assert groups["share"].min() >= 0.01
        assert (groups["share"][1:-1][is_turn] >= 0.1).all()
        for group in groups.itertuples():
            low, high = reference.wilson(group.count_1, group.rows)
            assert low <= group.probability <= high


def test_the_demo_has_few_groups_and_no_spike(loans):
    assert_fit_to_sign(ea.fit(loans, **LOANS))


def test_so_has_hmeq_with_round_cuts(public_data):
    emap = ea.fit(public_data / "tables" / "hmeq.parquet", target="BAD")
    assert_fit_to_sign(emap)
    cuts = [cut for column in emap.columns for cut in column.cuts or ()]
    assert [float(f"{cut:.3g}") for cut in cuts] == cuts


def test_a_million_rows_give_no_more_groups_and_no_smaller():
    random = np.random.default_rng(0)
    x = random.normal(size=1_000_000)
    assert_fit_to_sign(ea.fit(pd.DataFrame({"x": x, "y": draw(random, expit(x - 2))}), target="y"))


def test_fifteen_bads_of_fifteen_stay_within_their_interval():
    table = from_counts({10: (4771, 1174), 60: (0, 15)})
    last = ea.fit(table, target="y").to_frame().iloc[-1]
    # Five rows at 1189/5960 give 0.79987, and six 0.77128. The interval begins at 0.79612.
    assert (last["smoothing"], last["probability"]) == (5, pytest.approx(0.799874, abs=1e-6))


@pytest.mark.parametrize(
    "options", [{}, {"cuts": "tree"}, {"cuts": "mdlp"}, {"interactions": [["x", "z"]]}], ids=str
)
@pytest.mark.parametrize("values", [(0, 1), ("no", "yes"), (7, np.nan)], ids=str)
def test_a_rare_flag_that_holds_most_events_is_kept(values, options):
    table = from_counts(dict(zip(values, [(19_960, 10), (10, 20)], strict=True)))
    rules = {"x": {"kind": "continuous"}} if "cuts" in options and values[0] == 0 else {}
    emap = ea.fit(table.assign(z=table.index % 2), target="y", columns=rules, **options)
    joint = emap.column("x_x_z" if "interactions" in options else "x")
    assert sorted(group.rows for group in joint.groups) == [30, 19_970]


@pytest.mark.parametrize("values", [(0, 1), ("no", "yes"), (7, np.nan)], ids=str)
def test_a_rare_flag_that_is_merely_significant_is_not(values):
    table = from_counts(dict(zip(values, [(8000, 1950), (30, 20)], strict=True)))
    assert ea.fit(table, target="y").column("x").evidence.p_value < 0.001
    assert len(ea.fit(table, target="y").column("x").groups) == 1
    assert len(ea.fit(table, target="y", min_group_share=0).column("x").groups) == 2


def test_a_least_share_that_is_given_has_no_exception():
    table = from_counts({0: (19_960, 10), 1: (10, 20)})
    assert len(ea.fit(table, target="y", min_group_share=0.01).column("x").groups) == 1


def test_a_step_at_a_round_number_is_cut_there():
    x = np.random.default_rng(0).lognormal(10.5, 0.5, 5000)
    table = pd.DataFrame({"x": x, "y": x > 50_000})
    assert ea.fit(table, target="y").column("x").cuts == (50_000,)


def test_dates_are_cut_where_a_year_begins():
    days = pd.date_range("2019-03-17", periods=2000)
    table = pd.DataFrame({"x": days, "y": days > "2022-01-01"})
    assert ea.fit(table, target="y").to_frame()["label"][0] == "(-inf, 2022-01-01]"


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [
        (30.2, 31.4, 31),
        (74_310, 76_006, 75_000),
        (999.9, 1000.1, 1000),
        (0.0031, 0.0034, 0.0032),
        (-0.4, 0.7, 0),
        (0.25, 0.35, 0.3),
        (18, 19, 18),
        (2**62 + 1, 2**62 + 2, 2**62 + 1),
    ],
)
def test_the_roundest_number_in_a_range(low, high, cut):
    assert roundest(np.array([low]), np.array([high]), "number").tolist() == [cut]


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2, unique=True)
)
def test_a_round_cut_always_parts_its_two_values(ends):
    low, high = sorted(ends)
    assert low <= roundest(np.array([low]), np.array([high]), "number")[0] < high


@pytest.mark.parametrize("cuts", ["quantile", "chimerge", "median", {"quantiles": [0.75]}], ids=str)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_value_that_most_rows_hold_is_cut_off_on_either_side(cuts, sign):
    table = from_counts({sign * 100: (912, 48), sign * 50: (10, 30)})
    emap = ea.fit(table, target="y", columns={"x": {"cuts": cuts}})
    assert sorted(group.rows for group in emap.column("x").groups) == [40, 960]


def test_with_no_merging_missing_stays_apart_from_intervals_too():
    table = from_counts({1: (90, 10), 2: (50, 50), 3: (50, 50), np.nan: (50, 50)})
    emap = ea.fit(table, target="y", merge="none", cuts="median")
    assert emap.to_frame()["label"].tolist()[-1] == "(missing)"


def test_with_no_merging_only_the_rarest_levels_pool():
    table = from_counts({"a": (5000, 4900), "b": (5, 25), "c": (10, 10), "d": (5, 5)})
    labels = ea.fit(table, target="y", merge="none").to_frame()["label"]
    assert sorted(labels) == ["a", "b", "c | d"]


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"woe": (0.1, -0.1)}, "that its counts do not give"),
        ({"toward": (0.5, 0.5), "smoothing": 40}, "its counts give"),
    ],
    ids=["another sign", "another mix"],
)
def test_a_value_that_does_not_follow_from_its_counts_fails_the_check(change, fault):
    emap = ea.fit(from_counts({1: (900, 100), 2: (20, 80), 3: (5, 95)}), target="y")
    (column,) = emap.columns
    groups = (*column.groups[:-1], column.groups[-1].model_copy(update=change))
    spoilt = emap.model_copy(update={"columns": (column.model_copy(update={"groups": groups}),)})
    assert fault in ea.check(spoilt).failures[0].message


def test_a_value_outside_its_interval_fails_the_check_unless_it_was_asked_for():
    asked = ea.fit(from_counts({1: (900, 100), 2: (20, 80), 3: (5, 95)}), target="y", smoothing=50)
    assert ea.check(asked).success
    unasked = asked.model_copy(update={"spec": asked.spec.updated(smoothing="auto")})
    assert "outside its own 95% interval" in ea.check(unasked).failures[0].message
