from datetime import datetime

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import entropy_assets as ea
from tests.examples import saved

HOMES = {1: "rent", 2: "own", 3: "other"}
LOANS = pd.DataFrame({"home": [1, 2, 3] * 100, "y": [1, 0, 0] * 99 + [0, 1, 1]})
WRITERS = {
    "t.dta": pyreadstat.write_dta,
    "t.xpt": pyreadstat.write_xport,
    "t.sas7bdat": pyreadstat.write_sas7bdat,
}


def stata(table, path, **labels):
    table.to_stata(path, write_index=False, value_labels=labels or None)
    return path


def test_a_batch_has_the_labels_of_the_fit(tmp_path):
    emap = ea.fit(stata(LOANS, tmp_path / "t.dta", home=HOMES), target="y", outputs="group")
    rent, own = ea.encode(emap, pd.DataFrame({"home": ["rent", "own"]}))["home__group"]
    assert 0 < rent != own > 0
    batch = pd.DataFrame({"home": [1, 2, 9]})
    for data in (
        stata(batch, tmp_path / "labelled.dta", home=HOMES),
        stata(batch, tmp_path / "bare.dta"),
        stata(batch.replace({1: 2, 2: 1}), tmp_path / "recoded.dta", home={1: "own", 2: "rent"}),
        saved(batch, tmp_path),
    ):
        assert ea.encode(emap, data)["home__group"].tolist() == [rent, own, -1]


def test_bare_codes_take_the_fits_labels_even_where_those_are_digits(tmp_path, caplog):
    labels = {"home": {1: "0", 2: "1", 3: "2+"}, "y": {0: "repaid", 1: "default"}}
    labelled = stata(LOANS, tmp_path / "t.dta", **labels)
    emap, bare = ea.fit(labelled, target="y"), stata(LOANS, tmp_path / "bare.dta")
    assert ea.encode(emap, bare).equals(ea.encode(emap, labelled))
    assert ea.drift(emap, bare)["gain_kept"][0] == pytest.approx(1)


def test_amounts_stay_amounts_in_a_batch_whose_few_values_have_labels(tmp_path):
    labels = {"home": {3: "refused"}}
    emap = ea.fit(stata(LOANS, tmp_path / "t.dta", **labels), target="y", outputs="imputed")
    batch = stata(LOANS[2:3], tmp_path / "new.dta", **labels)
    assert ea.encode(emap, batch)["home__imputed"].tolist() == [3]


def test_labelled_classes_are_in_the_order_of_their_codes(tmp_path):
    path = stata(LOANS, tmp_path / "t.dta", y={0: "repaid", 1: "default"})
    emap, train = ea.fit_encode(path, target="y")
    assert (emap.classes, emap.positive) == (("repaid", "default"), "default")
    assert train["y"][:2].tolist() == ["default", "repaid"]
    assert ea.drift(emap, path)["gain_kept"][0] == pytest.approx(1, abs=0.01)


def with_special_missing(path):
    """Every fourth row is .A and bad, and the next is .B."""
    table = pd.DataFrame({"x": ["A", "B", 1.234, 2.5] * 100, "y": [1, 0, 0, 0] * 100})
    if path.suffix == ".xpt":
        # No library writes them there. The format gives each its letter and seven zero bytes.
        pyreadstat.write_xport(table.assign(x=[3.0, 5.0, 1.234, 2.5] * 100), path)
        zeros = bytes(6)
        content = path.read_bytes().replace(b"A\x30" + zeros, b"A\0" + zeros)
        path.write_bytes(content.replace(b"A\x50" + zeros, b"B\0" + zeros))
    else:
        tags = ["a", "b"] if path.suffix == ".dta" else ["A", "B"]
        table["x"] = [*tags, 1.234, 2.5] * 100
        WRITERS[path.name](table, path, missing_user_values={"x": tags})
    return path


@pytest.mark.parametrize("name", WRITERS)
def test_special_missing_values_are_missing_unless_they_are_named(name, tmp_path):
    path = with_special_missing(tmp_path / name)
    assert ea.profile(path, target="y")[["type", "missing"]].values.tolist() == [["number", 200]]
    options = {"missing": "separate", "columns": {"x": {"special": [".A"], "cuts": [2]}}}
    emap = ea.fit(path, target="y", outputs="group", **options)
    assert ea.encode(emap, path)["x__group"][:4].tolist() == [-2, 0, 1, 2]


@pytest.mark.parametrize(
    ("name", "display", "count", "moment"),
    [
        *(
            (name, *case)
            for name in ("t.xpt", "t.sas7bdat")
            for case in (
                ("MONYY7.", 22_615, datetime(2021, 12, 1)),
                ("YYMMN6.", 22_615, datetime(2021, 12, 1)),
                ("DDMMYYP10.", -1, datetime(1959, 12, 31)),
                ("DATETIME22.3", 86_400.5, datetime(1960, 1, 2, 0, 0, 0, 500_000)),
            )
        ),
        ("t.dta", "%tm", 743, datetime(2021, 12, 1)),
        ("t.dta", "%tq", 247, datetime(2021, 10, 1)),
        ("t.dta", "%th", 123, datetime(2021, 7, 1)),
        ("t.dta", "%tw", 53, datetime(1961, 1, 8)),
        ("t.dta", "%ty", 2021, datetime(2021, 1, 1)),
        ("t.dta", "%tdDD/NN/CCYY", 22_615, datetime(2021, 12, 1)),
        ("t.dta", "%tc", 86_400_500, datetime(1960, 1, 2, 0, 0, 0, 500_000)),
    ],
)
def test_a_display_format_makes_a_count_a_date(name, display, count, moment, tmp_path):
    table = pd.DataFrame({"x": [count, np.nan] * 10, "y": [0, 1] * 10})
    WRITERS[name](table, tmp_path / name, variable_format={"x": display})
    emap = ea.fit(tmp_path / name, target="y", outputs="imputed")
    assert ea.encode(emap, tmp_path / name)["x__imputed"][0] == moment
    assert ea.profile(tmp_path / name)["missing"][0] == 10
    as_numbers = ea.fit(table, target="y", outputs="imputed")
    assert ea.encode(as_numbers, tmp_path / name)["x__imputed"][0] == count


@pytest.mark.parametrize(
    ("level", "encoding", "given"),
    [("León €", "cp1252", None), ("León €", "utf-8", None), ("Тверь", "cp1251", "cp1251")],
)
def test_a_transport_file_in_any_encoding(level, encoding, given, tmp_path):
    content, path = level.encode(encoding), tmp_path / "t.xpt"
    pyreadstat.write_xport(pd.DataFrame({"x": ["@" * len(content)] * 20}), path)
    path.write_bytes(path.read_bytes().replace(b"@" * len(content), content))
    assert ea.profile(path, encoding=given)["top_levels"][0] == {level: 20}


def test_stata_floats_and_keys_have_their_own_types(tmp_path):
    table = LOANS.assign(rate=np.float32(0.1), id=pd.array([None, *range(299)], "Int32"))
    emap, train = ea.fit_encode(stata(table, tmp_path / "t.dta"), target="y", keys="id")
    assert ea.profile(tmp_path / "t.dta", features="rate")["max"][0] == 0.1
    assert (train["id"].dtype.kind, emap.written.narrow) == ("i", ("rate",))
