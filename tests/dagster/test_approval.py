"""Promotion governs what is downstream, and the pages say what is live."""

from pathlib import Path

import dagster as dg
import pandas as pd
import pytest
from click.testing import CliRunner

import entropy_assets as ea
from entropy_assets import core
from entropy_assets.cli import main
from entropy_assets.dagster import on_new_version
from entropy_assets.demo import synthetic_loans
from tests.checks.corruptions import TABLE_FAULTS
from tests.dagster.running import (
    JANUARY,
    config,
    failed_checks,
    failure,
    made,
    rows_of,
    run,
    shown,
    with_assets,
)
from tests.examples import LOANS

LIVE = ("map", "encoded", "ranking", "report")


@dg.asset(
    ins={name: dg.AssetIn(["loans", name]) for name in LIVE}, automation_condition=on_new_version()
)
def model(map: ea.EntropyMap, encoded: pd.DataFrame, ranking: pd.DataFrame, report: str):
    """The versions that its inputs are of."""
    stamp = encoded.attrs["entropy_assets"]
    return {map.version, stamp["version"], ranking.attrs["version"], Path(report).stem}


@pytest.fixture
def refit(build, tmp_path, instance, store):
    def refit(defs, rows, **arguments):
        rows.to_parquet(tmp_path / "loans.parquet")
        return run(defs, "loans_fit", instance=instance, **arguments)

    return refit


@pytest.fixture
def ticks(instance):
    """How many assets automation asks for, after the sensor has had its turn."""
    cursor = None

    def tick(defs):
        nonlocal cursor
        context = dg.build_sensor_context(instance, definitions=defs)
        for request in (
            defs.resolve_sensor_def("loans_promotions").evaluate_tick(context).run_requests
        ):
            run(defs, "loans_promote", instance=instance, run_config=request.run_config)
        result = dg.evaluate_automation_conditions(defs, instance, cursor=cursor)
        cursor = result.cursor
        return result.total_requested

    return tick


def trained(defs, instance):
    return run(defs, "own", instance=instance).output_for_node("model")


def test_with_manual_promotion_nothing_is_live_until_it_is_approved(build, store):
    defs = with_assets(build(promotion="manual"), model)
    result = run(defs, "everything")
    version = shown(result, "candidate")["version"]
    assert not {*LIVE, "model"} & set(made(result))
    assert shown(result, "approval")["waiting"] == f"{version}, for approval"
    assert not store.root.encoded.exists()
    unscored = run(defs, "loans_score", partition_key=JANUARY, raise_on_error=False)
    assert "has no current map" in failure(unscored)
    run(defs, "loans_promote")  # with no version named
    assert store.current_version() is None

    run(defs, "loans_promote", **config("promote", version=version, note="model committee"))
    assert (
        shown(run(defs, "loans_score", partition_key=JANUARY), "scored")["map_version"] == version
    )
    assert store.to_frame()[["current", "note"]].values.tolist() == [[True, "model committee"]]


@pytest.mark.parametrize("through", ["job", "command", "Python"])
def test_only_a_promotion_or_a_rollback_moves_the_model(
    build, refit, ticks, loans, store, instance, through
):
    defs = with_assets(build(promotion="manual"), model)

    def promote(version):
        if through == "job":
            run(defs, "loans_promote", instance=instance, **config("promote", version=version))
        elif through == "command":
            CliRunner().invoke(main, ["promote", str(store.folder), version])
        else:
            store.promote(version)

    old = shown(refit(defs, loans), "candidate")["version"]
    assert ticks(defs) == 0
    promote(old)
    assert (ticks(defs), trained(defs, instance)) == (1, {old})
    new = shown(refit(defs, loans[:3000]), "candidate")["version"]
    assert (ticks(defs), trained(defs, instance)) == (0, {old})
    for version in (new, old):
        promote(version)
        assert (ticks(defs), trained(defs, instance), ticks(defs)) == (1, {version}, 0)
    store.promote(old, "only a note")
    assert ticks(defs) == 0


def test_a_rollback_while_the_model_trains_trains_it_again(
    build, refit, ticks, loans, store, instance
):
    defs = with_assets(build(), model)
    old = shown(refit(defs, loans), "map")["version"]
    refit(defs, loans[:3000])
    assert ticks(defs) == 1
    store.promote(old)
    run(defs, "loans_promote", instance=instance)
    instance.report_runless_asset_event(dg.AssetMaterialization("model"))  # it ends only now
    assert (ticks(defs), ticks(defs)) == (1, 0)


def test_a_rollback_published_by_a_run_that_then_fails_still_trains(
    build, refit, ticks, loans, store, tmp_path, instance
):
    defs = with_assets(build(), model)
    old = shown(refit(defs, loans), "map")["version"]
    refit(defs, loans[:3000])
    assert (ticks(defs), len(trained(defs, instance)), ticks(defs)) == (1, 1, 0)
    store.promote(old)
    loans.assign(income=None).to_parquet(tmp_path / "loans.parquet")
    selected = list(defs.resolve_job_def("everything").asset_layer.executable_asset_keys)
    held = run(
        defs, "everything", instance=instance, asset_selection=selected, raise_on_error=False
    )
    assert "model" not in made(held)
    assert ticks(defs) == 1


def test_a_step_before_the_approval_does_not_pin_the_version_for_those_after(
    build, refit, loans, store, tmp_path
):
    @dg.asset(ins={"emap": dg.AssetIn(["loans", "candidate"], metadata={"version": "current"})})
    def a_champion(emap):
        return emap.version

    defs = with_assets(build(), a_champion, model)
    old = shown(refit(defs, loans), "map")["version"]
    loans[:3000].to_parquet(tmp_path / "loans.parquet")
    result = run(defs, "everything")
    assert result.output_for_node("a_champion") == old
    assert result.output_for_node("model") == {store.current_version()} != {old}


def test_a_damaged_version_can_be_rolled_back(build, versions, store):
    old, new = versions
    store.promote(new)
    store.path(new).write_text("{")
    result = run(build(), "loans_promote", **config("promote", version=old))
    assert shown(result, "map")["version"] == old


def test_the_page_compares_any_option_and_never_stops_the_live_assets(
    build, refit, loans, monkeypatch
):
    refit(build(), loans)
    special = config("source", columns={"age": {"special": {"none": [18, 19]}}})
    overall = rows_of(made(refit(build(), loans, **special))["approval"].metadata["overall"])
    assert [(row["what"], row["new"]) for row in overall] == [
        ("columns.age.special", "none (18, 19)")
    ]
    monkeypatch.setattr(core, "diff_by_column", None)
    result = refit(build(), loans)
    assert list(shown(result, "approval")) == ["live", "waiting"]
    assert set(LIVE) <= set(made(result))


def test_a_note_with_no_version_is_refused(build, versions):
    result = run(build(), "loans_promote", raise_on_error=False, **config("promote", note="yes"))
    assert "The note has no version" in failure(result)


def test_automation_waits_for_a_failed_audit_but_not_for_a_failed_refit(
    build, refit, ticks, loans, store, instance
):
    audit = dg.define_asset_job("audit", dg.AssetSelection.checks_for_assets(["loans", "encoded"]))
    defs = dg.Definitions.merge(with_assets(build(), model), dg.Definitions(jobs=[audit]))
    assert ticks(defs) == 0
    refit(defs, loans)
    assert not refit(defs, loans.drop(columns="bad"), raise_on_error=False).success
    assert ticks(defs) == 1
    trained(defs, instance)
    refit(defs, loans)
    assert (ticks(defs), len(store.versions())) == (0, 1)

    refit(defs, loans[:3000])
    TABLE_FAULTS["NaN"][0](pd.read_parquet(store.root.encoded)).to_parquet(store.root.encoded)
    assert not run(defs, "audit", instance=instance, raise_on_error=False).success
    assert ticks(defs) == 0
    refit(defs, loans[:3000])
    assert ticks(defs) == 1


def test_a_held_candidate_fails_the_run_is_kept_and_can_be_promoted(build, refit, loans, store):
    defs = build()
    old = shown(refit(defs, loans), "map")["version"]
    result = refit(defs, loans.assign(income=None), raise_on_error=False)
    held = shown(result, "candidate")["version"]
    assert f"{held} is held" in failure(result)
    assert "'income': it has gone empty" in failure(result)
    assert list(failed_checks(result)) == [("approval", "columns_kept")]
    assert shown(result, "map")["version"] == store.current_version() == old
    assert shown(result, "map")["waiting"] == f"{held}, held"
    assert "column 'income'" in shown(result, "approval")["held_for"]
    refit(defs, loans.assign(income=None), raise_on_error=False)
    assert store.history()["event"].tolist() == ["fitted", "promoted", "fitted", "held"]
    run(defs, "loans_promote", **config("promote", version=held, note="income is retired"))
    assert refit(defs, loans.assign(income=None)).success
    assert store.to_frame()["status"].tolist() == ["replaced", "current"]


def test_under_manual_promotion_the_gate_only_advises(build, refit, loans, store):
    refit(build(), loans)
    result = refit(build(promotion="manual"), loans.assign(age=loans["bad"]))
    assert "'age'" in failed_checks(result)["approval", "no_new_leak"]
    assert store.to_frame()["status"].tolist() == ["current", "waiting"]


def test_a_rollback_holds_and_the_pages_say_what_is_live(build, refit, loans, store):
    defs = build()
    old = shown(refit(defs, loans), "map")["version"]
    new = shown(refit(defs, synthetic_loans(4000, seed=3)), "map")["version"]
    rolled = run(defs, "loans_promote", **config("promote", version=old, note="too harsh"))
    for result in (rolled, run(defs, "loans_fit")):
        page, approval = shown(result, "map"), made(result)["approval"].metadata
        assert list(page)[:4] == ["live", "waiting", "version", "groups"]
        assert (page["live"][:16], page["waiting"]) == (old, "none")
        assert rows_of(approval["versions"])[1]["note"] == "too harsh"
        assert {shown(result, name)["map_version"] for name in LIVE[1:]} == {old}
        assert [row["status"] for row in rows_of(approval["versions"])] == [
            "rolled back",
            "current",
        ]
        assert approval["compared"].value.startswith(f"{new} → {old}")
        assert "income" in [row["column"] for row in rows_of(approval["by_column"])]


def test_a_challenger_asks_for_the_candidate_by_name(build, refit, loans, instance):
    old = shown(refit(build(), loans), "map")["version"]
    defs = build(promotion="manual")
    new = shown(refit(defs, loans[:3000]), "candidate")["version"]

    @dg.asset(ins={"table": dg.AssetIn(["loans", "candidate"])})
    def by_asset(table: pd.DataFrame):
        return len(table)

    @dg.asset(
        ins={
            "emap": dg.AssetIn(["loans", "map"], metadata={"version": "latest"}),
            "table": dg.AssetIn(["loans", "encoded"], metadata={"version": new}),
        }
    )
    def by_version(emap, table: Path):
        return emap.version, len(pd.read_parquet(table))

    result = run(with_assets(defs, by_asset, by_version), "own", instance=instance)
    assert result.output_for_node("by_asset") == 3000
    assert result.output_for_node("by_version") == (new, 3000)
    loaded = (
        defs.load_asset_value(["loans", name], instance=instance) for name in ("map", "candidate")
    )
    assert [emap.version for emap in loaded] == [old, new]


def test_a_promotion_never_falls_between_two_inputs(
    build, refit, loans, store, instance, monkeypatch
):
    defs = with_assets(build(), model)
    old = shown(refit(defs, loans), "map")["version"]
    new = shown(refit(defs, loans[:3000]), "map")["version"]
    resolve = ea.MapStore.resolve

    def then_roll_back(own, name):
        monkeypatch.undo()
        return resolve(own, name), store.promote(old)

    monkeypatch.setattr(ea.MapStore, "resolve", lambda *given: then_roll_back(*given)[0])
    assert (trained(defs, instance), store.current_version()) == ({new}, old)


def test_a_version_with_no_table_promotes_and_its_table_says_how_to_rebuild_it(build, versions):
    defs = with_assets(build(promotion="manual"), model)
    result = run(defs, "loans_promote", **config("promote", version=versions[1]))
    assert "entropy-assets rebuild" in shown(result, "encoded")["no_table"]
    assert Path(shown(result, "report")["file"]).is_file()
    assert "entropy-assets rebuild" in failure(run(defs, "own", raise_on_error=False))
    run(defs, "loans_promote", **config("promote", version=versions[0]))
    assert "entropy-assets rebuild" in failure(run(defs, "everything", raise_on_error=False))


def test_the_versions_and_diff_jobs_answer_on_asset_pages(build, versions, instance):
    run(build(), "loans_versions", instance=instance)
    (record,) = instance.fetch_observations(dg.AssetKey(["loans", "approval"]), limit=5).records
    listed = rows_of(record.asset_observation.metadata["versions"])
    assert [row["version"] for row in listed] == list(versions[::-1])
    page = made(run(build(), "loans_diff"))["diff"].metadata
    assert "cuts" in {row["change"] for row in rows_of(page["changes"])}


def test_tables_name_their_raw_columns_and_say_where_they_are_cut_off(build, loans, monkeypatch):
    monkeypatch.setattr("entropy_assets.dagster.metadata._ROWS_SHOWN", 30)
    spec = {**LOANS, "interactions": [["age", "income"]], "stamp": True}
    result = run(build(spec=spec), "loans_fit")
    outputs = rows_of(made(result)["encoded"].metadata["outputs"])
    assert {"output": "age_x_income__woe", "from raw columns": "age, income"} in outputs
    groups = len(ea.fit(loans, **spec).to_frame())
    assert len(made(result)["map"].metadata[f"groups (first 30 of {groups})"].records) == 30


def test_a_raw_columns_name_stays_text_in_its_outputs_description(build, loans, tmp_path):
    name = "`a` [b](c)"
    loans.rename(columns={"age": name}).to_parquet(tmp_path / "loans.parquet")
    schema = shown(run(build(), "loans_fit"), "encoded")["dagster/column_schema"]
    assert schema.columns[2].description.startswith(f"From ``` {name} ```. Entropy")
