"""Keys and carried columns come back exactly, in the type that the map fixes."""

import csv
from datetime import date

import dagster as dg
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import entropy_assets as ea
from entropy_assets.cli import main
from entropy_assets.dagster import build_entropy_definitions
from entropy_assets.sklearn import EntropyEncoder
from tests.examples import saved

ROWS = pd.DataFrame({"x": np.arange(200) % 7, "y": np.arange(200) % 7 // 4})
PLAIN = [str(1000 + at) for at in range(200)]
KEYS = {
    "markers": ["NA", "null", "?", "None", *PLAIN[4:]],
    "leading zeros": ["0025", *PLAIN[1:]],
    "one with a letter": [*PLAIN[:-1], "A17"],
    "like dates": [
        f"{at % 12 + 1:02}-{at // 12 % 12 + 1:02}-{at // 144 + 11}" for at in range(200)
    ],
    "like floats": ["1e5", "1.10", "1.1", "+34", *PLAIN[4:]],
    "spaces and accents": [" a", "a ", "Leo\u0301n", "Le\u00f3n", *PLAIN[4:]],
}
ENGINES = ["local", pytest.param("spark", marks=pytest.mark.xdist_group("spark"))]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("form", KEYS)
def test_text_comes_back_as_written(form, engine, tmp_path, request):
    if engine == "spark":
        request.getfixturevalue("spark")
    path = saved(ROWS.assign(id=KEYS[form], note=KEYS[form]), tmp_path)
    options = {"target": "y", "keys": "id", "carry": "note", "engine": engine}
    emap, report = ea.fit_encode(path, out=tmp_path / "train.parquet", **options)
    new = ea.encode(emap, path, out=tmp_path / "new.parquet", engine=engine)
    for written in (report.path, new.path):
        table = pq.read_table(written)
        assert table["id"].to_pylist() == table["note"].to_pylist() == KEYS[form]


@pytest.mark.parametrize("role", ["keys", "entity"])
def test_a_key_written_as_a_marker_is_a_customer(role, tmp_path):
    path = saved(ROWS.assign(id=KEYS["markers"][:100] * 2), tmp_path)
    assert ea.fit(path, target="y", **{role: "id"}).entities.count == 100


def keys_of(emap, keys, folder):
    path = saved(ROWS[: len(keys)].assign(id=keys), folder, "new.csv")
    arguments = ["encode", folder / "map.json", path, "--out", folder / "new.parquet"]
    emap.save(folder / "map.json")
    assert CliRunner().invoke(main, list(map(str, arguments))).exit_code == 0
    found = pq.read_table(folder / "new.parquet")["id"]
    assert pa.array(ea.encode(emap, path)["id"]).to_pylist() == found.to_pylist()
    return str(found.type).removeprefix("large_"), found.to_pylist()


@pytest.mark.parametrize("as_file", [False, True])
def test_every_batch_gives_the_type_of_the_fit(as_file, tmp_path):
    def fitted(keys):
        table = ROWS.assign(id=keys)
        return ea.fit(saved(table, tmp_path) if as_file else table, target="y", keys="id")

    emap = fitted(KEYS["leading zeros"])
    for keys in (["0025"], ["1025"], [None, "7"]):
        assert keys_of(emap, keys, tmp_path) == ("string", keys)
    emap = fitted(range(200))
    assert keys_of(emap, [None], tmp_path) == ("int64", [None])
    assert keys_of(emap, [7.0, None], tmp_path) == ("int64", [7, None])


def test_a_key_that_no_longer_fits_its_type_stays_whole_and_says_so(tmp_path, caplog):
    emap = ea.fit(ROWS.assign(id=range(200)), target="y", keys="id")
    assert keys_of(emap, ["0025", "A17", "7"], tmp_path) == ("string", ["0025", "A17", "7"])
    assert "Column 'id' was int64 at fit" in caplog.text


def test_carried_amounts_and_dates_keep_their_types_through_a_text_file(tmp_path):
    table = ROWS.assign(owed=1.125, due=date(2026, 3, 1))
    emap = ea.fit(table, target="y", carry=["owed", "due"])
    table.to_excel(tmp_path / "t.xlsx", index=False)
    for path in (saved(table.assign(owed="1.1250"), tmp_path), tmp_path / "t.xlsx"):
        assert ea.encode(emap, path).iloc[0, :3].tolist() == [1.125, date(2026, 3, 1), 0]
    _, train = ea.fit_encode(tmp_path / "t.xlsx", target="y", carry="owed", exclude="due")
    assert train["owed"][0] == 1.125


def test_a_folder_that_names_a_carried_column_gives_one_type(tmp_path):
    for month in ("09", "10"):
        (tmp_path / month / f"month={month}").mkdir(parents=True)
        ROWS.to_parquet(tmp_path / month / f"month={month}" / "0.parquet")
    emap = ea.fit(tmp_path / "09", target="y", carry="month")
    assert ea.encode(emap, tmp_path / "10")["month"][0] == "10"


def test_large_keys_beside_a_blank_reach_a_downstream_asset(tmp_path):
    keys, loaded = [None, *(2**60 + at for at in range(199))], []
    path = saved(ROWS.assign(id=pd.array(keys, "Int64")), tmp_path)

    @dg.asset(ins={"table": dg.AssetIn(["loans", "encoded"])})
    def model(table):
        loaded.extend(pa.array(table["id"]).to_pylist())

    spec = ea.Spec(target="y", keys="id")
    defs = build_entropy_definitions("loans", source=str(path), spec=spec, root=tmp_path / "root")
    assert dg.materialize([*defs.assets, model], resources=defs.resources).success
    assert loaded == keys


@pytest.mark.parametrize("frame", [pl.DataFrame, pa.table])
def test_the_transformer_tells_large_codes_apart_beside_a_null(frame):
    X, y = frame({"code": [2**53, 2**53 + 1, None] * 100}), [0, 1, 0] * 100
    encoder = EntropyEncoder(outputs="probability", smoothing=0).fit(X, y)
    assert encoder.transform(X)[:3, 0].tolist() == [0, 1, 0]


@pytest.mark.parametrize("dtype", ["str", "category"])
def test_the_guard_against_formulas_names_its_columns(dtype, tmp_path, caplog):
    table = ROWS.assign(id=["-Nx3kP9", *PLAIN[1:]], phone="+34 600", city="Lima", owed="-5")
    options = {"target": "y", "keys": "id", "carry": ["phone", "city", "owed"]}
    ea.fit_encode(table.astype({"phone": dtype}), out=tmp_path / "t.csv", **options)
    with (tmp_path / "t.csv").open() as file:
        assert list(csv.reader(file))[1][:4] == ["'-Nx3kP9", "'+34 600", "Lima", "-5"]
    assert "Some values of 'id', 'phone' begin as formulas do" in caplog.text


@pytest.mark.parametrize(
    ("stored", "written", "is_text"),
    [
        ("float64", ["1152921504606846977", "1152921504606846978"], True),
        ("float64", ["0025", "26"], True),
        ("float64", ["1.10", "1.1"], True),
        ("float32", ["16777217", "1"], True),
        ("float64", ["12345678901", "7.0"], False),
    ],
)
def test_keys_that_were_floats_lose_no_digit(stored, written, is_text, tmp_path):
    emap = ea.fit(ROWS.assign(k=np.arange(200, dtype=stored)), target="y", keys="k")
    found = ea.encode(emap, saved(ROWS[:2].assign(k=written), tmp_path))["k"].tolist()
    assert found == (written if is_text else list(map(float, written)))


def test_the_transformer_leaves_out_an_index_that_arrow_stored():
    X = pa.Table.from_pandas(ROWS[["x"]].set_axis(PLAIN))
    assert EntropyEncoder().fit(X, ROWS["y"].to_numpy()).feature_names_in_.tolist() == ["x"]
