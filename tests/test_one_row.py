"""One row gets what a table gives it, whatever its values, and from any number of threads."""

import copy
import json
import pickle
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from decimal import Decimal
from wsgiref.simple_server import make_server

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings

import entropy_assets as ea
from entropy_assets.demo import synthetic_loans
from entropy_assets.engines.local import one_row
from tests.awkward import OPTIONS, awkward, new_rows
from tests.examples import LOANS, from_counts, saved, stepped
from tests.export.test_spellings import numbered, one_group_each, spellings
from tests.test_docs import ROOT, followed, typed


def as_dicts(table):
    """A float32 stays one."""
    narrow = [field.name for field in table.schema if field.type == pa.float32()]
    return [row | {name: np.float32(row[name]) for name in narrow} for row in table.to_pylist()]


@pytest.mark.parametrize("classes", [2, 3])
def test_every_output_of_every_kind_of_column(classes):
    emap = ea.fit(awkward(classes=classes), **OPTIONS | {"outputs": [*OPTIONS["outputs"], "label"]})
    table = new_rows(emap)
    expected = ea.encode(emap, table).select(emap.feature_names).to_pylist()
    found = list(map(emap.encode_row, as_dicts(table)))
    assert found == expected
    assert [[*map(type, row.values())] for row in found] == [
        [*map(type, row.values())] for row in expected
    ]
    assert list(found[0]) == emap.feature_names


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("reasons", [0, 3, 20])
def test_a_scorecard_with_a_pair(classes, reasons):
    card = ea.fit_scorecard(awkward(1500, classes=classes), **OPTIONS)
    table = new_rows(card.emap)[:60]
    expected = card.predict(table, reasons).drop_columns("id").to_pylist()
    assert [card.predict_row(row, reasons) for row in as_dicts(table)] == [
        row if classes == 2 else pytest.approx(row, rel=1e-14) for row in expected
    ]


@settings(max_examples=3)
@given(spellings())
def test_any_spelling(drawn):
    levels, markers, texts = drawn
    emap = one_group_each(levels, missing_values=markers)
    expected = ea.encode(emap, numbered(x=texts)).drop_columns("id").to_pylist()
    assert [emap.encode_row({"x": text}) for text in texts] == expected


@pytest.fixture(scope="module")
def amounts():
    columns = {
        "x": {"cuts": [0.1, 10, 2**53 + 1], "special": [-9, "no file"], "missing": "separate"}
    }
    table = stepped([-9, 0, 5, 20, 2**53 + 2, -1] * 20, 5)
    return ea.fit(table, target="y", outputs="group", columns=columns, missing_values=[-1, "?"])


@pytest.mark.parametrize(
    ("group", "values"),
    [
        (1, [0.1, np.float32(0.1), Decimal("0.1"), "0.1", False, -np.inf, -(2**63)]),
        (2, [float(np.float32(0.1)), 10, 10.0, np.int8(10), np.float64(10), True, " 10 ", "$9"]),
        (3, [10.000001, 2**53 + 1, np.int64(2**53 + 1), "1,200.50"]),
        (4, [2**53 + 2, np.inf, Decimal("inf"), 1e300, 10**30]),
        (0, [None, np.nan, pd.NA, np.float32("nan"), -1, -1.0, "?", ""]),
        (-2, [-9, -9.0, np.int32(-9), "-9"]),
        (-3, ["no file", "NO FILE "]),
    ],
)
def test_a_number_in_any_type(amounts, group, values):
    for _ in range(2):  # and then as remembered
        assert {amounts.encode_row({"x": own})["x__group"] for own in values} == {group}


def test_dates_follow_the_fit_and_an_equal_moment_in_a_zone_is_still_refused():
    days = pd.date_range("2026-01-01", periods=90)
    emap = ea.fit(
        stepped(days, days[40]),
        target="y",
        outputs="group",
        columns={"x": {"cuts": ["2026-02-10"]}},
    )
    moment = datetime(2026, 2, 10, 12, tzinfo=UTC)
    values = [date(2026, 2, 10), "2026-02-10", "2026-02-11", pd.Timestamp("2026-02-11"), moment]
    assert [emap.encode_row({"x": own})["x__group"] for own in values] == [1, 1, 2, 2, 2]
    with pytest.raises(ea.EntropyAssetsError, match="no zone, and now has Asia/Tokyo"):
        emap.encode_row({"x": pd.Timestamp(moment).tz_convert("Asia/Tokyo")})


def test_a_fraction_is_refused_where_percentages_were_fitted(tmp_path):
    table = stepped(np.arange(200) % 40, 20).assign(x=lambda own: own["x"].astype(str) + "%")
    emap = ea.fit(saved(table, tmp_path), target="y")
    assert emap.encode_row({"x": "30%"}) == emap.encode_row({"x": 30}) != emap.encode_row({"x": 3})
    with pytest.raises(ea.EntropyAssetsError, match="fitted on percentages"):
        emap.encode_row({"x": 0.3})


@pytest.mark.parametrize("value", ["new", None])
def test_unseen_error_stops_every_time(value):
    emap = ea.fit(from_counts({"a": (90, 10), "b": (10, 90)}), target="y", unseen="error")
    for _ in range(2):
        with pytest.raises(ea.EntropyAssetsError, match="never met"):
            emap.encode_row({"x": value})


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"z": 1}, "needs columns that the row lacks: 'x'"),
        ({}, "needs columns that the row lacks: 'x'"),
        ({"x": "lots"}, "must hold numbers, but 1 row holds 'lots'"),
        ({"x": [1, 2]}, "'x'"),
        ({"x": {"a": 1}}, "'x'"),
        ({"x": "\ud800"}, "not valid text"),
        ({"x ": 1, "X": 2}, "same name"),
        ([1], "must be a dict of its values, not a list"),
        (pd.DataFrame({"x": [1]}), "not a DataFrame"),
    ],
)
def test_a_bad_row_is_explained(amounts, row, message):
    with pytest.raises(ea.EntropyAssetsError, match=message):
        amounts.encode_row(row)


def test_an_array_among_levels_is_explained():
    emap = ea.fit(from_counts({"a": (90, 10), "b": (10, 90)}), target="y")
    with pytest.raises(ea.EntropyAssetsError, match="holds a ndarray for 'x'"):
        emap.encode_row({"x": np.array("a")})


def test_plain_dates_on_and_beside_cuts_and_codes():
    days = pd.date_range("1969-12-01", periods=90)
    rules = {"cuts": ["1969-12-20", "1970-01-20"], "special": ["1970-01-05"]}
    emap = ea.fit(stepped(days, days[40]), target="y", outputs="group", columns={"x": rules})
    groups = {
        date(1969, 12, 20): 1,
        datetime(1969, 12, 20, microsecond=1): 2,
        date(1970, 1, 5): -2,
        pd.Timestamp("1970-01-20"): 2,
        pd.Timestamp("1970-01-20 00:00:00.000001"): 3,
        date(9999, 12, 31): 3,
        pd.NaT: -1,
    }
    assert {own: emap.encode_row({"x": own})["x__group"] for own in groups} == groups


def test_a_series_or_other_names_will_do_and_an_answer_is_the_callers_own(amounts):
    amounts.encode_row({"x": 5})["x__group"] = 99
    for row in ({"x": 5}, {" X": 5, 7: None}, pd.Series({"x": 5})):
        assert amounts.encode_row(row) == {"x__group": 2}


def test_threads_share_a_map_whose_memory_keeps_filling(loans, monkeypatch):
    monkeypatch.setattr(one_row, "_MOST_REMEMBERED", 3)
    emap = ea.fit(loans, features=["income", "purpose", "branch"], **LOANS)
    new = synthetic_loans(400, seed=1).assign(purpose=lambda own: own["purpose"].str.upper())
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(emap.encode_row, new.to_dict("records")))
    assert found == ea.encode(emap, new)[emap.feature_names].to_dict("records")


def test_a_map_and_a_scorecard_that_have_served_can_be_pickled_and_copied(loans):
    card, row = ea.fit_scorecard(loans, **LOANS), loans.iloc[0].to_dict()
    expected = card.predict_row(row), card.emap.encode_row(row)
    for twin in (pickle.loads(pickle.dumps(card)), copy.deepcopy(card)):
        assert (twin.predict_row(row), twin.emap.encode_row(row)) == expected


def test_a_frame_of_one_row_is_a_row_of_the_whole_frame(loans):
    emap = ea.fit(loans, **LOANS)
    new = synthetic_loans(30, seed=1).set_axis(range(100, 130))
    new.loc[100:102, "income"] = [np.inf, np.nan, 1]
    new.loc[101:103, "purpose"] = ["boat", None, "CAR"]
    whole = ea.encode(emap, new)
    for at in range(30):
        found = ea.encode(emap, row := new[at : at + 1])
        pd.testing.assert_frame_equal(found, whole[at : at + 1])
        as_categories = row.astype({"purpose": "category"})  # which takes the general path
        assert found.attrs == ea.encode(emap, as_categories).attrs
    assert ea.encode(emap, new[:1]).attrs["entropy_assets"]["infinite"] == {"income": 1}


def test_serving_loads_neither_dagster_nor_great_expectations(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(synthetic_loans(500), tmp_path)
    typed("entropy-assets run t.csv --target bad --keys loan_id --model --out out")
    program = (
        "import sys, entropy_assets as ea; card = ea.MapStore('out/maps').model();"
        "row = dict.fromkeys(card.emap.sources); card.predict_row(row); card.emap.encode_row(row);"
        "print(sorted({'dagster', 'great_expectations', 'sklearn'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


def test_the_manuals_endpoint_follows_a_promotion_and_a_rollback(tmp_path, monkeypatch):
    def ask(row):
        address = f"http://127.0.0.1:{server.server_port}"
        try:
            return json.load(direct.open(address, json.dumps(row).encode()))
        except urllib.error.HTTPError as error:
            return {"status": error.code, **json.load(error)}

    monkeypatch.chdir(tmp_path)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    typed("entropy-assets demo")
    names = followed((ROOT / "docs" / "serving.md").read_text(encoding="utf-8"))
    store, new = names["store"], synthetic_loans(1, seed=2)
    (row,) = json.loads(new.to_json(orient="records", date_format="iso"))
    first = store.current_version()
    saved(synthetic_loans(15_000, seed=5), tmp_path)
    typed(
        "entropy-assets run t.csv --target bad --keys loan_id --model --out out/served "
        "--promotion manual"
    )
    with make_server("127.0.0.1", 0, names["app"]) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            for version in (first, store.resolve("latest"), first):
                store.promote(version)
                expected = store.model(version).predict(new).iloc[0, 2:].to_dict()
                assert ask(row) == {"version": version, **expected}
            assert ask(row | {"income": "lots"})["status"] == 400
        finally:
            server.shutdown()
