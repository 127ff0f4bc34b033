"""Scores, probabilities and reasons follow from the points table, on every interface."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from click.testing import CliRunner

import entropy_assets as ea
from entropy_assets.cli import main
from entropy_assets.database import tuned
from tests.awkward import OPTIONS, awkward, new_rows
from tests.examples import LOANS, draw, from_counts, saved
from tests.export.databases import DIALECTS, ENGINES, TABLE


def points_by_hand(card, rows):
    """Each row's points in each column, from the table and the map's groups."""
    grouping = card.emap.model_copy(update={"spec": card.emap.spec.updated(outputs="group")})
    groups = ea.encode(grouping, rows)
    return pd.DataFrame(
        {
            name: groups[f"{name}__group"].map(own.set_index("group")["points"]).fillna(0)
            for name, own in card.to_frame().groupby("column", sort=False)
        }
    )


def assert_equal(found, expected):
    assert list(found) == list(expected)
    for name in expected:
        if name.startswith("probability"):
            assert found[name].tolist() == pytest.approx(expected[name].tolist(), rel=1e-12)
        else:
            assert found[name].fillna("").tolist() == expected[name].fillna("").tolist()


def test_a_score_is_the_base_plus_the_points_and_gives_the_probability(loans, new):
    card = ea.fit_scorecard(loans, points=500, odds=20, pdo=40, **LOANS)
    new = new.assign(purpose=new["purpose"].mask(new.index < 50, "a new one"))
    found = card.predict(new)
    assert list(found)[:4] == ["loan_id", "bad", "probability", "score"]
    expected = card.base_points + points_by_hand(card, new).sum(axis=1)
    assert found["score"].tolist() == pytest.approx(expected.tolist(), abs=1e-9)
    odds = 20 * 2 ** ((expected - 500) / 40)
    assert found["probability"].tolist() == pytest.approx((1 / (1 + odds)).tolist())


@pytest.mark.parametrize("preset", [None, "scorecard"])
def test_reasons_are_the_columns_that_cost_the_most_points(loans, new, preset):
    card = ea.fit_scorecard(loans, preset=preset, **LOANS)
    best = card.to_frame().groupby("column", sort=False)["points"].max()
    costs = (best - points_by_hand(card, new)).round(6)
    found = card.predict(new, reasons=12).filter(like="reason")
    for (_, own), named in zip(costs[:300].iterrows(), found.to_numpy(), strict=False):
        expected = list(own[own > 0].sort_values(ascending=False, kind="stable").index)
        assert [name for name in named if pd.notna(name)] == expected


def test_frames_files_and_one_row_agree(card, new, tmp_path):
    expected = card.predict(new)
    assert_equal(card.predict(pl.from_pandas(new)).to_pandas(), expected)
    card.predict(saved(new, tmp_path), out=tmp_path / "scores.parquet")
    assert_equal(pd.read_parquet(tmp_path / "scores.parquet"), expected)
    for at in range(10):
        row = new.drop(columns=["loan_id", "bad"]).iloc[at].to_dict()
        assert card.predict_row(row) == expected.iloc[at, 2:].to_dict()
    assert card.predict(new[:0]).shape == (0, 7)
    assert card.predict_row(dict.fromkeys(new))["score"] < card.base_points


@pytest.fixture(scope="module", params=[2, 3])
def awkward_card(request):
    table = awkward(1500)
    classes = np.unique(table["y"].drop_null(), return_inverse=True)[0]
    if request.param == 2:
        is_last = [None if y is None else int(y == classes[-1]) for y in table["y"].to_pylist()]
        table = table.set_column(table.column_names.index("y"), "y", pa.array(is_last))
    return ea.fit_scorecard(table, **OPTIONS)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_sql_agrees_row_by_row(awkward_card, dialect, request):
    table = new_rows(awkward_card.emap)
    found = ENGINES[dialect](request, table, ea.to_sql(awkward_card, TABLE, dialect))
    assert_equal(found, awkward_card.predict(table).to_pandas()[list(found)])
    assert any(name.startswith("probability") for name in found)


@pytest.mark.parametrize("dialect", DIALECTS[:3])
def test_sql_takes_many_columns_and_names_that_need_quoting(dialect, request):
    random = np.random.default_rng(0)
    flags = random.integers(2, size=(600, 150))
    table = pd.DataFrame(flags, columns=[f'it\'s "{at}"' for at in range(150)])
    table["y"] = draw(random, 0.2 + 0.6 * flags[:, :3].mean(axis=1))
    card, rows = ea.fit_scorecard(table, target="y"), pa.table(table.drop(columns="y")[:20])
    found = ENGINES[dialect](request, rows, ea.to_sql(card, TABLE, dialect, reasons=2))
    assert_equal(found, card.predict(rows, reasons=2).to_pandas())


def on_spark(spark, loans):
    """As dates, since Spark would give times the zone of its session."""
    return spark.createDataFrame(
        pa.table(loans.assign(customer_since=loans["customer_since"].dt.date))
    )


@pytest.mark.xdist_group("spark")
def test_spark_gives_the_same_scorecard_scores_and_measures(any_spark, loans, new, card):
    frame = on_spark(any_spark, new)
    assert_equal(card.predict(frame).toArrow().to_pandas(), card.predict(new))
    assert card.evaluate(frame).auc == pytest.approx(card.evaluate(new).auc)
    there = ea.fit_scorecard(on_spark(any_spark, loans).repartition(3), **LOANS)
    assert there.to_frame().equals(card.to_frame())


@pytest.mark.xdist_group("spark")
def test_spark_sends_only_a_sample_of_a_large_table(spark, card, new, monkeypatch):
    exact = card.evaluate(new)
    monkeypatch.setattr(tuned, "most_rows_drawn", 500)
    found = card.evaluate(on_spark(spark, new))
    assert found.rows_read == pytest.approx(2000, rel=0.1)
    assert (found.rows, found.auc) == pytest.approx((exact.rows, exact.auc), rel=0.06)


def test_a_saved_scorecard_is_the_same_and_an_edited_one_is_refused(card, new, tmp_path):
    card.save(path := tmp_path / "card.json")
    loaded, document = ea.Scorecard.load(path), json.loads(path.read_text())
    assert (loaded, document["map_version"]) == (card, card.emap.version)
    assert loaded.predict(new).equals(card.predict(new))
    assert loaded.summary().equals(card.summary())
    for field, part, value in (("points", "base", [0]), ("out_of_fold", "gini", 0.99)):
        path.write_text(json.dumps(document | {field: document[field] | {part: value}}))
        with pytest.raises(ea.EntropyAssetsError, match="changed after it was fitted"):
            ea.Scorecard.load(path)
    card.emap.save(path)
    with pytest.raises(ea.EntropyAssetsError, match="is an entropy map"):
        ea.Scorecard.load(path)


def test_what_cannot_be_scored_is_refused(card, new):
    with pytest.raises(ea.EntropyAssetsError, match="lacks: 'age'"):
        card.predict(new.drop(columns="age"))
    with pytest.raises(ea.EntropyAssetsError, match="reasons cannot be -1"):
        card.predict(new, reasons=-1)
    table = from_counts({"a": (90, 10), "b": (10, 90)}).assign(Score=1)
    with pytest.raises(ea.EntropyAssetsError, match="two columns named 'Score'"):
        ea.fit_scorecard(table, target="y", carry="Score")


def test_the_commands_fit_predict_and_export(loans, new, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(loans, tmp_path, "loans.csv")
    saved(new, tmp_path, "new.csv")

    def typed(line):
        result = CliRunner().invoke(main, line, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    options = "loans.csv --target bad --keys loan_id --preset scorecard"
    assert "Base points" in typed(f"scorecard {options} --pdo 40 --out card.json")
    card = ea.fit_scorecard(loans, preset="scorecard", pdo=40, **LOANS)
    assert ea.Scorecard.load("card.json") == card
    typed("predict card.json new.csv --reasons 1 --out scores.csv")
    assert_equal(pd.read_csv("scores.csv"), card.predict(new, reasons=1))
    assert typed("sql card.json --table t").strip() == ea.to_sql(card, "t").strip()
    typed(f"run {options} --model '{{pdo: 40}}' --out root")
    typed("predict root/maps new.csv --reasons 1 --out again.csv")
    assert pd.read_csv("again.csv").equals(pd.read_csv("scores.csv"))
    assert typed("sql root/maps --model --table t") == typed("sql card.json --table t")
