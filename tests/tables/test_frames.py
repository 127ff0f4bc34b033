import datetime as dt
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import entropy_assets as ea
from entropy_assets import contract
from entropy_assets.sklearn import EntropyEncoder

CODES = np.repeat([0, 1, 2, -1], 40)
Y = np.concatenate([np.arange(40) < positives for positives in (2, 14, 26, 38)])


def column(values, dtype=None):
    return pd.Series([None if code < 0 else values[code] for code in CODES], dtype=dtype)


TEXT, DAYS = ["a", "b", "c"], [dt.datetime(2026, 1, day) for day in (1, 2, 3)]
COLUMNS = {
    **{
        f"text {t}": column(TEXT, t)
        for t in (object, "str", "string[python]", "category", pd.ArrowDtype(pa.string()))
    },
    **{
        f"number {t}": column([1, 2, 3], t)
        for t in (
            "Int8",
            "UInt64",
            "Float32",
            "float16",
            object,
            "category",
            "int64[pyarrow]",
            "Sparse[float]",
        )
    },
    "above 2^53": column([2**53, 2**53 + 1, 2**53 + 2], "Int64"),
    "decimals": column([Decimal("0.1"), Decimal("0.2"), Decimal("0.30")]),
    "mixed objects": column([1, "b", 2.5], object),
    "intervals": column(list(pd.interval_range(0, 3)), "interval"),
    "pd.cut": pd.cut(column([1, 2, 3]), 3),
    "periods": column([pd.Period(day, "D") for day in DAYS], "period[D]"),
    "dates": column([day.date() for day in DAYS]),
    "nanoseconds": column(DAYS, "datetime64[ns]"),
    "zoned": column(DAYS).dt.tz_localize("America/Lima"),
    "durations": column([dt.timedelta(hours=hours) for hours in (1, 2, 3)]),
    "times": column([dt.time(hour) for hour in (1, 2, 3)]),
}


@pytest.mark.parametrize("dtype", COLUMNS)
def test_every_dtype_gives_the_same_groups_and_is_left_unchanged(dtype):
    index = pd.MultiIndex.from_arrays([CODES, CODES])
    table = pd.DataFrame({(1, "x"): COLUMNS[dtype], 7: Y}).set_axis(index)
    before = table.copy(deep=True)
    emap = ea.fit(table, target=7, smoothing=0, outputs="probability")
    encoded = ea.encode(emap, table)
    assert (
        encoded["(1, 'x')__probability"].tolist()
        == np.repeat([0.05, 0.35, 0.65, 0.95], 40).tolist()
    )
    assert encoded.index.equals(index)
    pd.testing.assert_frame_equal(table, before)


def test_booleans_with_a_null_match_every_spelling():
    emap = ea.fit(
        pd.DataFrame({"x": column([True, False, False]), "y": Y}), target="y", outputs="group"
    )
    assert emap.to_frame()["label"].tolist() == ["false", "true", "(missing)"]
    for values in (pd.array([True, False, None], "boolean"), [1, 0, np.nan], ["TRUE", "False", ""]):
        assert ea.encode(emap, pd.DataFrame({"x": values}))["x__group"].tolist() == [2, 1, 0]


@pytest.mark.parametrize(
    "convert",
    [pa.table, pl.from_pandas, lambda frame: pl.from_pandas(frame).lazy(), duckdb.from_df],
)
def test_a_table_comes_back_as_the_kind_that_went_in(convert):
    frame = pd.DataFrame({"x": COLUMNS["text category"], "n": COLUMNS["decimals"], "y": Y})
    emap, encoded = ea.fit_encode(data := convert(frame), target="y")
    assert type(encoded) is type(data)
    assert emap.to_frame().equals(ea.fit(frame, target="y").to_frame())


def test_amounts_that_pandas_left_as_text_are_numbers():
    table = pd.DataFrame(
        {"total": [" ", *(f"{at}.5" for at in range(159))], "code": CODES.astype(str), "y": Y}
    )
    assert ea.profile(table, target="y")[["type", "missing"]].values.tolist() == [
        ["number", 1],
        ["text", 0],
    ]


@pytest.mark.parametrize("value", [[1, 2], {"a": 1}, b"bytes"], ids=str)
def test_nested_and_binary_columns_are_named(value):
    table = pd.DataFrame({"odd": [value] * 160, "x": CODES, "y": Y})
    with pytest.raises(ea.EntropyAssetsError, match=r"Column 'odd' holds .* exclude it"):
        ea.fit(table, target="y")
    assert ea.fit(table, target="y", exclude="odd").feature_names == ["x__entropy", "x__woe"]


def test_levels_past_the_limit_are_pooled_unlisted(monkeypatch):
    monkeypatch.setattr(contract, "MOST_LEVELS_LISTED", 50)
    table = pd.DataFrame(
        {"x": [*"ab" * 100, *(f"r{at // 2}" for at in range(200))], "y": [0, 1] * 200}
    )
    emap = ea.fit(table, target="y")
    assert emap.to_frame()[["label", "rows"]].values.tolist() == [
        ["b", 100],
        ["(any other)", 200],
        ["a", 100],
    ]
    assert ea.profile(table)["distinct"][0] == 102


@pytest.mark.parametrize(
    "text",
    [
        "a: &a [1, 1, 1, 1, 1, 1, 1, 1]\n"
        + "".join(
            f"{b}: &{b} [{f'*{a}, ' * 9}]\n" for a, b in zip("abcdefghi", "bcdefghij", strict=True)
        ),
        "#" * 3_000_000,
    ],
    ids=["aliases", "long"],
)
def test_a_vast_spec_is_refused(text, tmp_path):
    (tmp_path / "spec.yaml").write_text(text)
    with pytest.raises(ea.EntropyAssetsError, match="over the limit"):
        ea.Spec.load(tmp_path / "spec.yaml")


@pytest.mark.parametrize("filler", [str, lambda at: "NA"])
def test_amounts_in_text_are_found_wherever_they_stand(filler):
    table = pd.DataFrame(
        {"x": [*map(filler, range(5000)), *(f"{at}.5" for at in range(200))], "y": [0, 1] * 2600}
    )
    forwards, backwards = ea.fit(table, target="y"), ea.fit(table[::-1], target="y")
    assert (forwards.columns[0].kind, forwards.version) == ("continuous", backwards.version)


def test_polars_integers_of_128_bits():
    ids = pl.Series([10**30 + at for at in range(160)], dtype=pl.Int128)
    frame = pl.DataFrame({"id": ids, "x": pl.Series(CODES).cast(pl.Int128), "y": Y})
    emap, train = ea.fit_encode(frame, target="y", keys="id")
    assert emap.to_frame().equals(
        ea.fit(frame.cast({"x": pl.Int8}).drop("id"), target="y").to_frame()
    )
    assert train["id"].equals(ids, check_dtypes=True)


def test_a_duckdb_interval_is_seconds():
    spans = "interval 90 minute, interval 2 day, interval 1 month"
    found = ea.profile(duckdb.sql(f"select unnest([{spans}]) as x")).iloc[0]
    assert found[["min", "median", "max"]].tolist() == [5400, 2 * 86_400, 30 * 86_400]


def test_column_names_of_mixed_types():
    frame = pd.DataFrame({5: CODES, "a": CODES})
    names = ["5__entropy", "5__woe", "a__entropy", "a__woe"]
    assert ea.fit(frame.assign(y=Y), target="y").feature_names == names
    encoder = EntropyEncoder().fit(frame, Y)
    assert encoder.get_feature_names_out().tolist() == names
    assert encoder.transform(frame).shape == (160, 4)


def test_cuts_may_name_their_open_ends():
    table = pd.DataFrame({"x": CODES, "y": Y})
    said, unsaid = (
        ea.fit(table, target="y", columns={"x": {"cuts": cuts}})
        for cuts in ([-np.inf, 1, np.inf], [1])
    )
    assert (said.column("x").cuts, said.version) == ((1,), unsaid.version)
