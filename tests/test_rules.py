"""The rules of docs/method.md. Rule 2 is in test_parity.py, and 8 in checks/ and dagster/."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import entropy_assets as ea
from entropy_assets.database import sessions
from entropy_assets.demo import synthetic_loans
from entropy_assets.tables import table as table_module
from tests.examples import LOANS, from_counts

ALL_OUTPUTS = ["entropy", "woe", "group", "label", "probability", "imputed"]


def test_the_number_of_statements_does_not_grow_with_columns_or_folds(loans, monkeypatch):
    def statements(table, folds):
        rendered, render = [], sessions.render
        with monkeypatch.context() as patch:
            patch.setattr(
                sessions,
                "render",
                lambda name, **shape: rendered.append(name) or render(name, **shape),
            )
            ea.fit_encode(table, target="bad", folds=folds)
        return sorted(name for name in rendered if name.startswith("group/"))

    narrow = statements(loans[["age", "purpose", "bad"]], folds=2)
    assert {"group/3_join/optimal", "group/3_join/merge"} <= set(narrow)
    assert statements(loans, folds=10) == narrow


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"cuts": "search", "max_categories": "auto"},
        {"cuts": "tree", "merge": "proportion"},
        {"weight": "age"},
    ],
    ids=str,
)
def test_no_row_sees_its_own_label(loans, options):
    table = loans.drop(columns=["favourite_colour", "lucky_number", "customer_since"])
    outputs = [name for name in ALL_OUTPUTS if name not in ("group", "label")]
    _, before = ea.fit_encode(table, outputs=outputs, **LOANS, **options)
    for row in (0, table["income"].isna().idxmax(), table["purpose"].isna().idxmax()):
        flipped = table.copy()
        flipped.loc[row, "bad"] ^= 1
        _, after = ea.fit_encode(flipped, outputs=outputs, **LOANS, **options)
        assert after.loc[row].drop("bad").equals(before.loc[row].drop("bad"))
        assert not after.drop(columns="bad").equals(before.drop(columns="bad"))


def test_rows_that_share_keys_share_a_fold(loans):
    table = loans.assign(loan_id=loans.index // 4)[["loan_id", "income", "bad"]]
    flipped = table.assign(bad=table["bad"] ^ (table["loan_id"] == 7))
    before, after = (
        ea.fit_encode(each, **LOANS)[1].query("loan_id == 7") for each in (table, flipped)
    )
    assert before["income__woe"].equals(after["income__woe"])


def test_kept_noise_levels_do_not_leak_into_training():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"x": random.integers(1000, size=5000).astype(str), "y": random.integers(2, size=5000)}
    )
    options = {"target": "y", "merge": "none", "min_group_share": 0}
    assert roc_auc_score(table["y"], ea.fit_encode(table, **options)[1]["x__woe"]) == pytest.approx(
        0.5, abs=0.03
    )
    assert roc_auc_score(table["y"], ea.fit_encode(table, folds=0, **options)[1]["x__woe"]) > 0.7


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("kind", ["numbers", "numbers with nulls", "codes", "many codes"])
def test_noise_gets_one_group_all_but_alpha_of_the_time(kind, classes):
    random = np.random.default_rng(classes)
    noise = pd.DataFrame(random.random((1500, 200))).add_prefix("x")
    if "codes" in kind:
        noise = (noise * (300 if kind == "many codes" else 8)).astype(int).astype(str)
    elif "nulls" in kind:
        noise = noise.mask(random.random(noise.shape) < 0.1)
    emap = ea.fit(noise.assign(y=random.integers(classes, size=1500)), target="y")
    assert np.mean([len(column.groups) > 1 for column in emap.columns]) <= 0.09


def test_a_column_without_signal_is_the_same_constant_in_training_and_scoring(loans):
    emap, train = ea.fit_encode(loans, target="bad", outputs=["entropy", "woe", "group"])
    scored = ea.encode(
        emap, loans.assign(favourite_colour="mauve", lucky_number=np.nan, loan_id="other")
    )
    for name in ("favourite_colour", "lucky_number", "loan_id"):
        both = pd.concat([train, scored]).filter(like=name)
        assert both.nunique().tolist() == [1, 1, 1]


def test_a_column_with_signal_is_live_in_every_fold():
    table = from_counts({"a": (115, 85), "b": (94, 106)}).sample(frac=1, random_state=0)
    emap, train = ea.fit_encode(table, target="y")
    assert 0.03 < emap.column("x").evidence.p_value < 0.05
    assert (train["x__woe"] != 0).all()


@pytest.mark.parametrize(
    "options", [{}, {"weight": "age", "cuts": "search", "outputs": ALL_OUTPUTS}], ids=str
)
def test_the_version_ignores_row_order_threads_and_parts(options, monkeypatch):
    table = synthetic_loans(50_000)  # enough for threads
    emap, train = ea.fit_encode(table, **LOANS, **options)
    for threads, rows_in_part in ((1, 50_000), (7, 6_000)):
        monkeypatch.setenv("ENTROPY_ASSETS_THREADS", str(threads))
        monkeypatch.setattr(table_module, "ROWS_IN_PART", rows_in_part)
        shuffled = table.sample(frac=1, random_state=threads)
        again, retrain = ea.fit_encode(shuffled, **LOANS, **options)
        assert again.to_json() == emap.to_json() == ea.fit(shuffled, **LOANS, **options).to_json()
        assert retrain.sort_index().equals(train)


def test_the_version_follows_data_and_options(loans):
    changed = loans.assign(bad=loans["bad"] ^ (loans.index == 0))
    maps = [ea.fit(loans, **LOANS), ea.fit(changed, **LOANS), ea.fit(loans, folds=3, **LOANS)]
    assert len({emap.version for emap in maps}) == 3


def test_rows_are_never_dropped_duplicated_or_reordered(loans):
    table = loans.set_axis(loans.index[::-1] // 2)
    emap, train = ea.fit_encode(table, **LOANS)
    for encoded in (train, ea.encode(emap, table)):
        assert encoded.index.equals(table.index)
        assert encoded[["loan_id", "bad"]].equals(table[["loan_id", "bad"]])
    assert ea.encode(emap, table[:0]).shape == (0, train.shape[1])


def test_the_schema_depends_on_options_columns_and_classes_alone():
    signal, noise = from_counts({"a": (50, 1, 1), "b": (1, 50, 1)}), from_counts({None: (5, 5, 5)})
    names = ["y", "x__entropy", "x__woe_0", "x__woe_1", "x__woe_2"]
    assert [list(ea.fit_encode(table, target="y")[1]) for table in (signal, noise)] == [
        names,
        names,
    ]


def test_users_text_stays_text(tmp_path):
    name, levels = (
        'a "b"; drop table x -- {{ 7*7 }}\n$1 <b>',
        ["'); --", "{{ x }}", "<script>", "NULL", "\\"],
    )
    table = from_counts({level: (50 - 10 * at, 10 * at) for at, level in enumerate(levels)}, name)
    table.to_parquet(tmp_path / "it's [1].parquet")
    emap, report = ea.fit_encode(
        tmp_path / "it's [1].parquet", target="y", merge="none", out=tmp_path / "o'ut.parquet"
    )
    assert sorted(emap.to_frame()["label"]) == sorted(levels)
    assert list(pd.read_parquet(report.path)) == ["y", f"{name}__entropy", f"{name}__woe"]
    assert ea.check(emap, report.path).success
    assert "<script>" not in emap._repr_html_()
    assert "&lt;script&gt;" in emap._repr_html_()


def test_importing_is_light_and_a_run_opens_no_connection(tmp_path):
    program = """
import sys
import entropy_assets
assert not {"dagster", "great_expectations", "sklearn", "matplotlib"} & set(sys.modules)
reached = []
watched = ("socket.connect", "socket.getaddrinfo")
sys.addaudithook(lambda event, details: event in watched and reached.append(details))
from entropy_assets.cli import main
main(["demo"], standalone_mode=False)
assert not reached, reached
from entropy_assets.database.sessions import session
with session() as database:
    setting = database.connection.sql("select current_setting('autoinstall_known_extensions')")
    assert setting.fetchall() == [(False,)]
"""
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("passed") == 6
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
