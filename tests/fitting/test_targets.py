"""Which kind a target is taken for, and the bands of a continuous one."""

import numpy as np
import pandas as pd
import pytest

import entropy_assets as ea
from tests.examples import LOSSES, losses, saved

CONTINUOUS = {"target": "y", "target_kind": "continuous"}


def of(y):
    return pd.DataFrame({"x": np.arange(len(y)) % 7, "y": y})


def cycling(values, rows=3000):
    return of(np.resize(values, rows))


def loss_rates(zeros, ones, rows=5000):
    random = np.random.default_rng(0)
    between = random.uniform(0.001, 0.999, rows - zeros - ones)
    return of(random.permutation(np.r_[np.zeros(zeros), np.ones(ones), between]))


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (np.arange(20), "classes"),
        (np.arange(10) / 4, "classes"),
        ([f"{n:02}" for n in range(1, 53)], "classes"),
        ([f"{a}.{b}" for a in "123" for b in "1234"], "classes"),
        (np.arange(11) / 4, "continuous"),
        (np.arange(257), "continuous"),
        ([f"{n / 8}" for n in range(300)], "continuous"),
    ],
)
def test_auto_goes_by_the_values_and_says_so(values, kind, caplog):
    emap = ea.fit(cycling(values), target="y")
    assert emap.spec.outputs == ("entropy", "mean" if kind == "continuous" else "woe")
    assert ("is taken as continuous" in caplog.text) == (kind == "continuous")
    assert emap == ea.fit(cycling(values), target="y", target_kind=kind)


@pytest.mark.parametrize("distinct", [21, 101, 256])
@pytest.mark.parametrize("stored", [int, float])
def test_whole_numbers_that_could_be_either_are_asked_about(distinct, stored):
    table = cycling(np.arange(distinct).astype(stored))
    with pytest.raises(ea.EntropyAssetsError, match=f"{distinct} distinct whole.*target_kind"):
        ea.fit(table, target="y")
    assert len(ea.fit(table, target="y", target_kind="classes").classes) == distinct
    assert ea.fit(table, **CONTINUOUS).feature_names == ["x__entropy", "x__mean"]


@pytest.mark.parametrize("bands", [2, 5, 10])
def test_bands_are_of_equal_frequency_within_half_a_percent(bands):
    table = losses()
    emap = ea.fit(table, target_bands=bands, **LOSSES)
    counts = pd.cut(table["loss"], [-np.inf, *emap.continuous.cuts, np.inf]).value_counts(
        sort=False
    )
    assert list(emap.counts) == counts.tolist()
    assert (counts / len(table)).tolist() == pytest.approx([1 / bands] * bands, abs=0.0051)
    assert emap.max_entropy == pytest.approx(np.log(bands))
    assert all(cut % 1 == 0 for cut in emap.continuous.cuts)


@pytest.mark.parametrize(("zeros", "ones"), [(1500, 750), (500, 500), (3500, 1000)])
def test_a_heavy_tie_has_a_band_of_its_own(zeros, ones):
    first, *between, last = ea.fit(loss_rates(zeros, ones), target="y").counts
    assert (first, last) == (zeros, ones)
    assert between == pytest.approx([(5000 - zeros - ones) / 3] * 3, abs=26)


def test_a_lighter_tie_shares_a_band():
    assert ea.fit(loss_rates(490, 0), target="y").counts[0] > 900


def test_no_band_is_made_for_a_few_values_beyond_a_tie():
    table = loss_rates(1500, 750)
    table.loc[table.index[table["y"] == 1][:40], "y"] = 1.2
    assert ea.fit(table, target="y").counts[-1] == 750


def test_a_longer_stretch_beyond_a_tie_has_one():
    table = loss_rates(1500, 750)
    table.loc[table.index[table["y"] == 1][:150], "y"] = 1.2  # over 5% of the 2,900 untied rows
    assert ea.fit(table, target="y").counts[-2:] == (600, 150)


def test_rare_amounts_among_zeros_are_neither_huge_nor_lost():
    y = np.r_[np.zeros(4985), np.arange(1, 16) * 1000.0]
    emap = ea.fit(of(y), **CONTINUOUS)
    assert emap.counts == (4985, 15)
    assert emap.whole.mean == pytest.approx(y.mean())


def test_rare_losses_are_still_parted_by_their_size():
    random = np.random.default_rng(0)
    x = np.arange(100_000) % 7
    y = (random.random(len(x)) < 0.005) * random.lognormal(7, 0.5, len(x)) * np.where(x < 3, 10, 1)
    emap = ea.fit(of(y), target="y")
    assert len(emap.classes) == 5
    assert 2 in emap.column("x").cuts


@pytest.mark.parametrize(("amounts", "bands"), [(59, 2), (60, 3)])
def test_such_a_band_has_thirty_rows(amounts, bands):
    assert len(ea.fit(of(np.r_[np.zeros(9000), 1 : amounts + 1]), **CONTINUOUS).classes) == bands


@pytest.mark.parametrize(
    ("rows", "large", "huge"), [(1000, 10, 10), (1000, 11, 0), (5001, 25, 25), (5001, 26, 0)]
)
def test_more_than_a_few_large_values_are_a_real_tail(rows, large, huge):
    y = np.r_[np.linspace(0, 0.03, rows - large), np.ones(large)]
    assert ea.fit(of(y), target="y").continuous.huge_rows == huge


@pytest.mark.parametrize(("large", "huge"), [(1000, 1000), (1001, 0)])
def test_nor_are_over_a_thousand_ever_a_few(large, huge):
    y = np.r_[np.linspace(0, 0.03, 1_100_000), np.ones(large)]
    assert ea.fit(of(y), **CONTINUOUS).continuous.huge_rows == huge


@pytest.mark.parametrize("classes", [np.arange(15.0), [*np.arange(1, 11) / 2, np.nan]])
def test_classes_with_decimals_come_back_from_a_file_as_written(classes, tmp_path):
    cycling(classes).to_csv(path := tmp_path / "t.csv", index=False, float_format="%.2f")
    assert ea.fit_encode(path, target="y")[1]["y"][0] == f"{classes[0]:.2f}"


def test_a_dash_that_may_be_an_accounting_zero_is_named(tmp_path, caplog):
    ea.fit(saved(cycling([*map(str, np.arange(1, 300) / 4), "-"]), tmp_path), target="y")
    assert "'-' is taken as missing" in caplog.text


@pytest.mark.parametrize(("factor", "huge"), [(19, 0), (21, 1)])
def test_a_value_is_huge_from_twenty_times_the_others_distance(factor, huge):
    y = np.r_[np.resize([-1.0, 0, 1], 999), factor]
    assert ea.fit(of(y), **CONTINUOUS).continuous.huge_rows == huge


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        ([*np.arange(400) / 3, np.inf, -np.inf], "infinite in 2 of its rows"),
        ([2.5] * 50, "only one value, 2.5"),
        ([None] * 50, "no numbers"),
        ([*map(str, np.arange(400) / 3), "unknown"], "1 row holds 'unknown'"),
        (["good", "bad"] * 50, "must hold numbers"),
        (pd.date_range("2026", periods=50), "holds dates"),
        (np.linspace(-1, 1, 400) * 1e308, "too large"),
    ],
)
def test_a_target_that_has_no_mean_is_refused_with_the_cause(y, cause):
    with pytest.raises(ea.EntropyAssetsError, match=cause):
        ea.fit(of(y), **CONTINUOUS)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([*np.arange(400) / 3, "unknown"], "rows hold 'unknown'. Correct such values"),
        ([*np.arange(25) / 4, "unknown"], "26 distinct values, most of them numbers"),
        ([*np.arange(400) / 3, "inf"], "infinite"),
        ([*range(101), "unknown"], "target_kind"),
    ],
)
def test_nor_does_auto_take_such_a_file_for_classes(values, cause, tmp_path):
    with pytest.raises(ea.EntropyAssetsError, match=cause):
        ea.fit(saved(cycling(list(map(str, values))), tmp_path), target="y")


@pytest.mark.parametrize("kind", ["auto", "continuous"])
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"outputs": "woe"}, "no woe"),
        ({"outputs": ["entropy", "woe"]}, "no woe"),
        ({"outputs": "probability"}, "no woe or probability"),
        ({"preset": "scorecard"}, "Set outputs to mean"),
        ({"positive": 1}, "no positive class"),
        ({"model": True}, "no scorecard or points"),
        ({"columns": {"x": {"min_group_events": 5}}}, "no events"),
    ],
)
def test_what_needs_classes_is_refused(options, cause, kind):
    with pytest.raises(ea.EntropyAssetsError, match=f"is continuous.*{cause}"):
        ea.fit(losses(300), target_kind=kind, **LOSSES, **options)


def test_nor_is_a_scorecard_fitted_on_such_a_map():
    table = losses(300)
    with pytest.raises(ea.EntropyAssetsError, match="no scorecard or points"):
        ea.fit_scorecard(table, ea.fit(table, **LOSSES))


@pytest.mark.parametrize("options", [{"outputs": "mean"}, {"target_bands": 3}])
def test_classes_have_no_mean_and_no_bands(options):
    with pytest.raises(ea.EntropyAssetsError, match=r"taken as 3 classes.*target_kind=continuous"):
        ea.fit(cycling([0, 1, 2]), target="y", **options)


@pytest.mark.parametrize(
    ("written", "delimiter"),
    [
        ("{:.2f}".format, ","),
        ("${:,.2f}".format, ","),
        (lambda own: f"{own:.2f}".replace(".", ","), ";"),
    ],
)
def test_a_target_as_people_write_it_gives_the_same_table(written, delimiter, tmp_path):
    table = losses(1000).drop(columns=["x", "noise"])
    emap, train = ea.fit_encode(table, **LOSSES)
    table.assign(loss=table["loss"].map(written)).to_csv(
        path := tmp_path / "t.csv", index=False, sep=delimiter
    )
    found, encoded = ea.fit_encode(path, **LOSSES)
    assert found.to_frame().equals(emap.to_frame())
    assert encoded.equals(train)
    assert ea.encode(found, path).equals(ea.encode(emap, table))
    assert ea.drift(found, path, by="group").equals(ea.drift(emap, table, by="group"))
