"""Missing, special and unseen values, and the output `imputed`."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import entropy_assets as ea
from tests.examples import from_counts

ALIKE = {1.0: (180, 20), 2.0: (100, 100), 3.0: (20, 180), np.nan: (48, 52)}
APART = {1.0: (180, 20), 2.0: (150, 50), 3.0: (120, 80), np.nan: (10, 90)}


def home_of_missing(emap):
    return next(group.label for group in emap.column("x").groups if group.missing)


@pytest.mark.parametrize(
    ("counts", "policy", "home"),
    [
        (ALIKE, "auto", "(1, 2] | (missing)"),
        (ALIKE, "separate", "(missing)"),
        (APART, "auto", "(missing)"),
        (APART, "merge", "(2, inf) | (missing)"),
    ],
)
def test_missing_goes_where_the_policy_says(counts, policy, home):
    emap = ea.fit(from_counts(counts), target="y", missing=policy)
    assert home_of_missing(emap) == home
    assert "chi-square" in emap.summary()["notes"][0]


def test_each_row_gets_its_groups_entry_nulls_included():
    x = np.r_[np.arange(400.0), [np.nan] * 400]
    table = pd.DataFrame({"x": x, "y": np.r_[np.arange(400) % 10 == 5, np.arange(400) % 10 < 7]})
    emap = ea.fit(table, target="y")
    groups = emap.to_frame().set_index("label").loc[["(-inf, inf)"] * 400 + ["(missing)"] * 400]
    assert (
        ea.encode(emap, table)[["x__entropy", "x__woe"]].to_numpy()
        == groups[["entropy", "woe"]].to_numpy()
    ).all()


@pytest.mark.parametrize("repeats", [1, 20])
def test_null_stays_apart_from_every_real_value(repeats):
    counts = dict.fromkeys((-5, -1, 3, 8), (repeats, 0)) | {np.nan: (0, 4 * repeats)}
    assert home_of_missing(ea.fit(from_counts(counts), target="y")) == "(missing)"


def test_one_missing_row_is_not_drawn_to_a_pure_group():
    table = from_counts({1.0: (200, 0), 2.0: (100, 100), 3.0: (0, 200), np.nan: (0, 1)})
    assert home_of_missing(ea.fit(table, target="y")) == "(1, 2] | (missing)"


@pytest.mark.parametrize(
    "batch",
    [
        pd.DataFrame({"x": [None]}),
        pd.DataFrame({"x": [np.nan]}),
        pd.DataFrame({"x": pd.array([pd.NA], "Int64")}),
        pd.DataFrame({"x": [pd.NaT]}),
        pd.DataFrame({"x": pd.array([None], "str")}),
        pa.table({"x": [float("nan")]}),
    ],
    ids=["None", "NaN", "NA", "NaT", "str", "Arrow NaN"],
)
@pytest.mark.parametrize(
    "counts", [APART, {"a": (90, 10), "b": (80, 20), None: (10, 90)}], ids=["numbers", "text"]
)
def test_every_kind_of_null_is_missing(batch, counts):
    emap = ea.fit(from_counts(counts), target="y", outputs="group")
    assert np.asarray(ea.encode(emap, batch)["x__group"]).tolist() == [0]


def test_special_codes_get_groups_of_their_own():
    table = from_counts(
        {1: (90, 10), 2: (10, 90), 3: (10, 90), -999: (90, 10), -998: (1, 0), "no file": (5, 5)}
    )
    special = {"refused": np.array([-999, -998]), "thin file": ["no file"]}
    emap = ea.fit(
        table, target="y", outputs=["group", "imputed"], columns={"x": {"special": special}}
    )
    assert emap.column("x").kind == "continuous"
    rows = dict(emap.to_frame()[["label", "rows"]].values)
    assert rows == {
        "(-inf, 1]": 100,
        "(1, inf)": 200,
        "special: refused": 101,
        "special: thin file": 10,
    }
    encoded = ea.encode(emap, pd.DataFrame({"x": ["-998", "No File", "-5"]}))
    assert encoded["x__group"].tolist() == [-2, -3, 1]
    assert encoded["x__imputed"].tolist() == [-998, 2, -5]


def test_a_column_of_special_codes_alone():
    emap, train = ea.fit_encode(
        from_counts({-7: (30, 5), -8: (5, 30)}), target="y", columns={"x": {"special": [-7, -8]}}
    )
    assert emap.to_frame()["label"].tolist() == ["special: -7", "special: -8"]
    assert np.isfinite(train.to_numpy()).all()
    assert ea.encode(emap, pd.DataFrame({"x": [3]}))["x__woe"].tolist() == [0]


LEVELS = {"a": (90, 10), "b": (60, 40), None: (10, 90)}


def test_an_unseen_level_gets_the_tables_mix_and_is_counted():
    encoded = ea.encode(
        ea.fit(from_counts(LEVELS), target="y"), pd.DataFrame({"x": ["new", "new", "a"]})
    )
    share = 140 / 300
    assert encoded["x__entropy"][0] == pytest.approx(
        -share * np.log(share) - (1 - share) * np.log(1 - share)
    )
    assert encoded["x__woe"][0] == 0
    assert encoded.attrs["entropy_assets"]["unseen"] == {"x": 2}


def test_unseen_can_follow_missing_or_stop():
    batch = pd.DataFrame({"x": ["new", None]})
    followed = ea.encode(ea.fit(from_counts(LEVELS), target="y", unseen="missing"), batch)
    assert followed["x__woe"][0] == followed["x__woe"][1] > 1
    with pytest.raises(
        ea.EntropyAssetsError, match="Column 'x' holds 'new', which the fit never met"
    ):
        ea.encode(ea.fit(from_counts(LEVELS), target="y", unseen="error"), batch)


def test_unseen_error_spares_a_level_that_only_one_fold_holds():
    _, train = ea.fit_encode(from_counts(LEVELS | {"once": (1, 0)}), target="y", unseen="error")
    assert np.isfinite(train.to_numpy()).all()


def test_a_null_first_met_at_scoring_gets_the_tables_mix():
    emap = ea.fit(from_counts({1: (90, 10), 2: (50, 50), 3: (10, 90)}), target="y")
    encoded = ea.encode(emap, pd.DataFrame({"x": [np.nan]}))
    assert encoded.iloc[0].tolist() == [pytest.approx(np.log(2)), 0]
    assert encoded.attrs["entropy_assets"]["missing"] == {"x": 1}


def test_imputed_fills_only_the_missing_from_the_most_alike_group():
    x = np.r_[np.arange(600.0), [np.nan] * 100]
    table = pd.DataFrame({"x": x, "y": (x >= 400) | np.isnan(x)})
    table["level"] = np.select([np.isnan(x), x >= 450, x >= 400], [None, "top", "high"], "low")
    table["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(x, unit="D")
    emap = ea.fit(
        table,
        target="y",
        outputs="imputed",
        columns={"x": {"cuts": [399.5]}, "day": {"cuts": ["2021-02-03"]}},
    )
    encoded = ea.encode(emap, table)
    assert encoded["x__imputed"].tolist() == [*range(600), *[499.5] * 100]
    assert encoded["level__imputed"].tolist() == table["level"].fillna("top").tolist()
    assert (
        encoded["day__imputed"].tolist()
        == table["day"].fillna(pd.Timestamp("2021-05-14 12:00")).tolist()
    )
    assert ea.encode(emap, table[:2].assign(x=[-np.inf, np.inf]))["x__imputed"].tolist() == [0, 599]
    assert ea.check(emap, encoded).success


def test_a_monotonic_column_may_arrive_empty(loans):
    emap = ea.fit(
        loans.assign(income=float("nan")), target="bad", columns={"income": {"monotonic": "auto"}}
    )
    assert [(group.label, group.rows) for group in emap.column("income").groups] == [
        ("(missing)", len(loans))
    ]
