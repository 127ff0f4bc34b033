"""A batch is read as the training data was: its century, zone, float width and levels."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import entropy_assets as ea
from tests.examples import saved, stepped
from tests.export.databases import DIALECTS, ENGINES, TABLE

NEW_YORK = "America/New_York"
HOURS = pd.date_range("2026-01-01", periods=400, freq="h", unit="us")


def dated(first, last):
    days = pd.date_range(f"{first}-01-01", f"{last}-12-31", periods=1200, unit="us").normalize()
    return stepped(days, days[600])


def with_short_years(table):
    return table.assign(x=table["x"].dt.strftime("%d/%m/%y"))


def moments(emap, data, **reading):
    return ea.encode(emap, data, **reading)["x__imputed"].tolist()


@pytest.mark.parametrize("years", [(1945, 2004), (1925, 2007), (2026, 2060), (2015, 2025)], ids=str)
def test_two_digits_are_a_year_of_the_century_that_fits(years, tmp_path):
    table = dated(*years)
    emap = ea.fit(table, target="y", outputs="imputed")
    path = saved(with_short_years(table), tmp_path)
    assert moments(emap, path) == table["x"].tolist()
    assert moments(emap, with_short_years(table[:1]), date_order="dmy") == [table["x"][0]]
    assert moments(ea.fit(path, target="y", outputs="imputed"), path) == table["x"].tolist()


def test_a_century_that_was_guessed_is_named(caplog):
    ea.fit(with_short_years(dated(1925, 1965)), target="y")
    assert "'x' has years of two digits, which are read as 2025 to 2065" in caplog.text


def test_times_of_day_and_numbers_are_not_taken_for_each_other(tmp_path):
    typed = stepped(np.arange(400) % 24, 12).assign(x=HOURS.time)
    text, numbers = typed.assign(x=HOURS.strftime("%H:%M")), typed.assign(x=HOURS.hour * 100)
    emap = ea.fit(typed, target="y", outputs="imputed")
    assert emap == ea.fit(saved(text, tmp_path), target="y", outputs="imputed")
    assert moments(emap, text) == moments(emap, typed) == (HOURS.hour * 3600).tolist()
    for batch in (numbers, saved(numbers, tmp_path)):
        with pytest.raises(ea.EntropyAssetsError, match=r"'x' .* times of day"):
            ea.encode(emap, batch)
    with pytest.raises(ea.EntropyAssetsError, match="'x' must hold numbers"):
        ea.encode(ea.fit(numbers, target="y"), text)


def test_options_name_a_time_of_day_however_it_is_stored():
    typed = stepped(np.arange(400) % 24, 12).assign(x=HOURS.time)
    rules = {"x": {"special": ["00:00"], "cuts": ["12:00"]}}
    options = {"columns": rules, "missing_values": ["01:00"], "missing": "separate"}
    for table in (typed, typed.assign(x=HOURS.strftime("%H:%M"))):
        emap = ea.fit(table, target="y", outputs="group", **options)
        assert ea.encode(emap, table[:14])["x__group"].tolist() == [-2, 0, *[1] * 11, 2]


def test_dates_that_stand_for_none_or_never_move_no_century():
    table = dated(1945, 2004)
    table.loc[:1, "x"] = np.array(["1900-01-01", "9999-12-31"], "datetime64[us]")
    emap = ea.fit(table, target="y", outputs="imputed")
    assert moments(emap, with_short_years(table[2:])) == table["x"][2:].tolist()


def test_a_map_of_an_earlier_format_takes_the_century_from_its_cuts():
    table = dated(1945, 2004)
    emap = ea.fit(table, target="y", outputs="imputed")
    earlier = emap.model_copy(update={"format_version": 2, "written": type(emap.written)()})
    assert moments(earlier, with_short_years(table)) == table["x"].tolist()


@pytest.mark.parametrize("years", [(1940, 1960), (1915, 2005)], ids=str)
def test_a_century_that_nothing_settles_is_refused(years):
    with pytest.raises(ea.EntropyAssetsError, match=r"'x' .* may lie in either century"):
        ea.fit(with_short_years(dated(*years)), target="y")


def test_a_fit_on_over_a_hundred_years_settles_no_century():
    table = dated(1910, 2020)
    with pytest.raises(ea.EntropyAssetsError, match="either century"):
        ea.encode(ea.fit(table, target="y"), with_short_years(table))


def test_times_with_no_zone_are_in_the_fitted_one(tmp_path):
    bare = stepped(HOURS, HOURS[200])
    zoned = bare.assign(x=bare["x"].dt.tz_localize(NEW_YORK))
    emap = ea.fit(zoned, target="y", outputs="imputed")
    in_utc = (HOURS + pd.Timedelta(hours=5)).tolist()
    in_tokyo = zoned.assign(x=zoned["x"].dt.tz_convert("Asia/Tokyo"))
    for data in (zoned, bare, in_tokyo, saved(bare, tmp_path), saved(zoned, tmp_path, "z.csv")):
        assert moments(emap, data) == in_utc


def test_a_zone_that_cannot_be_known_is_refused(tmp_path):
    bare = stepped(HOURS, HOURS[200])
    zoned = bare.assign(x=bare["x"].dt.tz_localize(NEW_YORK))
    with pytest.raises(ea.EntropyAssetsError, match="'x' was fitted on times with offsets"):
        ea.encode(ea.fit(saved(zoned, tmp_path), target="y"), bare)
    with pytest.raises(ea.EntropyAssetsError, match=f"no zone, and now has {NEW_YORK}"):
        ea.encode(ea.fit(bare, target="y"), zoned)
    with pytest.raises(ea.EntropyAssetsError, match="writes dates in two ways"):
        ea.fit(pd.concat([bare.astype(str), zoned.astype(str)]), target="y")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_sql_stops_on_times_that_have_lost_their_zone(dialect, request):
    table = stepped(HOURS.tz_localize(NEW_YORK), HOURS.tz_localize(NEW_YORK)[200])
    emap = ea.fit(table, target="y", outputs="group")
    query, in_utc = ea.to_sql(emap, TABLE, dialect), table["x"].dt.tz_convert("UTC")
    found = ENGINES[dialect](request, pa.table({"x": in_utc}), query)
    assert found["x__group"].tolist() == ea.encode(emap, table)["x__group"].tolist()
    with pytest.raises(Exception, match="was fitted on times with a zone"):
        ENGINES[dialect](request, pa.table({"x": HOURS.date}), query)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("rule", [{"cuts": "quantile"}, {"kind": "categorical"}], ids=str)
def test_float32_values_keep_their_groups_when_widened(rule, dialect, request):
    tenths = (np.arange(4000) % 20 / 10).astype(np.float32)
    table = pd.DataFrame({"x": tenths, "y": np.arange(4000) // 200 < np.arange(4000) % 20})
    emap = ea.fit(table, target="y", outputs="group", columns={"x": rule})
    wanted = ea.encode(emap, table)["x__group"].tolist()
    assert np.bincount(wanted)[1:].tolist() == emap.to_frame()["rows"].tolist()
    for values in (tenths.astype(float), np.arange(4000) % 20 / 10):
        batch = pa.table({"x": values})
        assert ea.encode(emap, batch)["x__group"].to_pylist() == wanted
        found = ENGINES[dialect](request, batch, ea.to_sql(emap, TABLE, dialect))
        assert found["x__group"].tolist() == wanted


@pytest.mark.parametrize("out", [None, "out.parquet"])
def test_a_level_that_pandas_took_for_missing_is_named(out, tmp_path, caplog):
    table = pd.DataFrame({"x": ["None", "Basic", "Gold"] * 100, "y": [1, 0, 0] * 100})
    emap, out = ea.fit(path := saved(table, tmp_path), target="y"), out and tmp_path / out
    caplog.clear()
    for whole in (path, pd.read_csv(path, keep_default_na=False)):
        ea.encode(emap, whole, out=out)
    assert not caplog.messages
    ea.encode(emap, pd.read_csv(path), out=out)
    assert "'x' has 100 missing values and no 'None'" in caplog.text
    assert "keep_default_na=False" in caplog.text
