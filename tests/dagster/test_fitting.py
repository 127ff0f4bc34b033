import os
import runpy
import subprocess
import sys
from pathlib import Path

import dagster as dg
import pandas as pd
import pytest

import entropy_assets as ea
from entropy_assets import core
from entropy_assets.dagster import build_entropy_definitions
from entropy_assets.engines.local.rows import LocalRows
from tests.checks.corruptions import MAP_FAULTS, TABLE_FAULTS
from tests.dagster.running import failed_checks, failure, made, run
from tests.examples import LOANS

EXAMPLE = Path(__file__).parents[2] / "definitions.py"
STEPS = ["source", "profile", "groups", "candidate", "approval", "map", "encoded"]


@pytest.fixture
def source(loans, tmp_path):
    loans.to_parquet(tmp_path / "loans.parquet")
    return tmp_path / "loans.parquet"


@pytest.fixture
def defs(source, tmp_path):
    return build_entropy_definitions(
        "loans", source=source, spec=ea.Spec(**LOANS), root=tmp_path / "out"
    )


def test_the_job_publishes_a_checked_map_and_table(defs, loans, tmp_path):
    result = run(defs, "loans_fit")
    emap, assets = ea.MapStore(tmp_path / "out" / "maps").current(), made(result)
    assert [name for name in assets if name in STEPS] == STEPS
    assert (
        assets["map"].tags["dagster/data_version"] == emap.version == ea.fit(loans, **LOANS).version
    )
    assert [check.passed for check in result.get_asset_check_evaluations()] == [True] * 9
    assert len(assets["profile"].metadata["profile"].records) == 10
    assert assets["encoded"].metadata["dagster/row_count"].value == 4000
    lineage = assets["encoded"].metadata["dagster/column_lineage"].value.deps_by_column
    assert lineage["age__woe"] == [dg.TableColumnDep(dg.AssetKey(["loans", "source"]), "age")]
    assert (
        pd.read_parquet(tmp_path / "out" / "encoded.parquet").attrs["entropy_assets"]["version"]
        == emap.version
    )


def test_run_config_overrides_the_spec(defs, tmp_path):
    run(
        defs,
        "loans_fit",
        run_config={"ops": {"loans__source": {"config": {"max_groups": 2, "outputs": ["group"]}}}},
    )
    assert pd.read_parquet(tmp_path / "out" / "encoded.parquet")["age__group"].max() == 2


@pytest.mark.parametrize(
    ("asset", "fault"),
    [
        (asset, fault)
        for asset in ("map", "encoded")
        for fault in ("NaN", "negative", "above log k", "empty", "a lost row")
    ],
)
def test_a_corruption_stops_the_run_and_changes_nothing(
    defs, source, loans, tmp_path, monkeypatch, asset, fault
):
    run(defs, "loans_fit")
    store, table = ea.MapStore(tmp_path / "out" / "maps"), tmp_path / "out" / "encoded.parquet"
    before = store.current_version(), table.read_bytes()
    loans.assign(age=loans["age"] + 1).to_parquet(source)

    corrupt, check, named = (MAP_FAULTS if asset == "map" else TABLE_FAULTS)[fault]
    fit, write = core.fit, LocalRows.write

    def fit_badly(*arguments, **options):
        return core.Fitted(corrupt(fit(*arguments, **options).emap), {})

    def write_badly(rows, encoding, path):
        report = write(rows, encoding, path)
        corrupt(pd.read_parquet(path)).to_parquet(path)
        return report

    monkeypatch.setattr(
        *((core, "fit", fit_badly) if asset == "map" else (LocalRows, "write", write_badly))
    )

    @dg.asset(deps=[dg.AssetKey(["loans", "encoded"])])
    def downstream():
        pass

    everything = dg.Definitions(assets=[downstream], jobs=[dg.define_asset_job("everything")])
    result = run(dg.Definitions.merge(defs, everything), "everything", raise_on_error=False)
    assert not result.success
    assert named in failed_checks(result)["candidate", check]
    assert not {"candidate", "map", "encoded", "downstream"} & set(made(result))
    assert (store.current_version(), table.read_bytes()) == before
    assert store.versions() == [before[0]]
    assert not list(tmp_path.rglob(".*.parquet"))


def test_checks_run_alone_audit_the_published_table(defs, tmp_path):
    checks = dg.AssetSelection.checks_for_assets(dg.AssetKey(["loans", "encoded"]))
    defs = dg.Definitions.merge(defs, dg.Definitions(jobs=[dg.define_asset_job("audit", checks)]))
    with dg.instance_for_test({"telemetry": {"enabled": False}}) as instance:
        run(defs, "loans_fit", instance=instance)
        assert not made(run(defs, "audit", instance=instance))
        table = tmp_path / "out" / "encoded.parquet"
        TABLE_FAULTS["negative"][0](pd.read_parquet(table)).to_parquet(table)
        result = run(defs, "audit", instance=instance, raise_on_error=False)
    assert "'income__entropy'" in failed_checks(result)["encoded", "entropy_in_range"]


def test_steps_run_apart_refuse_a_source_that_changed(defs, source):
    def steps(*names):
        return {
            "asset_selection": [dg.AssetKey(["loans", name]) for name in names],
            "instance": instance,
        }

    with dg.instance_for_test({"telemetry": {"enabled": False}}) as instance:
        run(defs, "loans_fit", **steps("source", "profile"))
        assert run(defs, "loans_fit", **steps(*STEPS[2:])).success
        os.utime(source, (1, 1))
        assert "changed after the source asset read it" in failure(
            run(defs, "loans_fit", raise_on_error=False, **steps("groups"))
        )


def test_an_upstream_frame_feeds_it_and_downstream_assets_load_its_outputs(loans, tmp_path):
    @dg.asset
    def raw():
        return loans.assign(private="secret")

    @dg.asset(ins={"table": dg.AssetIn(["loans", "encoded"]), "emap": dg.AssetIn(["loans", "map"])})
    def trained(table: pd.DataFrame, emap: ea.EntropyMap):
        return table, emap

    spec = {**LOANS, "exclude": "private"}
    defs = build_entropy_definitions("loans", source=raw.key, spec=spec, root=tmp_path)
    defs = dg.Definitions.merge(
        defs, dg.Definitions(assets=[raw, trained], jobs=[dg.define_asset_job("everything")])
    )
    table, emap = run(defs, "everything").output_for_node("trained")
    expected_map, expected_table = ea.fit_encode(loans.assign(private=1), **spec)
    assert emap == expected_map
    assert table.equals(expected_table)
    (staged,) = tmp_path.glob("staging/*.parquet")
    assert pd.read_parquet(staged)["private"].isna().all()


def test_a_users_mistake_fails_the_first_step_with_its_message(source, tmp_path):
    defs = build_entropy_definitions(
        "loans", source=source, spec={"target": "bda"}, root=tmp_path / "out"
    )
    assert "Did you mean 'bad'" in failure(run(defs, "loans_fit", raise_on_error=False))
    assert not (tmp_path / "out").exists()


def test_the_schedule_requests_the_job(defs):
    schedule = defs.resolve_schedule_def("loans_refit")
    assert (schedule.job_name, schedule.cron_schedule) == ("loans_fit", "0 2 1 * *")


def test_the_example_fits_trains_scores_and_predicts(tmp_path, monkeypatch):
    monkeypatch.setenv("ENTROPY_EXAMPLE_ROOT", str(tmp_path))
    defs = runpy.run_path(str(EXAMPLE))["defs"]
    dg.Definitions.validate_loadable(defs)
    with dg.instance_for_test({"telemetry": {"enabled": False}}) as instance:
        trained = made(run(defs, "fit_and_train", instance=instance))
        predicted = made(
            run(defs, "score_and_predict", instance=instance, partition_key="2026-03-01")
        )
    assert trained["default_model"].metadata["held_out_auc"].value > 0.75
    assert Path(trained["report"].metadata["file"].value).is_file()
    assert predicted["predictions"].metadata["mean_risk"].value == pytest.approx(0.2, abs=0.02)


def test_loading_the_example_reads_no_data_and_no_heavy_library(tmp_path):
    program = f"""
import runpy, sys
runpy.run_path({str(EXAMPLE)!r})["defs"].get_repository_def()
assert not {{"great_expectations", "sklearn", "pyspark"}} & set(sys.modules)
"""
    subprocess.run(
        [sys.executable, "-c", program],
        env=os.environ | {"ENTROPY_EXAMPLE_ROOT": str(tmp_path / "out")},
        check=True,
    )
    assert not (tmp_path / "out").exists()
