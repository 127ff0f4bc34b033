"""Approval, scoring, drift and automation."""

from pathlib import Path

import dagster as dg
import duckdb
import pandas as pd
import pytest

import entropy_assets as ea
from entropy_assets.dagster import Scoring, build_entropy_definitions, on_new_version
from entropy_assets.demo import synthetic_loans
from entropy_assets.engines.local.encode import Encoder
from tests.checks.corruptions import TABLE_FAULTS
from tests.dagster.running import failed_checks, failure, made, run
from tests.examples import LOANS

JANUARY, FEBRUARY = "2026-01-01", "2026-02-01"


@pytest.fixture
def build(loans, tmp_path):
    loans.to_parquet(tmp_path / "loans.parquet")
    for month in (1, 2):
        synthetic_loans(500, seed=month).drop(columns="bad").to_csv(
            tmp_path / f"2026-0{month}.csv", index=False
        )

    def build(scoring=None, **arguments):
        scoring = Scoring(
            **{"source": tmp_path / "{date:%Y-%m}.csv", "start": JANUARY, **(scoring or {})}
        )
        arguments = {
            "source": tmp_path / "loans.parquet",
            "spec": LOANS,
            "root": tmp_path / "out",
            **arguments,
        }
        return build_entropy_definitions("loans", scoring=scoring, **arguments)

    return build


@pytest.fixture
def store(tmp_path):
    return ea.MapStore(tmp_path / "out" / "maps")


@pytest.fixture
def versions(loans, store):
    old, new = (store.put(ea.fit(table, **LOANS)) for table in (loans[:2000], loans))
    store.promote(old)
    return old, new


@pytest.fixture
def instance():
    with dg.instance_for_test({"telemetry": {"enabled": False}}) as instance:
        yield instance


def config(op, **values):
    return {"run_config": {"ops": {f"loans__{op}": {"config": values}}}}


def scored(tmp_path, month):
    return pd.read_parquet(tmp_path / "out" / "scored" / f"{month}.parquet")


def test_with_manual_promotion_a_map_scores_only_once_approved(build, store):
    defs = build(promotion="manual")
    version = made(run(defs, "loans_fit"))["candidate"].metadata["version"].value
    assert "has no current map" in failure(
        run(defs, "loans_score", partition_key=JANUARY, raise_on_error=False)
    )
    run(defs, "loans_promote", **config("promote", version=version, note="model committee"))
    assert (
        made(run(defs, "loans_score", partition_key=JANUARY))["scored"]
        .metadata["map_version"]
        .value
        == version
    )
    assert store.to_frame()[["current", "note"]].values.tolist() == [[True, "model committee"]]


def test_the_versions_and_diff_jobs_show_the_store(build, versions):
    def shown(job):
        (event,) = (e for e in run(build(), job).all_events if e.is_successful_output)
        return event.step_output_data.metadata

    assert [
        record.data["version"] for record in shown("loans_versions")["versions"].records
    ] == list(versions[::-1])
    assert "cuts" in {record.data["change"] for record in shown("loans_diff")["changes"].records}


def test_scoring_uses_the_current_or_a_pinned_map_and_never_refits(
    build, versions, store, tmp_path
):
    old, new = versions
    run(build(), "loans_score", partition_key=JANUARY)
    assert scored(tmp_path, JANUARY).equals(ea.encode(store.get(old), tmp_path / "2026-01.csv"))
    run(build({"version": new}), "loans_score", partition_key=JANUARY)
    run(
        build({"version": new}),
        "loans_score",
        partition_key=FEBRUARY,
        **config("scored", version=old),
    )
    assert [
        scored(tmp_path, month).attrs["entropy_assets"]["version"] for month in (JANUARY, FEBRUARY)
    ] == [new, old]
    assert store.versions() == [old, new]


def test_a_promotion_during_a_run_does_not_reach_it(build, versions, store, tmp_path, monkeypatch):
    start = Encoder.__init__
    monkeypatch.setattr(
        Encoder, "__init__", lambda *arguments: (store.promote(versions[1]), start(*arguments))[1]
    )
    result = run(build(), "loans_score", partition_key=JANUARY)
    assert store.current_version() == versions[1]
    assert made(result)["scored"].metadata["map_version"].value == versions[0]
    assert scored(tmp_path, JANUARY).equals(
        ea.encode(store.get(versions[0]), tmp_path / "2026-01.csv")
    )


def test_drift_warns_and_a_collapse_stops_the_run(build, versions, tmp_path):
    batch = pd.read_csv(tmp_path / "2026-01.csv")
    batch.assign(income=batch["income"] * 3).to_csv(tmp_path / "2026-01.csv", index=False)
    warned = run(build(), "loans_score", partition_key=JANUARY)
    assert "'income': its PSI" in failed_checks(warned)["scored", "population_stable"]
    published = scored(tmp_path, JANUARY)
    strict = build({"limits": ea.DriftLimits(stop_on=["population_stable"])})
    assert not run(strict, "loans_score", partition_key=JANUARY, raise_on_error=False).success

    batch.assign(purpose=batch["purpose"] + "_v2").to_csv(tmp_path / "2026-01.csv", index=False)
    stopped = run(build(), "loans_score", partition_key=JANUARY, raise_on_error=False)
    assert "'purpose'" in failed_checks(stopped)["scored", "no_collapse"]
    assert not stopped.success
    assert scored(tmp_path, JANUARY).equals(published)


def test_tables_in_a_duckdb_file_feed_it_and_all_partitions_load_downstream(
    build, loans, tmp_path, instance
):
    with duckdb.connect(tmp_path / "warehouse.duckdb") as connection:
        for name, table in {
            "history": loans,
            "batch_01": loans[:300],
            "batch_02": loans[300:500],
        }.items():
            connection.from_df(table).create(name)

    @dg.asset(ins={"table": dg.AssetIn(["loans", "scored"])})
    def year(table: pd.DataFrame):
        return table

    months = dg.MonthlyPartitionsDefinition(start_date=JANUARY, end_date="2026-03-01")
    scoring = {
        "source": tmp_path / "warehouse.duckdb",
        "table": "batch_{date:%m}",
        "partitions": months,
    }
    defs = build(scoring, source=tmp_path / "warehouse.duckdb", spec={**LOANS, "table": "history"})
    defs = dg.Definitions.merge(
        defs, dg.Definitions(assets=[year], jobs=[dg.define_asset_job("yearly", [year])])
    )
    version = made(run(defs, "loans_fit", instance=instance))["map"].metadata["version"].value
    for month in (JANUARY, FEBRUARY):
        run(defs, "loans_score", partition_key=month, instance=instance)
    table = run(defs, "yearly", instance=instance).output_for_node("year")
    assert len(table) == 500
    assert table.attrs["entropy_assets"]["versions"] == {JANUARY: version, FEBRUARY: version}


def test_automation_follows_new_versions_and_passed_checks_only(
    build, loans, store, tmp_path, instance
):
    @dg.asset(deps=[dg.AssetKey(["loans", "encoded"])], automation_condition=on_new_version())
    def model():
        pass

    audit = dg.define_asset_job(
        "audit", dg.AssetSelection.checks_for_assets(dg.AssetKey(["loans", "encoded"]))
    )
    defs = dg.Definitions.merge(
        build(), dg.Definitions(assets=[model], jobs=[dg.define_asset_job("train", [model]), audit])
    )
    cursor = None

    def requested():
        nonlocal cursor
        result = dg.evaluate_automation_conditions(defs, instance, cursor=cursor)
        cursor = result.cursor
        return result.total_requested

    assert requested() == 0
    run(defs, "loans_fit", instance=instance)
    assert requested() == 1
    run(defs, "train", instance=instance)
    run(defs, "loans_fit", instance=instance)
    assert (requested(), len(store.versions())) == (0, 1)

    loans[:3000].to_parquet(tmp_path / "loans.parquet")
    run(defs, "loans_fit", instance=instance)
    table = tmp_path / "out" / "encoded.parquet"
    TABLE_FAULTS["NaN"][0](pd.read_parquet(table)).to_parquet(table)
    run(defs, "audit", instance=instance, raise_on_error=False)
    assert requested() == 0
    run(defs, "loans_fit", instance=instance)
    assert requested() == 1


def test_a_path_input_never_holds_partitions_that_were_not_asked_for(build, versions, tmp_path):
    defs = build({"limits": {"max_psi": 0.5}})
    for month in (JANUARY, FEBRUARY):
        run(defs, "loans_score", partition_key=month)
    mapping = dg.SpecificPartitionsPartitionMapping([JANUARY, FEBRUARY])

    @dg.asset(ins={"batches": dg.AssetIn(["loans", "scored"], partition_mapping=mapping)})
    def both(batches: Path):
        return len(pd.read_parquet(batches))

    job = dg.Definitions(assets=[both], jobs=[dg.define_asset_job("read", [both])])
    defs = dg.Definitions.merge(defs, job)
    assert run(defs, "read").output_for_node("both") == 1000
    scored(tmp_path, JANUARY).to_parquet(tmp_path / "out" / "scored" / "2026-03-01.parquet")
    assert "did not ask for" in failure(run(defs, "read", raise_on_error=False))
