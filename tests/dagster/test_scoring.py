"""Scoring: its version, its source, its partitions and its drift."""

from datetime import UTC, datetime
from pathlib import Path

import dagster as dg
import duckdb
import pandas as pd
import polars as pl
import pytest

import entropy_assets as ea
from entropy_assets.dagster import Scoring
from entropy_assets.demo import synthetic_loans
from entropy_assets.engines.local.encode import Encoder
from tests.dagster.running import (
    FEBRUARY,
    JANUARY,
    config,
    failed_checks,
    failure,
    made,
    run,
    shown,
)
from tests.examples import LOANS


def scored(tmp_path, month):
    return pd.read_parquet(tmp_path / "out" / "scored" / f"{month}.parquet")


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


def test_a_month_run_again_keeps_its_version_and_what_it_replaces(build, versions, store, tmp_path):
    old, new = versions
    file = tmp_path / "out" / "scored" / f"{JANUARY}.parquet"

    def again(**values):
        result = run(build(), "loans_score", partition_key=JANUARY, **config("scored", **values))
        return shown(result, "scored")["map_version"], file.read_bytes()

    first = again()
    store.promote(new)
    assert again() == first == (old, first[1])
    assert not (tmp_path / "out" / "kept").exists()
    corrected = again(version="current")
    assert corrected[0] == new
    assert again() == corrected
    synthetic_loans(500, seed=7).to_csv(tmp_path / "2026-01.csv", index=False)
    resent = again(version=old)
    kept = {path.read_bytes() for path in tmp_path.glob(f"out/kept/scored/{JANUARY}/*.parquet")}
    assert kept == {first[1], corrected[1], resent[1]}

    file.write_bytes(b"damaged")
    unsure = run(build(), "loans_score", partition_key=JANUARY, raise_on_error=False)
    assert "the version that scored it is unknown" in failure(unsure)
    assert again(version=old) == resent


def test_as_of_needs_a_map_from_before_the_partition_ended(build, versions):
    result = run(
        build({"version": "as_of"}), "loans_score", partition_key=JANUARY, raise_on_error=False
    )
    assert "had no current map at 2026-02-01 00:00 UTC" in failure(result)


@dg.asset
def half_year():
    return synthetic_loans(600, seed=1)


@dg.asset(partitions_def=dg.MonthlyPartitionsDefinition(JANUARY))
def whole_month():
    return synthetic_loans(600, seed=1)


@pytest.mark.parametrize(
    "scoring",
    [
        {"source": "2026-01.csv"},
        {"source": "{date:%Y}-01.csv"},
        {"source": "{date:%Y-%m}.csv", "every": "week"},
        {"source": half_year},
        {"source": whole_month, "every": "day"},
    ],
)
def test_a_source_that_holds_other_partitions_rows_is_refused(
    build, versions, tmp_path, instance, monkeypatch, scoring
):
    monkeypatch.chdir(tmp_path)
    dg.materialize([half_year], instance=instance)
    dg.materialize([whole_month], instance=instance, partition_key=JANUARY)
    defs = dg.Definitions.merge(build(scoring), dg.Definitions([half_year, whole_month]))
    result = run(
        defs, "loans_score", partition_key=JANUARY, instance=instance, raise_on_error=False
    )
    assert "the same rows as others" in failure(result)
    assert not (tmp_path / "out" / "scored").exists()


@pytest.mark.parametrize("kind", ["pandas", "polars", "path"])
def test_finer_partitions_upstream_are_stacked(build, versions, store, tmp_path, instance, kind):
    @dg.asset(partitions_def=dg.DailyPartitionsDefinition("2026-01-05"))
    def days(context):
        rows = synthetic_loans(20, seed=int(context.partition_key[-2:]))
        rows.to_csv(path := tmp_path / f"{context.partition_key}.csv", index=False)
        return {"pandas": rows, "polars": pl.from_pandas(rows), "path": path}[kind]

    for day in (5, 6, 7):
        dg.materialize([days], instance=instance, partition_key=f"2026-01-0{day}")
    every_two = dg.TimeWindowPartitionsDefinition(
        start="2026-01-05", cron_schedule="0 0 5,7 * *", fmt="%Y-%m-%d"
    )
    defs = dg.Definitions.merge(
        build({"source": days, "partitions": every_two}), dg.Definitions([days])
    )
    run(defs, "loans_score", partition_key="2026-01-05", instance=instance)
    rows = pd.concat([synthetic_loans(20, seed=day) for day in (5, 6)], ignore_index=True)
    assert scored(tmp_path, "2026-01-05").equals(ea.encode(store.current(), rows))


@pytest.mark.parametrize(
    ("every", "start", "second"),
    [
        ("week", "2026-01-05", "2026-01-12"),
        ("week", "2026-01-04", "2026-01-11"),
        ("month", "2026-01-15", "2026-02-15"),
        ("day", "2026-01-31", "2026-02-01"),
    ],
)
def test_the_first_partition_is_the_start(every, start, second):
    partitions = Scoring(source="{partition}.csv", start=start, every=every).partitions_def()
    assert partitions.get_partition_keys()[:2] == [start, second]


def test_an_hour_that_the_clock_repeats_is_a_partition_of_its_own(build, versions, loans, tmp_path):
    hours = dg.HourlyPartitionsDefinition(
        "2026-10-25-00:00", "2026-10-25-06:00", timezone="Europe/Berlin"
    )
    defs = build({"source": tmp_path / "{date:%H%z}.csv", "partitions": hours})
    for key, name in zip(hours.get_partition_keys()[2:4], ("02+0200", "02+0100"), strict=True):
        loans[:200].to_csv(tmp_path / f"{name}.csv", index=False)
        assert run(defs, "loans_score", partition_key=key).success


@pytest.mark.parametrize("start", ["2026-01-31", "01/02/2026", None])
def test_a_start_that_cannot_be_kept_is_refused(start):
    with pytest.raises(ea.EntropyAssetsError, match="start"):
        Scoring(source="{partition}.csv", start=start).partitions_def()


def test_the_schedule_leaves_a_month_that_is_still_to_come_to_automation(build, instance):
    def tick(scoring):
        defs = dg.Definitions.merge(build(scoring), dg.Definitions([whole_month]))
        with dg.build_schedule_context(
            instance, datetime(2026, 3, 1, tzinfo=UTC), repository_def=defs.get_repository_def()
        ) as context:
            outcome = defs.resolve_schedule_def("loans_scoring").evaluate_tick(context)
        return [request.partition_key for request in outcome.run_requests]

    assert tick({}) == [FEBRUARY]
    assert tick({"source": whole_month}) == []
    dg.materialize([whole_month], instance=instance, partition_key=JANUARY)
    assert tick({"source": whole_month.key}) == []
    dg.materialize([whole_month], instance=instance, partition_key=FEBRUARY)
    dg.materialize([whole_month], instance=instance, partition_key=JANUARY)
    assert tick({"source": whole_month}) == tick({"source": whole_month.key}) == [FEBRUARY]


def test_the_signal_is_checked_only_with_labels_and_says_so(build, versions, tmp_path):
    @dg.asset(
        ins={"batch": dg.AssetIn(["loans", "scored"])},
        partitions_def=dg.MonthlyPartitionsDefinition(JANUARY),
    )
    def predictions(batch):
        return len(batch)

    both = dg.define_asset_job("both", ["loans/scored", "predictions"])
    defs = dg.Definitions.merge(
        build({"limits": {"stop_on": "signal_kept"}}), dg.Definitions([predictions], jobs=[both])
    )
    result = run(defs, "both", partition_key=JANUARY)
    assert "signal_kept" not in {check.check_name for check in result.get_asset_check_evaluations()}
    assert shown(result, "scored")["not_checked"] == "signal_kept: The batch has no labels."
    assert result.output_for_node("predictions") == 500

    labelled = synthetic_loans(3000, seed=1)
    labelled.assign(bad=1 - labelled["bad"]).to_csv(tmp_path / "2026-01.csv", index=False)
    result = run(defs, "both", partition_key=JANUARY, raise_on_error=False)
    assert ("scored", "signal_kept") in failed_checks(result)
    assert not made(result)
