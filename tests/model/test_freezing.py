"""Fit, freeze, edit and fit again; and what `group` and `label` mean in a training table."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from click.testing import CliRunner
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import entropy_assets as ea
from entropy_assets.cli import main
from entropy_assets.demo import synthetic_loans
from tests.awkward import awkward
from tests.examples import LOANS, draw, from_counts, panel
from tests.export.databases import DIALECTS, ENGINES, TABLE

OUTPUTS = ["entropy", "woe", "group"]
PAIRS = [["age", "purpose"], ["income", "debt_ratio", "customer_since"]]


def through_a_file(spec, folder):
    spec.save(folder / "spec.yaml")
    return ea.Spec.load(folder / "spec.yaml")


def assert_reproduced(table, folder, **options):
    emap = ea.fit(table, outputs=OUTPUTS, **options)
    again = ea.fit(table, through_a_file(emap.to_spec(), folder))
    assert ea.check(again).success
    before, after = (pa.table(ea.encode(own, table)).to_pandas() for own in (emap, again))
    pd.testing.assert_frame_equal(after, before, rtol=1e-7)
    assert again.entities == emap.entities
    assert ea.fit(table, again.to_spec()).to_frame()["rows"].equals(again.to_frame()["rows"])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"preset": "scorecard"},
        {"cuts": "search", "max_categories": "auto"},
        {"cuts": "tree", "merge": "none", "smoothing": 3},
        {"cuts": "quantile", "missing": "highest", "weight": "age"},
        {"interactions": PAIRS, "columns": {"late_payments": {"special": {"no file": [-999]}}}},
        {"select_top": 3},
        {"select_top": 2, "interactions": [["income", "owns_home"]]},
    ],
    ids=str,
)
def test_on_the_same_rows_every_value_is_the_same(loans, options, tmp_path):
    assert_reproduced(loans, tmp_path, **LOANS, **options)


@pytest.mark.parametrize("cuts", ["optimal", "mdlp"])
def test_also_with_entities(cuts, tmp_path):
    table = panel(600).assign(place=lambda own: "p" + (own["driver"] * 20).round().astype(str))
    assert_reproduced(table, tmp_path, target="y", entity="customer_id", time="month", cuts=cuts)


def test_also_with_copies_of_rows_that_only_dropped_columns_tell_apart(loans, tmp_path):
    rows = loans.drop(columns="loan_id")[:3000]
    copied = pd.concat([rows, rows[rows["bad"] == 1]], ignore_index=True)
    assert ea.fit(copied, target="bad", select_top=1).entities
    assert_reproduced(copied, tmp_path, target="bad", select_top=1)


@pytest.mark.parametrize("missing_rate", [0.5, 0.9])
def test_a_new_level_stays_unseen_where_the_known_ones_form_one_group(missing_rate):
    bad = round(100 * missing_rate)
    table = from_counts({f"l{at}": (5, 5) for at in range(60)} | {None: (100 - bad, bad)})
    new = pd.DataFrame({"x": ["new"]})
    again = ea.fit(table, ea.fit(table, target="y").to_spec())
    assert ea.encode(again, new)["x__woe"].item() == pytest.approx(0)
    strict = ea.fit(table, ea.fit(table, target="y", unseen="error").to_spec())
    with pytest.raises(ea.EntropyAssetsError, match="never met"):
        ea.encode(strict, new)


@pytest.mark.parametrize(
    ("values", "rules", "fill"),
    [
        ((1, 2, 3), {"cuts": [10], "missing": {"like": 20}}, 2),
        ("abb", {"groups": [["typo", None], ["a", "b"]]}, "b"),
    ],
)
def test_missing_alone_in_its_home_is_imputed_from_the_whole_column(values, rules, fill):
    table = pd.DataFrame({"x": [*values, None] * 10, "y": [0, 0, 1, 1] * 10})
    _, train = ea.fit_encode(table, target="y", outputs="imputed", columns={"x": rules})
    assert set(train["x__imputed"][3::4]) == {fill}


def test_a_listed_group_with_no_row_gets_a_notice(caplog):
    table = from_counts({"yes": (9, 1), "maybe": (5, 5)})
    ea.fit(table, target="y", columns={"x": {"groups": [["yes"], ["mabye"]]}})
    assert "check the spelling" in caplog.text


def test_dropping_every_column_is_refused():
    with pytest.raises(ea.EntropyAssetsError, match="Keep at least one"):
        ea.fit(from_counts({1: (9, 1), 2: (5, 5)}), target="y", columns={"x": {"drop": True}})


def test_also_with_awkward_values(tmp_path):
    assert_reproduced(awkward(1500), tmp_path, target="y")


def test_also_where_most_levels_are_identifiers(tmp_path):
    table = from_counts({"a": (190, 10), "b": (10, 190), None: (20, 20)})
    strangers = pd.DataFrame({"x": [f"id {at}" for at in range(900)], "y": np.arange(900) % 2})
    assert_reproduced(pd.concat([table, strangers], ignore_index=True), tmp_path, target="y")


@pytest.mark.parametrize("name", ["hmeq", "soybean", "titanic3"])
def test_also_on_public_tables(name, public_data, tmp_path):
    target = pd.read_csv(public_data / "tables" / "index.csv", index_col="name")["target"][name]
    table = pd.read_parquet(public_data / "tables" / f"{name}.parquet")
    assert_reproduced(table, tmp_path, target=target, interactions="auto")


def test_cuts_copied_by_hand_give_the_same_values(loans):
    emap = ea.fit(loans, **LOANS)
    rules = {name: {"cuts": emap.column(name).cuts} for name in ("age", "income", "debt_ratio")}
    assert ea.fit(loans, columns=rules, **LOANS).to_frame().equals(emap.to_frame())


@pytest.mark.parametrize("rows", [40, 4000])
def test_on_new_rows_every_group_stays_and_missing_keeps_its_home(loans, rows):
    emap = ea.fit(loans, interactions=PAIRS, outputs="group", **LOANS)
    new = synthetic_loans(rows, seed=1)
    again = ea.fit(new.assign(bad=1 - new["bad"]), emap.to_spec())
    is_known = ea.encode(emap, loans) != -1
    assert ea.encode(again, loans)[is_known].equals(ea.encode(emap, loans)[is_known])


def test_the_file_can_be_read_and_edited(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = from_counts({10: (180, 20), 20: (100, 100), 30: (20, 180), np.nan: (48, 52)})
    table["home"] = np.where(table["x"] > 20, "no", "león")
    (emap := ea.fit(table, target="y")).save("map.json")
    CliRunner().invoke(main, "freeze map.json --column x --out spec.yaml")
    text = (tmp_path / "spec.yaml").read_text(encoding="utf-8")
    assert text.startswith(
        "target: y\ncolumns:\n  x:\n    cuts: [10, 20]\n    missing:\n      like: 20"
    )
    assert "have seen the labels" in " ".join(text.split())
    (tmp_path / "spec.yaml").write_text(text.replace("[10, 20]", "[25]"))
    assert "may hold edits" in CliRunner().invoke(main, "freeze map.json --out spec.yaml").output
    edited = ea.fit(table, ea.Spec.load("spec.yaml"))
    assert [own.label for own in edited.column("x").groups] == [
        "(-inf, 25] | (missing)",
        "(25, inf)",
    ]
    assert edited.column("home") == emap.column("home")


@pytest.mark.parametrize(
    ("leaves", "message"),
    [
        ([{"age": [[None, 30]]}, {"age": [[None, 20]]}], "No row can reach leaf 2"),
        ([{"age": ["young"]}], "must list intervals"),
        ([{"income": [[None, 30]]}], "none of its columns"),
    ],
)
def test_leaves_that_cannot_be_kept_are_refused(loans, leaves, message):
    rules = {"age_x_purpose": {"leaves": leaves}}
    with pytest.raises(ea.EntropyAssetsError, match=message):
        ea.fit(loans, interactions=PAIRS[:1], columns=rules, **LOANS)


def test_a_row_is_in_the_first_leaf_that_it_meets_or_in_one_more(loans):
    rules = {"age_x_purpose": {"leaves": [{"age": [[None, 30]]}, {"purpose": "car"}]}}
    emap = ea.fit(loans, interactions=PAIRS[:1], columns=rules, outputs="group", **LOANS)
    expected = np.select([loans["age"] <= 30, loans["purpose"].isin(["car"])], [1, 2], 3)
    assert ea.encode(emap, loans)["age_x_purpose__group"].tolist() == expected.tolist()


def test_a_training_table_has_the_maps_groups_and_labels(loans):
    emap, train = ea.fit_encode(
        loans.drop(columns="branch"), outputs=["group", "label"], interactions=PAIRS, **LOANS
    )
    assert train.equals(ea.encode(emap, loans))
    labels = emap.to_frame().query("column == 'income'").set_index("group")["label"]
    assert train["income__label"].tolist() == labels[train["income__group"]].tolist()
    assert ea.check(emap, train).success


@pytest.mark.parametrize(("levels", "rows"), [(1000, 8000), (40, 400)])
def test_among_many_levels_they_do_not_leak(levels, rows):
    random = np.random.default_rng(0)
    x = random.integers(levels, size=rows)
    table = pd.DataFrame({"x": [f"l{at}" for at in x], "y": draw(random, expit(2.0 * (x % 2) - 1))})
    options = {"target": "y", "outputs": ["group", "label"]}
    emap, train = ea.fit_encode(table, **options)
    groups = emap.to_frame().set_index("group")
    assert train["x__label"].tolist() == groups["label"][train["x__group"]].tolist()
    in_sample, out_of_fold = (
        roc_auc_score(table["y"], groups["woe"][own["x__group"]])
        for own in (ea.encode(emap, table), train)
    )
    assert 0.6 < out_of_fold < roc_auc_score(table["y"], x % 2) + 0.01 < in_sample


@pytest.mark.parametrize(
    ("levels", "each", "is_maps"), [(20, 10, True), (21, 99, False), (21, 100, True)]
)
def test_levels_are_many_if_over_twenty_have_under_a_hundred_rows_each(levels, each, is_maps):
    x = np.arange(levels * each) % levels
    y = draw(np.random.default_rng(0), 0.1 + 0.8 * x / levels)
    table = pd.DataFrame({"x": [f"l{at}" for at in x], "y": y})
    emap, train = ea.fit_encode(table, target="y", outputs="group")
    assert train.equals(ea.encode(emap, table)) == is_maps


@pytest.mark.parametrize("dialect", DIALECTS)
def test_labels_are_the_same_in_sql(dialect, request):
    table = from_counts({"it's": (90, 10), "{{ a }}": (10, 90), None: (50, 50)})
    emap, batch = (
        ea.fit(table, target="y", outputs="label"),
        pa.table({"x": ["it's", "{{ a }}", None, "b"]}),
    )
    found = ENGINES[dialect](request, batch, ea.to_sql(emap, TABLE, dialect))
    assert found["x__label"].tolist() == ["it's", "{{ a }}", "(missing)", "(unseen)"]
