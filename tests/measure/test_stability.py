"""A map against each period of a table."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import entropy_assets as ea
from entropy_assets.cli import main
from tests.examples import draw, panel


@pytest.fixture(scope="module")
def table():
    """In June the grades b and c swap their rates, and most rows are of grade a."""
    random = np.random.default_rng(0)
    month = np.repeat(np.arange(1, 7), 3000)
    grade = np.where(
        (month == 6) & (random.random(len(month)) < 0.5), 0, random.integers(3, size=len(month))
    )
    rate = np.where(
        month == 6, np.array([0.05, 0.4, 0.2])[grade], np.array([0.05, 0.2, 0.4])[grade]
    )
    y = draw(random, rate)
    days = pd.to_datetime({"year": 2026, "month": month, "day": random.integers(1, 29, len(month))})
    income = np.where(random.random(len(y)) < 0.1, np.nan, random.normal(-y))
    return pd.DataFrame(
        {"day": days, "grade": np.array(list("abc"))[grade], "income": income, "y": y}
    )


@pytest.fixture(scope="module")
def emap(table):
    return ea.fit(table, target="y", time="day", as_of="2026-04")


@pytest.fixture(scope="module")
def delayed(table):
    return ea.fit(table, target="y", time="day", as_of="2026-05", label_delay="1 month")


def test_each_period_is_the_drift_of_its_rows(table):
    emap = ea.fit(table, target="y", time="day", interactions=[["grade", "income"]])
    found = ea.stability(emap, table)
    assert list(found) == ["column", "period", "rows", "psi", "information_value", "gain_kept"]
    for period, rows in table.groupby(table["day"].dt.strftime("%Y-%m")):
        own, drift = found[found["period"] == period], ea.drift(emap, rows)
        fields = ["column", "rows", "psi", "gain_kept"]
        pd.testing.assert_frame_equal(own[fields].reset_index(drop=True), drift[fields])


def test_shares_rates_and_information_value_follow_from_the_counts(emap, table):
    june = table[table["day"] >= "2026-06-01"]
    counts = pd.crosstab(june["grade"], june["y"])
    good, bad = (counts[y] / counts[y].sum() for y in (0, 1))
    new, old = counts.sum(axis=1) / len(june), table[:12_000]["grade"].value_counts(normalize=True)
    groups = ea.stability(emap, table, by="group").query(
        "column == 'grade' and period == '2026-06'"
    )
    assert groups["label"].tolist() == ["a", "b", "c"]
    assert groups["share"].tolist() == pytest.approx(new.tolist())
    assert groups["rate"].tolist() == pytest.approx(june.groupby("grade")["y"].mean().tolist())
    whole = ea.stability(emap, table).query("column == 'grade' and period == '2026-06'").iloc[0]
    assert whole["information_value"] == pytest.approx(((bad - good) * np.log(bad / good)).sum())
    assert whole["psi"] == pytest.approx(((new - old) * np.log(new / old)).sum())
    assert groups["gain_kept"].sum() == pytest.approx(whole["gain_kept"])


def test_only_groups_that_clearly_change_order_are_marked(emap, table):
    marked = ea.stability(emap, table, by="group").query("changes_order")
    assert marked[["period", "label"]].to_numpy().tolist() == [["2026-06", "b"], ["2026-06", "c"]]


@pytest.mark.parametrize(
    ("every", "first", "periods"),
    [
        ("day", "2026-01-01", 168),
        ("week", "2025-12-29", 26),
        ("quarter", "2026-Q1", 2),
        ("year", "2026", 1),
    ],
)
def test_periods_follow_the_calendar(emap, table, every, first, periods):
    found = ea.stability(emap, table, every=every).query("column == 'grade'")
    assert (found["period"].iloc[0], len(found), found["rows"].sum()) == (
        first,
        periods,
        len(table),
    )


def test_labels_that_are_absent_or_not_yet_mature_measure_nothing(emap, delayed, table):
    unlabelled = ea.stability(emap, table.drop(columns="y"))
    assert unlabelled["psi"].equals(ea.stability(emap, table)["psi"])
    assert unlabelled[["information_value", "gain_kept"]].isna().all(axis=None)
    found = ea.stability(delayed, table, as_of="2026-06-15")
    hidden = table.assign(y=table["y"].where(table["day"] <= "2026-05-15"))
    pd.testing.assert_frame_equal(found, ea.stability(emap, hidden))


@pytest.mark.parametrize(
    ("through", "as_of", "mature"),
    [
        ("2026-06-30", None, "2026-05"),
        ("2026-06-30", "2026-07", "2026-06"),
        ("2026-05-31", None, "2026-04"),
        ("2026-03-31", None, "2026-03"),
    ],
)
def test_labels_mature_by_the_later_of_the_fits_date_and_the_tables(
    delayed, table, through, as_of, mature
):
    found = ea.stability(delayed, table[table["day"] <= through], as_of=as_of)
    assert found.dropna(subset="information_value")["period"].max() == mature


def test_bad_arguments_are_refused(emap, table):
    timeless = ea.fit(table, target="y", exclude="day")
    assert len(ea.stability(timeless, table, time="day")) == 12
    stray = table.assign(day=table["day"].mask(table.index == 0, pd.Timestamp("1900-01-01")))
    for fitted, rows, arguments, message in [
        (timeless, table, {}, "fitted with no time. Pass time"),
        (emap, table, {"every": "mnth"}, "every cannot be 'mnth'"),
        (emap, table.drop(columns="day"), {}, "The time 'day' is not in the table"),
        (emap, stray, {"every": "day"}, "over 2,000 days"),
    ]:
        with pytest.raises(ea.EntropyAssetsError, match=message):
            ea.stability(fitted, rows, **arguments)


def test_the_command_and_the_report_plot_and_mark_the_groups(emap, table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sliver = table[:20].assign(day=pd.Timestamp("2026-07-01"), grade="<b>")
    pd.concat([table, sliver]).to_csv("rows.csv", index=False)
    emap.save("map.json")
    shown = CliRunner().invoke(main, "stability map.json rows.csv --out own.html").stdout
    assert "in 2026-06, the groups 2, 3 change order" in shown
    assert "in 2026-06, its PSI is" in shown
    ea.write_report(emap, "report.html", batch="rows.csv")
    for name in ("own.html", "report.html"):
        page = (tmp_path / name).read_text()
        lines = 2 * sum(len(column.groups) for column in emap.columns)
        assert (page.count('<g class="line">'), page.count("⇅ changes order")) == (lines, 2)
        assert page.count("<small>train</small>") == 4


def test_customers_who_stay_for_one_period_raise_no_alarm():
    random, customers = np.random.default_rng(0), 24 * 30
    risk = random.normal(size=customers)
    months = np.repeat(pd.date_range("2024-01-01", periods=24, freq="MS"), 30)
    table = pd.DataFrame({"day": months, "risk": risk, "y": draw(random, 1 / (1 + np.exp(-risk)))})
    table = table.loc[table.index.repeat(25)].reset_index()
    emap = ea.fit(table, target="y", entity="index", time="day")
    assert len(emap.column("risk").groups) > 2
    assert not ea.stability(emap, table, by="group")["changes_order"].any()


def test_a_free_column_loses_its_gain_by_its_rows_and_a_fixed_one_by_its_customers():
    table = panel(600, noise=0).assign(free=lambda own: own["free"] + 0.4 * own["y"])
    options = {"target": "y", "features": ["driver", "free"], "cuts": [0], "smoothing": 0}
    errors = [
        ea.drift(ea.fit(table, **options, **own), table).eval("gain_kept_high - gain_kept")
        for own in ({"entity": "customer_id"}, {})
    ]
    assert (errors[0] / errors[1]).tolist() == pytest.approx([12**0.5, 1], rel=0.15)


@pytest.mark.parametrize("lacking", ["2026-06-01", "2026-01-01"])
def test_rows_that_lack_a_weight_count_in_the_shares_alone(table, lacking):
    emap = ea.fit(table.assign(w=2.0), target="y", time="day", weight="w")
    weights = pd.Series(2.0, table.index).where(table["day"] < lacking)
    expected = ea.stability(emap, table.assign(y=table["y"].where(weights.notna())))
    pd.testing.assert_frame_equal(ea.stability(emap, table.assign(w=weights)), expected)
