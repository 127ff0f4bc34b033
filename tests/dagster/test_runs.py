"""Runs on separate machines, at the same time, and on other people's I/O managers."""

import re
import shutil
from datetime import UTC, datetime
from pathlib import Path

import dagster as dg
import duckdb
import pandas as pd
import polars as pl
import pytest

import entropy_assets as ea
from entropy_assets import core
from entropy_assets.dagster.steps import Steps
from entropy_assets.demo import synthetic_loans
from tests.dagster.running import JANUARY, config, failure, run, shown, with_assets
from tests.examples import LOANS

MONTHS = dg.MonthlyPartitionsDefinition(JANUARY, end_date="2026-03-01")


def steps(*names):
    return {"asset_selection": [dg.AssetKey(["loans", name]) for name in names]}


@pytest.mark.parametrize("given", [{"max_groups": 3}, {"folds": 0, "outputs": ["imputed"]}])
def test_each_step_may_run_on_a_machine_of_its_own(build, loans, store, instance, given):
    for step in ("source", "profile", "groups", "candidate", "approval", "map", "encoded"):
        options = config("source", **given) if step == "source" else {}
        run(build(), "loans_fit", instance=instance, **steps(step), **options)
        shutil.rmtree(instance.storage_directory(), ignore_errors=True)
    emap, table = ea.fit_encode(loans, **given, **LOANS)
    assert store.current().to_json() == emap.to_json()
    assert pd.read_parquet(store.root.encoded).equals(table)


def test_a_step_with_nothing_before_it_says_where_to_start(build):
    result = run(build(), "loans_fit", raise_on_error=False, **steps("groups"))
    assert "Run again from the source" in failure(result)


@dg.asset(ins={"emap": dg.AssetIn(["loans", "candidate"])})
def challenger(emap):
    return emap.version


@pytest.mark.parametrize("overtaken_at", ["profile", "fit", "release"])
def test_runs_that_overlap_each_publish_their_own(
    build, loans, store, instance, monkeypatch, overtaken_at
):
    work = getattr(core, overtaken_at)

    def overtaken(*arguments, **options):
        monkeypatch.setattr(core, overtaken_at, work)
        outcome = work(*arguments, **options)
        run(build(), "loans_fit", instance=instance, **config("source", max_groups=9))
        return outcome

    def load_afresh(steps, context, load=Steps.load_input):
        """As if each step had a process of its own."""
        steps.made.clear()
        return load(steps, context)

    monkeypatch.setattr(core, overtaken_at, overtaken)
    monkeypatch.setattr(Steps, "load_input", load_afresh)
    defs = with_assets(build(), challenger)
    result = run(defs, "everything", instance=instance, **config("source", max_groups=2))
    own, other = (ea.fit(loans, max_groups=most, **LOANS).version for most in (2, 9))
    assert shown(result, "candidate")["version"] == shown(result, "map")["version"] == own
    assert result.output_for_node("challenger") == own
    assert set(store.versions()) == {own, other}


def test_the_launchpad_shows_the_options_and_changes_only_the_column_named(build, store):
    rules = {"age": {"cuts": [25, 40], "reason": "policy"}, "income": {"max_groups": 2}}
    defs = build(spec={**LOANS, "max_groups": 5, "columns": rules})
    offered = dg.validate_run_config(defs.resolve_job_def("loans_fit"))["ops"]["loans__source"]
    assert {name: offered["config"][name] for name in ("max_groups", "columns")} == {
        "max_groups": 5,
        "columns": rules,
    }
    run(defs, "loans_fit", **config("source", columns={"INCOME": {"cuts": [30_000]}}))
    assert [store.current().column(name).cuts for name in rules] == [(25, 40), (30_000,)]
    run(defs, "loans_fit", **config("source", columns={"age": None}))
    assert list(store.current().spec.columns) == ["income"]


def test_the_launchpad_untouched_fits_the_spec_though_it_hides_nulls(build, loans, store):
    spec = {**LOANS, "max_groups": 2, "columns": {"income": {"max_groups": None, "reason": "free"}}}
    run(build(spec=spec), "loans_fit", **config("source", columns={"income": {"reason": "free"}}))
    assert store.current() == ea.fit(loans, **spec)
    misspelt = run(
        build(spec=spec),
        "loans_fit",
        raise_on_error=False,
        **config("source", columns={"incme": None}),
    )
    assert "'incme' has no rules to remove" in failure(misspelt)


def test_a_partitioned_upstream_asset_is_fitted_whole(build, store, instance):
    def month(key):
        return synthetic_loans(1000, seed=int(key[5:7]))

    @dg.asset(partitions_def=MONTHS)
    def history(context):
        return month(context.partition_key)

    for key in MONTHS.get_partition_keys():
        dg.materialize([history], instance=instance, partition_key=key)
    defs = dg.Definitions.merge(build(source=history), dg.Definitions([history]))
    run(defs, "loans_fit", instance=instance)
    whole = pd.concat(map(month, MONTHS.get_partition_keys()), ignore_index=True)
    assert pd.read_parquet(store.root.encoded).equals(ea.fit_encode(whole, **LOANS)[1])


@pytest.mark.parametrize("frames", [["pandas"], ["polars"], ["pandas", "polars"]])
def test_a_duckdb_manager_feeds_it_whatever_its_handlers(build, loans, store, tmp_path, frames):
    managers = pytest.importorskip("dagster_duckdb")
    from dagster._core.storage.db_io_manager import DbTypeHandler

    def handler(library):
        kind = {"pandas": pd.DataFrame, "polars": pl.DataFrame}[library]

        class Handler(DbTypeHandler):
            supported_types = (kind,)

            def handle_output(self, context, table_slice, obj, connection):
                raise AssertionError("nothing is written")

            def load_input(self, context, table_slice, connection):
                rows = connection.table(f"{table_slice.schema}.{table_slice.table}")
                return rows.df() if library == "pandas" else rows.pl()

        return Handler()

    with duckdb.connect(tmp_path / "bank.duckdb") as connection:
        connection.sql("create schema raw")
        connection.from_df(loans).create("raw.book")
    manager = managers.build_duckdb_io_manager(list(map(handler, frames)))
    book = dg.AssetSpec(["raw", "book"]).with_io_manager_key("bank")
    resources = {"bank": manager.configured({"database": str(tmp_path / "bank.duckdb")})}
    defs = dg.Definitions.merge(build(source=book.key), dg.Definitions([book], resources=resources))
    run(defs, "loans_fit")
    assert store.current() == ea.fit(loans, **LOANS)


def test_the_pool_the_tags_and_the_time_zone_are_passed_through(build):
    defs = build(
        pool="risk",
        tags={"team": "risk"},
        run_tags={"desk": "credit risk"},
        op_tags={"size": "large"},
        timezone="Asia/Tokyo",
    )
    for name in ("fit", "score", "promote", "versions", "diff"):
        job = defs.resolve_job_def(f"loans_{name}")
        assert (job.run_tags["team"], job.run_tags["desk"]) == ("risk", "credit risk")
        assert {(op.pool, op.tags["size"]) for op in job.graph.node_defs} == {("risk", "large")}
    assert {spec.tags["team"] for spec in defs.resolve_all_asset_specs()} == {"risk"}
    for name in ("loans_refit", "loans_scoring"):
        assert defs.resolve_schedule_def(name).execution_timezone == "Asia/Tokyo"
    window = defs.resolve_job_def("loans_score").partitions_def.time_window_for_partition_key(
        JANUARY
    )
    assert window.start == datetime(2025, 12, 31, 15, tzinfo=UTC)
    with pytest.raises(ea.EntropyAssetsError, match="Did you mean 'Asia/Tokyo'"):
        build(timezone="Asia/Tokio")


def test_nothing_is_imported_from_dagsters_insides():
    for path in Path(ea.__file__).parent.rglob("*.py"):
        assert not re.search(r"\b(dagster|dg)\._[a-z]|step_context", path.read_text("utf-8")), path
