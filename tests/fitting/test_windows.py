"""Only the rows of the training window shape a map."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

import entropy_assets as ea
from tests.examples import panel

WINDOW = {"label_delay": "3 months", "holdout": "2 months", "window": "4 months"}
OPTIONS = {"target": "y", "entity": "customer_id", "time": "month", **WINDOW}
BY_MONTH = [*["unused"] * 3, *["train"] * 4, *["holdout"] * 2, *["unused"] * 3]


def splits(train, months=12):
    return train["entropy_split"][:months].tolist()


@pytest.mark.parametrize(
    "written",
    [
        lambda ends: ends,
        lambda ends: ends.dt.date,
        lambda ends: ends.dt.to_period("M"),
        lambda ends: ends.dt.to_period("M").dt.to_timestamp().dt.tz_localize("Europe/Madrid"),
        lambda ends: (ends + pd.Timedelta("23h")).dt.tz_localize("America/New_York"),
        lambda ends: ends + pd.to_timedelta(ends.dt.month * 7 % 12, "h"),
        lambda ends: ends.dt.year * 100 + ends.dt.month,
        lambda ends: ends.dt.strftime("%Y%m%d").astype(float),
        lambda ends: ends.dt.strftime("%Y-%m").astype("category"),
        *(
            lambda ends, form=form: ends.dt.strftime(form)
            for form in (
                "%Y%m",
                "%Y/%m",
                "%m/%Y",
                "%b-%y",
                "%Y-%b",
                "%B %Y",
                "%YM%m",
                "%d/%m/%Y",
                "%m/%d/%y",
            )
        ),
    ],
)
@pytest.mark.parametrize("as_of", [None, "2025-12"])
def test_rows_are_split_however_the_month_is_written(written, as_of, tmp_path):
    table = panel(200).assign(month=lambda own: written(own["month"]))
    emap, train = ea.fit_encode(table, as_of=as_of, **OPTIONS)
    assert splits(train) == BY_MONTH
    assert train["month"].equals(table["month"])
    assert (emap.rows, emap.dates.first[:7], emap.dates.last[:7]) == (800, "2025-04", "2025-07")
    if not getattr(table["month"].dtype, "tz", None):
        table.to_csv(tmp_path / "rows.csv", index=False)
        assert splits(ea.fit_encode(tmp_path / "rows.csv", as_of=as_of, **OPTIONS)[1]) == BY_MONTH


def test_years_and_quarters_are_times():
    table = panel(200, 4)
    for times, holdout in (
        ([1984, 1985, 1986, 1987], "1 year"),
        (["2025Q3", "2025-Q4", "Q1 2026", "2026Q2"], "1 quarter"),
    ):
        train = ea.fit_encode(
            table.assign(month=times * 200), target="y", time="month", holdout=holdout
        )[1]
        assert splits(train, 4) == ["train", "train", "train", "holdout"]


def test_bounds_are_closed_on_the_right_and_recorded(tmp_path):
    table = panel(100, 12).assign(month=np.tile(pd.date_range("2026-03-01", periods=12), 100))
    lengths = {"label_delay": timedelta(days=2), "holdout": "3 days", "window": "4 Days"}
    emap, train = ea.fit_encode(table, **OPTIONS | lengths, as_of=date(2026, 3, 11))
    assert splits(train) == [*["unused"] * 2, *["train"] * 4, *["holdout"] * 3, *["unused"] * 3]
    emap.save(tmp_path / "map.json")
    assert dict(ea.EntropyMap.load(tmp_path / "map.json").dates) == {
        "as_of": "2026-03-11",
        "train_after": "2026-03-02",
        "train_through": "2026-03-06",
        "holdout_through": "2026-03-09",
        "first": "2026-03-03",
        "last": "2026-03-06",
    }
    assert emap == ea.fit(table, **OPTIONS | lengths, as_of=pd.Timestamp("2026-03-11"))


def test_months_before_the_end_of_a_short_month_are_whole():
    train = ea.fit_encode(
        panel(100), target="y", time="month", as_of="2025-04-30", holdout="1 month"
    )[1]
    assert splits(train, 5) == ["train", "train", "train", "holdout", "unused"]


def test_time_alone_adds_no_split_and_changes_no_value():
    table = panel(500, 3)
    emap, train = ea.fit_encode(table, target="y", entity="customer_id", time="month")
    plain = ea.fit_encode(table, target="y", entity="customer_id", exclude="month")[1]
    assert train.drop(columns="month").equals(plain)
    assert (emap.dates.first, emap.dates.as_of) == ("2025-01-31", "2025-03-31")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"entity": (), "exclude": "customer_id"},
        {"entity": (), "keys": ["customer_id", "month"], "weight": "w", "select_top": 2},
        {"interactions": [["driver", "free"]], "outputs": ["woe", "imputed", "group"], "folds": 0},
    ],
    ids=str,
)
def test_nothing_outside_the_training_rows_moves_a_value(options):
    table, options = panel(600).assign(w=1.0), OPTIONS | {"alpha": 0.5} | options
    emap, train = ea.fit_encode(table, **options)
    inside, random = train["entropy_split"] == "train", np.random.default_rng(0)
    relabelled = table.assign(
        y=table["y"].where(inside, random.choice([0, 1, 2, np.nan], len(table)))
    )
    changed = relabelled.assign(
        employer=table["employer"].where(inside, "new"),
        customer_id=table["customer_id"].where(inside, np.arange(len(table)) + 10**6),
        w=table["w"].where(inside, 50),
        **{
            name: table[name].where(inside, -7e3)
            for name in table.filter(regex="driver|free|noise")
        },
    )
    features = emap.feature_names
    assert ea.fit_encode(relabelled, **options)[1][features].equals(train[features])
    again, encoded = ea.fit_encode(changed, **options)
    assert again == emap
    assert encoded.loc[inside, features].equals(train.loc[inside, features])
    assert encoded.loc[~inside, features].equals(ea.encode(emap, changed[~inside])[features])
    alone, own = ea.fit_encode(table[inside], **options | dict.fromkeys(WINDOW))
    assert alone.columns == emap.columns
    assert own[features].equals(train.loc[inside, features])


@pytest.mark.parametrize("zone", ["America/New_York", "Europe/Madrid", None])
@pytest.mark.parametrize(
    ("as_of", "last"),
    [("06-30 23:59", "2025-06-01"), ("06-30 20:00", "2025-06-01"), ("07-01", "2025-07-01")],
)
def test_an_as_of_with_a_zone_is_put_on_the_clock_of_the_times(zone, as_of, last):
    table = panel(50)
    table["month"] = table["month"].dt.to_period("M").dt.to_timestamp().dt.tz_localize(zone)
    moment = pd.Timestamp(f"2025-{as_of}", tz=zone or "Asia/Tokyo")
    for given in (moment, moment.tz_convert("UTC")) if zone else (moment,):
        emap = ea.fit(table, target="y", entity="customer_id", time="month", as_of=given)
        assert emap.dates.last == last
        assert ea.fit(table, ea.Spec(**emap.spec.model_dump())) == emap


@pytest.mark.parametrize("day", ["BME", "BMS"])
@pytest.mark.parametrize("through", ["2024-06-30", "2024-08-31", "2024-09-30", "2024-11-30"])
def test_snapshots_on_a_working_day_are_counted_by_months(day, through):
    table = panel(50).assign(month=np.tile(pd.date_range(end=through, periods=12, freq=day), 50))
    lengths = dict.fromkeys(["label_delay", "holdout", "window"], "3 months")
    splits = ea.fit_encode(table, **OPTIONS | lengths)[1]["entropy_split"]
    assert splits[:12].tolist() == np.repeat(["unused", "train", "holdout", "unused"], 3).tolist()


def test_a_file_is_written_with_its_split_and_passes_its_checks(tmp_path):
    emap, train = ea.fit_encode(panel(300), **OPTIONS)
    ea.fit_encode(panel(300), out=tmp_path / "train.parquet", **OPTIONS)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "train.parquet"), train)
    assert ea.check(emap, tmp_path / "train.parquet").success
    assert "entropy_split" not in ea.encode(emap, panel(10))


def test_the_ranking_and_the_report_give_the_gain_out_of_time(tmp_path):
    table = panel(1500)
    late = table["month"] > "2025-07-31"
    table["turned"] = np.where(late, -1, 1) * table["y"] + table["free"]
    emap, train = ea.fit_encode(table, outputs="probability", **OPTIONS)
    held = train[train["entropy_split"] == "holdout"]
    gains = ea.rank(table, **OPTIONS).set_index("column")["out_of_time_gain"]
    for name in ("driver", "turned"):
        # Each customer's label is fixed, so the holdout has the class mix of the training rows.
        given, prior = (
            np.where(held["y"], own, 1 - own)
            for own in (held[f"{name}__probability"], held["y"].mean())
        )
        assert gains[name] == pytest.approx(np.log(given / prior).mean())
    assert gains["turned"] < 0 < gains["driver"]
    ea.write_report(emap, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "Out of time" in page
    assert f"<td>{gains['driver']:.4f}" in page


@pytest.mark.parametrize(
    "written",
    [
        lambda own: own,
        lambda own: own.dt.strftime("%Y-%m"),
        lambda own: own.dt.year * 100 + own.dt.month,
    ],
)
def test_a_date_left_among_the_features_gets_a_notice_that_names_time(written, caplog):
    table = panel(2000, noise=0)
    table = table.assign(
        y=table["free"] + table["month"].dt.month / 6 > 1, seen=written(table.pop("month"))
    )
    emap = ea.fit(table.drop(columns="free"), target="y", entity="customer_id")
    assert "name it as time" in emap.column("seen").evidence.notes[-1]
    assert "Column 'seen': It holds dates" in caplog.text


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (
            lambda own: own.mask(own.index < 3),
            {},
            "'month' is missing in 3 of 1,200 rows. Give every",
        ),
        (lambda own: own.astype(str).mask(own.index < 3, "NA"), {}, "is missing in 3 of"),
        (
            lambda own: own.astype(str).mask(own.index < 1, "soon"),
            {},
            "holds 'soon', which is no time. Write",
        ),
        (lambda own: own.dt.month, {}, "holds '1', which is no time"),
        (lambda own: own.dt.month * 0 + 202513, {}, "holds '202513', which is no time"),
        (lambda own: own.dt.strftime("01/%m/%Y"), {}, "ambiguous.* Set date_order"),
        (lambda own: None, {}, "is missing in 1,200 of"),
        (
            None,
            {"as_of": 2024},
            "training window, .* holds no row: 'month' runs from 2025-01-31 to 2025-12-31",
        ),
        (None, {"label_delay": "2 years"}, "holds no row.* shorten holdout or label_delay"),
        (
            None,
            {"holdout": "3 days", "label_delay": "5 days"},
            "The holdout, after 2025-12-23 through 2025-12-26, holds no row",
        ),
        (None, {"time": None}, "Set time to the column"),
        (None, {"time": "mnth"}, "The time 'mnth' is not in the table"),
        (None, {"window": "6"}, "'window' cannot be '6'.* such as '2 years'"),
        (None, {"holdout": "-2 months"}, "'holdout' cannot be"),
        (None, {"window": "9999 years"}, "'window' cannot be"),
        (None, {"as_of": "03/04/2025"}, "'as_of' cannot be .* such as 2026-03-31"),
    ],
)
def test_bad_times_and_windows_are_refused(change, options, message):
    table = panel(100)
    if change:
        table["month"] = change(table["month"])
    with pytest.raises(ea.EntropyAssetsError, match=message):
        ea.fit(table, **OPTIONS | options)


def test_an_extract_from_within_a_month_does_not_age_the_labels():
    table = panel(50)
    table["month"] = table["month"].clip(upper="2025-12-03")
    emap = ea.fit(table, target="y", entity="customer_id", time="month", label_delay="3 months")
    assert (emap.dates.as_of, emap.dates.last) == ("2025-12-03", "2025-08-31")
