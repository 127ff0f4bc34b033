"""A scorecard belongs to its version, through the gate, approval and rollback."""

import dagster as dg
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import entropy_assets as ea
from entropy_assets.dagster import Scoring, build_entropy_definitions
from entropy_assets.demo import synthetic_loans, synthetic_snapshots
from tests.dagster.running import FEBRUARY, JANUARY, config, failed_checks, failure, run, shown

CHURN = {"target": "churn", "entity": "customer_id", "time": "month", "holdout": "6 months"}


def test_approval_and_rollback_move_the_model_and_a_month_keeps_its_own(
    build, loans, store, tmp_path
):
    defs = build(model={"pdo": 40}, promotion="manual")

    def promoted(version):
        result = run(defs, "loans_promote", **config("promote", version=version))
        return shown(result, "model")["version"]

    def predicted(month):
        assert run(defs, "loans_score", partition_key=month).success
        return defs.load_asset_value(["loans", "predictions"], partition_key=month)

    run(defs, "loans_fit")
    first = ea.fit_scorecard(loans, pdo=40, target="bad", keys="loan_id")
    assert promoted("latest") == first.version
    assert (january := predicted(JANUARY)).equals(first.predict(tmp_path / "2026-01.csv"))

    synthetic_loans(4000, seed=9).to_parquet(tmp_path / "loans.parquet")
    run(defs, "loans_fit")
    assert defs.load_asset_value(["loans", "model"]) == first
    assert promoted("latest") == (second := store.model("latest")).version != first.version
    assert predicted(JANUARY).equals(january)
    assert predicted(FEBRUARY).equals(second.predict(tmp_path / "2026-02.csv"))
    assert promoted(first.emap.version) == first.version == store.model().version
    assert "Score bands" in store.root.report(first.emap.version).read_text()


def test_the_checks_watch_the_scores_shares_and_then_its_gini(build, tmp_path):
    defs = build(model=True)
    run(defs, "loans_fit")

    def warnings(batch):
        batch.to_csv(tmp_path / "2026-01.csv", index=False)
        result = run(defs, "loans_score", partition_key=JANUARY)
        checked = {own.check_name for own in result.get_asset_check_evaluations()}
        assert ("gini_kept" in checked) == ("bad" in batch)
        return {name for asset, name in failed_checks(result) if asset == "predictions"}

    batch = synthetic_loans(3000, seed=1)
    assert warnings(batch) == set()
    assert warnings(batch.drop(columns="bad").assign(late_payments=3)) == {"score_stable"}
    assert warnings(batch.assign(bad=batch["bad"].to_numpy()[::-1])) == {"gini_kept"}


def test_the_gate_holds_a_challenger_that_is_worse_on_the_holdout(tmp_path):
    table, store = synthetic_snapshots(), ea.MapStore(tmp_path / "maps")
    source = tmp_path / "snapshots.parquet"
    defs = build_entropy_definitions("loans", source=source, spec=CHURN, root=tmp_path, model=True)
    table[table["month"] < "2025-10"].to_parquet(source)
    run(defs, "loans_fit")
    champion = store.model()
    assert pd.read_parquet(store.root.predictions()).equals(champion.predict(source))

    # The holdout is sound, but in the training rows the strongest column has been scrambled.
    held_out = table["month"] > "2025-06-30"
    scrambled = np.random.default_rng(0).permutation(table["gigabytes"])
    table.assign(gigabytes=table["gigabytes"].where(held_out, scrambled)).to_parquet(source)
    result = run(defs, "loans_fit", raise_on_error=False)
    old, new = (
        2 * roc_auc_score(table["churn"][held_out], -card.predict(table[held_out])["score"]) - 1
        for card in (champion, store.model("latest"))
    )
    assert f"holdout is {new:.3f}, and the current model's {old:.3f}" in failure(result)
    assert store.model() == champion

    table.to_parquet(source)
    assert run(defs, "loans_fit").success
    assert store.model() == store.model("latest") != champion
    assert defs.load_asset_value(["loans", "predictions"]).equals(store.model().predict(source))
    store.promote(champion.emap.version)
    with pytest.raises(dg.Failure, match="is not of version"):
        defs.load_asset_value(["loans", "predictions"])


def test_with_no_holdout_it_compares_them_out_of_fold(build, loans, tmp_path):
    run(defs := build(model=True), "loans_fit")
    loans.assign(bad=loans["bad"].to_numpy()[::-1]).to_parquet(tmp_path / "loans.parquet")
    assert "Gini out of fold" in failure(run(defs, "loans_fit", raise_on_error=False))


def test_a_model_is_not_lost_unattended_nor_left_live_by_a_rollback(build, store):
    run(build(), "loans_fit")
    without = store.current_version()
    run(defs := build(model=True), "loans_fit")
    held = run(build(), "loans_fit", raise_on_error=False)
    assert "it has no model" in failure(held)
    result = run(defs, "loans_promote", **config("promote", version=without))
    assert "has no model" in shown(result, "model")["no_model"]
    with pytest.raises(dg.Failure, match="has no model"):
        defs.load_asset_value(["loans", "model"])


def test_a_damaged_model_does_not_go_live_and_can_be_rebuilt(build, loans, store):
    run(build(model=True, promotion="manual"), "loans_fit")
    card, path = store.model("latest"), store.root.model(store.resolve("latest"))
    path.write_text("{")
    with pytest.raises(ea.EntropyAssetsError, match="damaged"):
        store.promote("latest")
    path.unlink()
    ea.rebuild(store, "latest", loans)
    assert store.model("latest") == card


def test_one_table_feeds_each_month_and_later_labels_are_watched(tmp_path):
    table, source = synthetic_snapshots(), tmp_path / "snapshots.parquet"
    is_late = table["month"] > "2025-06-30"
    table.assign(churn=table["churn"] ^ is_late.astype(int)).to_parquet(source)
    scoring = Scoring(source=source, start="2025-01-01", reasons=1)
    defs = build_entropy_definitions(
        "loans", source=source, spec=CHURN, root=tmp_path, model=True, scoring=scoring
    )
    assert "in 2025-11" in failed_checks(run(defs, "loans_fit"))["stability", "gini_kept"]
    assert "in_training" in shown(
        run(defs, "loans_score", partition_key="2025-03-01"), "predictions"
    )
    found = pd.read_parquet(tmp_path / "predictions" / "2025-03-01.parquet")
    assert (len(found), found.columns[-1]) == (sum(table["month"] == "2025-03-31"), "reason_1")


def test_a_longer_delay_that_awaits_approval_governs_the_models_watch_too(tmp_path):
    def fit(spec, **arguments):
        defs = build_entropy_definitions(
            "loans", source=source, spec=spec, root=tmp_path, model=True, **arguments
        )
        return run(defs, "loans_fit")

    table, source = synthetic_snapshots(), tmp_path / "snapshots.parquet"
    is_late = table["month"] > "2025-06-30"
    table.assign(churn=table["churn"] ^ is_late.astype(int)).to_parquet(source)
    fit(CHURN)
    later = fit({**CHURN, "label_delay": "3 months"}, promotion="manual")
    assert "in 2025-09" in failed_checks(later)["stability", "gini_kept"]
