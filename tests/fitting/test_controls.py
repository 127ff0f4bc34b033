"""The analyst's controls: presets, trends, events, quantiles and a home for missing."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats
from scipy.special import expit

import entropy_assets as ea
from entropy_assets.cli import main
from entropy_assets.sklearn import EntropyEncoder
from tests.examples import LOANS, draw, from_counts, saved

RISING = {1: (180, 20), 2: (100, 100), 3: (20, 180)}


def shaped(curve):
    random = np.random.default_rng(0)
    x = random.uniform(-2, 2, 6000)
    return pd.DataFrame({"x": x, "y": draw(random, expit(curve(x)))})


def signs(emap, name="x"):
    steps = np.sign(np.diff([g.woe[1] for g in emap.column(name).groups if g.group > 0]))
    return steps[np.diff(steps, prepend=0) != 0].tolist()


def test_the_scorecard_preset(loans):
    emap = ea.fit(loans, preset="scorecard", **LOANS)
    frame = emap.to_frame()
    assert emap.feature_names == [f"{column.name}__woe" for column in emap.columns]
    assert frame["group"].max() == 6
    assert frame.query("group > 0")["share"].min() >= 0.05
    assert set(frame.query("missing")["group"]) == {0}
    assert signs(ea.fit(loans, **LOANS), "age") == [-1, 1]
    assert [signs(emap, name) for name in ("age", "income", "debt_ratio")] == [[-1], [-1], [1]]


def test_the_textbook_preset():
    table = from_counts(RISING | {np.nan: (50, 50)})
    encoded = ea.encode(ea.fit(table, target="y", preset="textbook"), table.drop_duplicates("x"))
    assert list(encoded) == ["y", "x__entropy"]
    expected = [stats.entropy(counts) for counts in (*RISING.values(), (50, 50))]
    assert encoded["x__entropy"].tolist() == pytest.approx(expected)


def test_an_option_beside_a_preset_wins_through_every_interface(loans, tmp_path):
    given = {"preset": "scorecard", "missing": "auto", "monotonic": "none", "max_groups": 8}
    wanted = ea.fit(loans, outputs="woe", min_group_share=0.05, max_groups=8, **LOANS)
    flags = [f"--{name}={value}" for name, value in (given | LOANS).items()]
    loans.to_parquet(data := tmp_path / "t.parquet")
    CliRunner().invoke(main, ["fit", str(data), f"--out={tmp_path / 'map.json'}", *flags])
    encoder = EntropyEncoder(keys="loan_id", **given).fit(loans.drop(columns="bad"), loans["bad"])
    ea.Spec(**given, **LOANS).save(tmp_path / "spec.yaml")
    assert ea.EntropyMap.load(tmp_path / "map.json") == wanted
    assert encoder.entropy_map_ == wanted
    assert ea.fit(loans, ea.Spec.load(tmp_path / "spec.yaml")) == wanted
    assert ea.fit(loans, ea.Spec(preset="textbook", **LOANS), **given) == wanted
    assert ea.Spec(preset="scorecard").updated(cuts="quantile").monotonic is None


@pytest.mark.parametrize(
    ("trend", "sign", "expected"), [("peak", 1, [1, -1]), ("valley", -1, [-1, 1])]
)
def test_a_peak_or_a_valley_turns_once(trend, sign, expected):
    table = shaped(lambda x: sign * (np.cos(5 * x) - x**2 / 3))
    assert len(signs(ea.fit(table, target="y"))) > 2
    assert signs(ea.fit(table, target="y", monotonic=trend)) == expected


def test_the_tables_trend_binds_what_is_ordered_and_not_fixed():
    table = shaped(lambda x: x + 2 * np.sin(3 * x))
    band = pd.cut(table["x"], 8, labels=list("abcdefgh"))
    table = table.assign(band=band, text=band.astype(str), listed=table["x"], free=table["x"])
    rules = {"listed": {"cuts": [-1, 0, 1, 1.5]}, "free": {"monotonic": None}}
    emap = ea.fit(table, target="y", monotonic="ascending", columns=rules)
    assert signs(emap) == signs(emap, "band") == [1]
    assert -1 in signs(emap, "listed")
    assert -1 in signs(emap, "free")
    assert emap.column("text") == ea.fit(table, target="y").column("text")


@pytest.mark.parametrize(
    ("trend", "curve", "cause"),
    [
        ("ascending", lambda x: x, "falls"),
        ("descending", lambda x: -x, "rises"),
        ("peak", lambda x: 1 - x**2, "falls and then rises"),
    ],
)
def test_a_trend_that_the_data_contradicts_is_refused(trend, curve, cause):
    table = shaped(curve).assign(y=lambda own: np.where(own["y"], "bad", "good"))
    message = f"column 'x': the share of 'good', the positive class, {cause} there"
    with pytest.raises(ea.EntropyAssetsError, match=message):
        ea.fit(table, target="y", monotonic=trend)
    assert len(ea.fit(table, target="y", monotonic=trend, positive="bad").column("x").groups) > 2


@pytest.mark.parametrize(
    ("counts", "is_refused"),
    [
        ({1: (115, 85), 2: (140, 60)}, False),  # falling gains 3.4 nats
        ({1: (110, 90), 2: (145, 55)}, True),  # 6.7
    ],
)
def test_only_a_clear_contradiction_is_refused(counts, is_refused):
    try:
        groups = ea.fit(from_counts(counts), target="y", monotonic="ascending").column("x").groups
    except ea.EntropyAssetsError:
        groups = ()
    assert len(groups) == (0 if is_refused else 1)


@pytest.mark.parametrize(("last", "is_refused"), [(620, True), (700, False)])
def test_a_trend_stands_if_it_has_a_tenth_of_the_opposite_ones_gain(last, is_refused):
    table = from_counts({1: (100, 900), 2: (900, 100), 3: (1000 - last, last)})
    try:
        cuts = ea.fit(table, target="y", monotonic="ascending").column("x").cuts
    except ea.EntropyAssetsError:
        cuts = None
    assert cuts == (None if is_refused else (2,))


@pytest.mark.parametrize(
    "options",
    [
        *({"cuts": cuts} for cuts in ("optimal", "chimerge", "tree", "mdlp", "search")),
        {"monotonic": "auto", "interactions": [["age", "debt_ratio"]]},
    ],
    ids=str,
)
def test_every_group_holds_the_least_events(loans, options):
    def fewest(events):
        frame = ea.fit(loans, min_group_events=events, **LOANS, **options).to_frame()
        assert frame["group"].max() > 2
        return frame[["count_0", "count_1"]].min(axis=None)

    assert fewest(0) < 80 <= fewest(80)


def test_chosen_quantiles_are_the_cuts():
    table = shaped(lambda x: x)
    emap = ea.fit(table, target="y", cuts={"quantiles": [0.999, 1 / 3, 0.75]})
    assert emap.to_frame()["rows"].tolist() == [2000, 2500, 1494, 6]


@pytest.mark.parametrize("with_missing", [True, False])
@pytest.mark.parametrize("cuts", ["optimal", "tree", [1.5, 2.5]], ids=str)
@pytest.mark.parametrize(
    ("options", "like"),
    [
        ({"missing": "highest"}, 3),
        ({"missing": "highest", "positive": 0}, 1),
        ({"missing": {"like": 2}}, 2),
        ({"missing": {"like": 1.6}}, 2),
        ({"missing": {"like": 40}}, 3),
    ],
    ids=str,
)
def test_missing_goes_where_it_is_placed(options, like, cuts, with_missing):
    table = from_counts(RISING | {np.nan: (30 * with_missing, 0)})
    emap = ea.fit(table, target="y", cuts=cuts, outputs=["woe", "group"], **options)
    encoded = ea.encode(emap, pd.DataFrame({"x": [np.nan, like]}))
    assert encoded.iloc[0].equals(encoded.iloc[1])
    assert encoded["x__group"][0] == like
    assert ea.check(emap).success


def test_missing_may_be_like_a_level(tmp_path):
    table = from_counts({"own": (180, 20), "rent": (20, 180), None: (30, 0)})
    arguments = ["fit", str(saved(table, tmp_path)), "--target=y", "--missing=like: rent"]
    CliRunner().invoke(main, [*arguments, f"--out={tmp_path / 'map.json'}"])
    labels = ea.EntropyMap.load(tmp_path / "map.json").to_frame()["label"]
    assert sorted(labels) == ["own", "rent | (missing)"]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"missing": {"like": "boat"}}, "like 'boat', which is no ordinary value"),
        ({"missing": {"like": 3}, "special": [3]}, "like 3, which is no ordinary value"),
        ({"missing": "highest", "monotonic": "auto"}, "would break the monotonic trend"),
        ({"cuts": "median", "min_group_events": 5}, "cannot meet min_group_events"),
        ({"cuts": {"quantiles": [75]}}, "'cuts' cannot be"),
        ({"groups": [[1], [2, None]], "missing": "highest"}, "already places missing"),
    ],
    ids=str,
)
def test_what_cannot_be_kept_is_refused(rules, message):
    with pytest.raises(ea.EntropyAssetsError, match=message):
        ea.fit(from_counts(RISING | {np.nan: (400, 0)}), target="y", columns={"x": rules})


def test_the_frame_shows_what_the_counts_give():
    table = from_counts({"a": (60, 40), "b": (240, 60)})
    emap = ea.fit(table, target="y")
    frame = emap.to_frame().set_index("label").loc[["a", "b"]]
    assert frame["share"].tolist() == [0.25, 0.75]
    assert frame["rate"].tolist() == [0.4, 0.2]
    assert frame["observed_woe"].tolist() == pytest.approx([np.log(2), np.log(0.75)])
    assert frame["iv"].tolist() == pytest.approx([0.2 * np.log(2), -0.2 * np.log(0.75)])
    assert frame["positive"].tolist() == ["1", "1"]
    assert "positive class is y = 1" in emap._repr_html_()
