"""A continuous target through each interface: the same means, shown where classes show rates."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from click.testing import CliRunner

import entropy_assets as ea
from entropy_assets.checks import check_gate
from entropy_assets.cli import main
from entropy_assets.dagster import Scoring, build_entropy_definitions
from entropy_assets.sklearn import EntropyClassifier, EntropyEncoder
from tests.dagster.running import JANUARY, failed_checks, rows_of, run, shown
from tests.examples import LOSSES, losses, saved
from tests.export.databases import DIALECTS, ENGINES, TABLE
from tests.report.pages import Page, shows


@pytest.fixture(scope="module")
def table():
    return losses()


@pytest.fixture(scope="module")
def emap(table):
    return ea.fit(table, **LOSSES)


@pytest.fixture(scope="module")
def months():
    """In June, the kinds c and d have lost their lead."""
    table = losses(12_000).assign(month=lambda own: 202601 + own["id"] % 6)
    is_turned = (table["month"] == 202606) & (table["kind"] > "b")
    return table.assign(loss=table["loss"].mask(is_turned, table["loss"] / 3))


def test_one_row_the_transformer_and_a_saved_map_agree(table, emap, tmp_path):
    new = losses(50, seed=1).drop(columns="loss")
    expected = ea.encode(emap, new)[emap.feature_names]
    assert list(map(emap.encode_row, new.to_dict("records"))) == expected.to_dict("records")
    encoder = EntropyEncoder(keys="id").fit(table.drop(columns="loss"), table["loss"])
    assert np.array_equal(encoder.transform(new), expected)
    assert encoder.get_feature_names_out().tolist() == emap.feature_names
    emap.save(tmp_path / "map.json")
    assert ea.encode(tmp_path / "map.json", new)[emap.feature_names].equals(expected)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_exported_sql_gives_the_means(emap, dialect, request):
    new = losses(50, seed=1).drop(columns="loss")
    rows = pa.table(new).cast(
        pa.schema(
            {**dict.fromkeys(new, "float64"), "id": "int64"}
            | dict.fromkeys(["kind", "zip"], "string")
        )
    )
    found = ENGINES[dialect](request, rows, ea.to_sql(emap, TABLE, dialect))
    pd.testing.assert_frame_equal(found, ea.encode(emap, new), rtol=1e-14)


def test_the_classifier_takes_many_whole_numbers_as_classes(table):
    classes = (table["loss"].rank(pct=True) * 21).clip(upper=20).astype(int)
    assert len(EntropyClassifier().fit(table[["kind"]], classes).classes_) == 21


def test_drift_and_stability_show_each_groups_mean(months):
    early = months[months["month"] < 202605]
    emap = ea.fit(early, time="month", outputs=["mean", "group"], **LOSSES)
    groups = ea.encode(emap, months)["kind__group"]
    found = ea.stability(emap, months, by="group").query("column == 'kind'")
    expected = months.groupby(["month", groups])["loss"].mean()
    assert found["mean"].tolist() == pytest.approx(expected.tolist(), rel=1e-9)
    assert "rate" not in found
    assert set(found["period"][found["changes_order"]]) == {"2026-06"}

    june = months[months["month"] == 202606]
    moved = ea.drift(emap, june, by="group").query("column == 'kind'")
    assert moved["new_mean"].tolist() == pytest.approx(expected[202606].tolist())
    assert moved["mean"].tolist() == pytest.approx(early.groupby(groups)["loss"].mean().tolist())
    (failure,) = (own for own in ea.check_drift(ea.drift(emap, june)).results if own.faults)
    assert (failure.name, failure.columns) == ("signal_kept", ["kind"])
    assert ea.drift(emap, june.drop(columns="loss"), by="group")["new_mean"].isna().all()


def test_a_batch_in_another_unit_shows_its_true_means(table, emap):
    fitted = ea.drift(emap, table, by="group")["new_mean"]
    in_cents = ea.drift(emap, table.assign(loss=table["loss"] * 1000), by="group")["new_mean"]
    assert in_cents.tolist() == pytest.approx((1000 * fitted).tolist())
    assert ea.drift(emap, table.assign(loss=7.5), by="group")["new_mean"].eq(7.5).all()
    assert ea.drift(emap, table.assign(loss=None), by="group")["new_mean"].isna().all()


def test_diff_lists_the_means_that_moved(table, emap):
    changes = ea.diff(emap, ea.fit(table.assign(loss=table["loss"] * 10), **LOSSES))
    means = changes[changes["change"] == "mean"]
    assert set(means["column"]) == {"x", "kind", "zip", "noise"}
    assert means["new"].tolist() == pytest.approx((10 * means["old"]).tolist())
    assert set(changes["what"][changes["change"] == "data"]) == {"bands", "mean"}


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda loss: loss * 1.2, None),
        (lambda loss: loss * 100, "the target's mean went from"),
        (lambda loss: loss - 1500, "the target's mean went from"),
        (lambda loss: loss > 1500, "it predicts loss = true, and not the mean of loss"),
    ],
)
def test_the_gate_lets_bands_move_and_holds_a_mean_that_jumps(emap, change, fault):
    refit = ea.fit(losses(seed=2).assign(loss=lambda own: change(own["loss"])), **LOSSES)
    assert refit.classes != emap.classes
    assert [fault in own.message for own in check_gate(emap, refit).failures] == [True] * bool(
        fault
    )


def test_the_gate_holds_a_doubled_mean_that_is_small_beside_its_deviation(table):
    rare = table.assign(loss=table["loss"] * (table["id"] % 10 == 0))
    old, *new = (ea.fit(rare.assign(loss=rare["loss"] * n), **LOSSES) for n in (1, 1.9, 2.1))
    assert [check_gate(old, own).success for own in new] == [True, False]


def test_and_a_mean_of_either_sign_that_moves_by_half_its_deviation(table):
    signed = table["loss"] - table["loss"].mean()
    old, *new = (
        ea.fit(table.assign(loss=signed + n * signed.std()), **LOSSES) for n in (0, 0.45, 0.55)
    )
    assert [check_gate(old, own).success for own in new] == [True, False]


@pytest.mark.parametrize("field", ["mean", "observed_mean"])
def test_a_wrong_mean_fails_the_check_and_an_edited_one_is_refused(emap, field, tmp_path):
    column, *others = emap.columns
    first = column.groups[0].model_copy(update={field: getattr(column.groups[0], field) + 1})
    spoilt = column.model_copy(update={"groups": (first, *column.groups[1:])})
    (failure,) = ea.check(emap.model_copy(update={"columns": (spoilt, *others)})).failures
    assert (failure.name, set(failure.columns)) == ("counts_add_up", {"x"})
    document = json.loads(emap.to_json())
    document["columns"][0]["groups"][0][field] += 1
    (tmp_path / "map.json").write_text(json.dumps(document))
    with pytest.raises(ea.EntropyAssetsError, match="changed in column 'x'"):
        ea.EntropyMap.load(tmp_path / "map.json")


def test_a_mean_outside_the_targets_range_fails_the_check(table, emap):
    encoded = ea.encode(emap, table)
    encoded.loc[3, "x__mean"] = -1
    (failure,) = ea.check(emap, encoded).failures
    assert "outside the target's range" in failure.message


def test_the_report_shows_what_a_validator_can_recompute(months, tmp_path):
    emap = ea.fit(months, time="month", outputs=["mean", "group"], **LOSSES)
    ea.write_report(emap, tmp_path / "report.html", batch=months)
    page, whole = Page(tmp_path / "report.html"), months["loss"]
    *rows, total = page.rows("groups", "kind")
    by_group = whole.groupby(ea.encode(emap, months)["kind__group"])
    for row, in_batch, (_, own) in zip(rows, page.rows("batch", "kind"), by_group, strict=True):
        n, m = len(own), float(row[8])
        error = 1.96 * (n * own.var(ddof=0) + whole.var(ddof=0)) ** 0.5 / n
        low, high = row[5].split(" to ")
        assert shows(row[4], own.mean())
        assert shows(low, own.mean() - error)
        assert shows(high, own.mean() + error)
        assert shows(row[6], own.std(ddof=0))
        assert shows(row[9], (own.sum() + m * whole.mean()) / (n + m))
        assert shows(in_batch[-2], own.mean())
    assert shows(total[4], whole.mean())
    assert "Dots: mean of loss" in page.text
    assert "Mean of loss" in page.text
    assert not any(word in page.text for word in ("WoE", "Rate of", "positive class"))


def test_the_assets_fit_refit_and_score(table, tmp_path):
    source = saved(table, tmp_path, "losses.csv")
    batch = losses(500, seed=1)
    saved(batch, tmp_path, "2026-01.csv")
    scoring = Scoring(source=tmp_path / "{date:%Y-%m}.csv", start=JANUARY)
    defs = build_entropy_definitions(
        "loans", source=source, spec=LOSSES, root=tmp_path / "out", scoring=scoring
    )
    result = run(defs, "loans_fit")
    assert not failed_checks(result)
    assert {"mean", "observed_mean"} <= rows_of(shown(result, "map")["groups"])[0].keys()
    saved(losses(seed=3), tmp_path, "losses.csv")
    assert run(defs, "loans_fit").success
    assert run(defs, "loans_score", partition_key=JANUARY).success
    store = ea.MapStore(tmp_path / "out" / "maps")
    scored = pd.read_parquet(tmp_path / "out" / "scored" / f"{JANUARY}.parquet")
    assert scored.equals(ea.encode(store.get("latest"), batch))

    (first,) = store.prune()
    rebuilt = pd.read_parquet(ea.rebuild(store, first, table))
    assert rebuilt.equals(ea.fit_encode(table, **LOSSES)[1])


def test_the_command_says_how_it_took_the_target(table, emap, tmp_path):
    line = f"fit {saved(table, tmp_path)} --target loss --keys id --out {tmp_path / 'map.json'}"
    result = CliRunner().invoke(main, line, catch_exceptions=False)
    assert "is taken as continuous, in 5 bands" in result.output
    assert f"with a mean of {table['loss'].mean():,.6g}" in result.output
    assert ea.EntropyMap.load(tmp_path / "map.json") == emap
