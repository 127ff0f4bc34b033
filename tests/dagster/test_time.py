"""A pipeline on snapshots: its window, its stability, and one table for every month's scoring."""

import dagster as dg
import pandas as pd
import pytest

import entropy_assets as ea
from entropy_assets.dagster import Scoring, build_entropy_definitions
from tests.dagster.running import config, failed_checks, failure, made, run, shown, with_assets
from tests.examples import panel

SPEC = {"target": "y", "entity": "customer_id", "time": "month"}
WINDOW = SPEC | {"label_delay": "2 months", "holdout": "1 month", "window": "3 months"}
MONTHS = dg.MonthlyPartitionsDefinition("2025-01-01", end_date="2026-01-01")


@pytest.fixture
def define(tmp_path):
    panel(600).to_parquet(tmp_path / "rows.parquet")

    def define(source=tmp_path / "rows.parquet", spec=WINDOW, **arguments):
        return build_entropy_definitions(
            "loans", source=source, spec=spec, root=tmp_path / "out", **arguments
        )

    return define


@pytest.mark.parametrize("by_key", [False, True])
@pytest.mark.parametrize("shift", [0, 1])
def test_a_refit_follows_its_window_and_loads_no_other_partition(
    define, store, instance, by_key, shift
):
    """With a `shift`, each snapshot is dated the day after its partition."""
    table, loaded = panel(600), []

    class Months(dg.IOManager):
        def handle_output(self, context, obj):
            pass

        def load_input(self, context):
            loaded.append(month := context.asset_partitions_time_window.start.month)
            rows = table[table["month"].dt.month == month]
            return rows.assign(month=rows["month"] + pd.Timedelta(days=shift))

    @dg.asset(partitions_def=MONTHS, io_manager_key="months")
    def snapshots():
        return None

    own = dg.Definitions(assets=[snapshots], resources={"months": Months()})
    defs = dg.Definitions.merge(own, define(snapshots.key if by_key else snapshots))

    def refit(arrived, **options):
        loaded.clear()
        for key in MONTHS.get_partition_keys()[:arrived]:
            instance.report_runless_asset_event(
                dg.AssetMaterialization(snapshots.key, partition=key)
            )
        run(defs, "loans_fit", instance=instance, **config("source", **options))
        return sorted(loaded), store.get("latest").rows // 600

    assert refit(9) == ([4, 5, 6, 7, 8, 9], 3)
    assert refit(10) == ([5, 6, 7, 8, 9, 10], 3)
    assert refit(10, window="5 months") == ([3, 4, 5, 6, 7, 8, 9, 10], 5)
    assert refit(10, as_of="2025-09-01" if shift else "2025-08")[0][:6] == [3, 4, 5, 6, 7, 8]


@pytest.mark.parametrize("partitions", [None, MONTHS])
def test_a_window_works_through_the_default_io_manager(define, store, instance, partitions):
    table = panel(600)

    @dg.asset(partitions_def=partitions)
    def snapshots(context):
        if not partitions:
            return table
        return table[table["month"].dt.month == context.partition_time_window.start.month]

    defs = dg.Definitions.merge(define(snapshots.key), dg.Definitions(assets=[snapshots]))
    for key in MONTHS.get_partition_keys()[6:] if partitions else [None]:
        dg.materialize([snapshots], instance=instance, partition_key=key)
    assert run(defs, "loans_fit", instance=instance).success
    assert store.current() == ea.fit(table, **WINDOW)


def test_a_partition_that_the_window_lacks_is_named(define, instance):
    @dg.asset(partitions_def=MONTHS)
    def snapshots(context):
        month = context.partition_time_window.start.month
        return panel(100)[lambda own: own["month"].dt.month == month]

    defs = dg.Definitions.merge(define(snapshots.key), dg.Definitions(assets=[snapshots]))
    dg.materialize([snapshots], instance=instance, partition_key="2025-12-01")
    result = run(defs, "loans_fit", instance=instance, raise_on_error=False)
    assert "needs the partition 2025-07-01 of snapshots" in failure(result)


@pytest.mark.parametrize("fault", [{"w": -1.0}, {"month": "9999-12-31"}], ids=str)
def test_a_fault_outside_the_window_holds_no_version_up(define, store, tmp_path, fault):
    table = panel(600).assign(w=1.0).astype({"month": str})
    pd.concat([table, table[:1].assign(**fault)]).to_csv(path := tmp_path / "rows.csv", index=False)
    result = run(define(path, WINDOW | {"weight": "w", "as_of": "2025-12"}), "loans_fit")
    assert result.success
    assert store.current().dates.first == "2025-07-31"
    assert "stability" not in made(result)
    assert repr(*fault) in failed_checks(result)["stability", "stable_over_time"]
    assert "cannot be measured" in store.root.report(store.current_version()).read_text()


def test_stability_is_an_asset_with_a_check_on_the_latest_mature_labels(define, store, tmp_path):
    @dg.asset(ins={"table": dg.AssetIn(["loans", "stability"])})
    def review(table):
        return table

    defs = with_assets(define(), review)
    steady = run(defs, "loans_fit")
    assert not failed_checks(steady)
    assert shown(steady, "stability")["latest_period"] == "2025-12"
    assert "Stability" in store.root.report(store.current_version()).read_text()
    expected = ea.stability(store.current(), panel(600), as_of="2025-12")
    pd.testing.assert_frame_equal(run(defs, "own").output_for_node("review"), expected)

    table = panel(600)
    table.loc[table["month"] >= "2025-11", "y"] = 0  # not yet known
    table.to_parquet(tmp_path / "rows.parquet")
    assert not failed_checks(run(defs, "loans_fit"))
    table.loc[table["month"] >= "2025-10", "driver"] *= -1
    table.loc[table["month"] >= "2025-12", "driver"] += 2
    table.to_parquet(tmp_path / "rows.parquet")
    result = run(defs, "loans_fit")
    warning = failed_checks(result)["stability", "stable_over_time"]
    assert result.success
    assert all(own in warning for own in ("in 2025-12, its PSI", "in 2025-10, it keeps", "order"))


def test_stability_waits_for_a_first_promotion(define):
    result = run(define(promotion="manual"), "loans_fit")
    assert result.success
    assert "stability" not in made(result)


@pytest.mark.parametrize("timezone", [None, "America/New_York", "Asia/Tokyo"])
@pytest.mark.parametrize("written", ["ends.parquet", "starts.csv", "zoned.parquet"])
def test_one_table_feeds_every_partition_its_own_rows(define, store, tmp_path, timezone, written):
    table, path = panel(600), tmp_path / written
    starts = table["month"].dt.to_period("M").dt.to_timestamp()
    if written == "starts.csv":
        table.assign(month=starts).to_csv(path, index=False)
    else:
        zoned = starts.dt.tz_localize(timezone or "UTC").dt.tz_convert("UTC")
        table.assign(month=zoned if written == "zoned.parquet" else table["month"]).to_parquet(path)
    defs = define(scoring=Scoring(source=path, start="2025-01-01"), timezone=timezone)
    run(defs, "loans_fit")
    run(defs, "loans_score", partition_key="2025-11-01")
    scored, emap = pd.read_parquet(store.root.scored("2025-11-01")), store.current()
    expected = ea.encode(emap, table[table["month"] == "2025-11-30"]).reset_index(drop=True)
    pd.testing.assert_frame_equal(scored.drop(columns="month"), expected.drop(columns="month"))


@pytest.mark.parametrize("zone", ["Europe/Madrid", "America/New_York"])
def test_a_column_with_a_zone_keeps_its_own_months(define, store, tmp_path, zone):
    table = panel(100)
    table["month"] = table["month"].dt.to_period("M").dt.to_timestamp().dt.tz_localize(zone)
    table.to_parquet(path := tmp_path / "rows.parquet")
    defs = define(scoring=Scoring(source=path, start="2025-01-01"))
    run(defs, "loans_fit")
    run(defs, "loans_score", partition_key="2025-12-01")
    scored = pd.read_parquet(store.root.scored("2025-12-01"))
    assert scored["month"].tolist() == [pd.Timestamp("2025-12-01", tz=zone)] * 100


@pytest.mark.parametrize(
    ("source", "delay", "warned"),
    [
        ("rows", "2 months", ["10"]),
        ("{date:%m}", "2 months", ["10", "11"]),
        ("{date:%m}", "99 years", []),
    ],
)
def test_scoring_checks_labels_once_they_have_matured(
    define, store, tmp_path, source, delay, warned
):
    table = panel(600)
    fitted = table.assign(month=table["month"] - pd.DateOffset(years=100))
    store.promote(store.put(ea.fit(fitted, **SPEC, label_delay=delay, as_of="2025-06")))
    table["y"] = 1 - table["y"]
    table.to_parquet(tmp_path / "rows.parquet")
    defs = define(scoring=Scoring(source=tmp_path / f"{source}.parquet", start="2025-01-01"))
    found = []
    for month in ("10", "11"):
        table[table["month"].dt.month == int(month)].to_parquet(tmp_path / f"{month}.parquet")
        result = run(defs, "loans_score", partition_key=f"2025-{month}-01")
        found += [month] * (("scored", "signal_kept") in failed_checks(result))
    assert found == warned


def test_scoring_says_when_the_map_was_trained_on_the_period_or_it_has_no_rows(define, tmp_path):
    defs = define(scoring=Scoring(source=tmp_path / "rows.parquet", start="2025-01-01"))
    run(defs, "loans_fit")
    notices = {
        month: shown(run(defs, "loans_score", partition_key=f"2025-{month}-01"), "scored").get(
            "in_training_window"
        )
        for month in ("06", "07", "09", "10")
    }
    assert [month for month in notices if notices[month]] == ["07", "09"]
    assert "rows from 2025-07-31 to 2025-09-30" in notices["07"]
    late = run(defs, "loans_score", partition_key="2026-01-01", raise_on_error=False)
    assert "has no row from 2026-01-01 through 2026-01-31" in failure(late)


def test_a_windowed_table_is_rebuilt_from_a_later_extract(define, store):
    run(define(), "loans_fit")
    version = store.current_version()
    kept = pd.read_parquet(store.table(version))
    store.table(version).unlink()
    later = panel(600, 13)[lambda own: own["month"] > "2025-12-31"]
    rebuilt = pd.read_parquet(ea.rebuild(store, version, pd.concat([panel(600), later])))
    pd.testing.assert_frame_equal(rebuilt[: len(kept)], kept)
