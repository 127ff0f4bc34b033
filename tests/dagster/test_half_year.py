"""`definitions.py` lives through half a year. Dagster decides what runs; the test is its daemon."""

import runpy
from collections import defaultdict
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import dagster as dg
import pandas as pd
import pytest
import time_machine
from click.testing import CliRunner

import entropy_assets as ea
import entropy_assets.dagster
from entropy_assets import demo
from entropy_assets.cli import main
from tests.dagster.running import config, failure, run, shown

EXAMPLE = Path(__file__).parents[2] / "definitions.py"
_MOST_TICKS = 10


class Deployment:
    def __init__(self, instance, root, clock):
        self.instance, self.store, self.clock = instance, ea.MapStore(root / "maps"), clock
        self.cursor, self.run_keys = None, set()
        self.deploy()

    def deploy(self, **arguments):
        build = partial(entropy_assets.dagster.build_entropy_definitions, **arguments)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(entropy_assets.dagster, "build_entropy_definitions", build)
            self.defs = runpy.run_path(str(EXAMPLE))["defs"]

    def on(self, month, day=1):
        """Lets automation run on that day until it is idle, and returns its runs."""
        self.clock.move_to(now := datetime(2026, month, day, 0, 0, 30, tzinfo=UTC))
        runs = self.scheduled(now.replace(second=0)) if day == 1 else []
        for _ in range(_MOST_TICKS):
            if not (started := self.sensed() + self.requested()):
                self.assert_one_version()
                return runs
            runs += started
        raise AssertionError("automation does not come to rest")

    def scheduled(self, moment):
        repository = self.defs.get_repository_def()
        with dg.build_schedule_context(self.instance, moment, repository_def=repository) as context:
            return [
                self.launch(schedule.job_name, partition_key=request.partition_key)
                for schedule in repository.schedule_defs
                for request in schedule.evaluate_tick(context).run_requests
            ]

    def sensed(self):
        context = dg.build_sensor_context(self.instance, definitions=self.defs)
        tick = self.defs.resolve_sensor_def("loans_promotions").evaluate_tick(context)
        new = [request for request in tick.run_requests if request.run_key not in self.run_keys]
        self.run_keys |= {request.run_key for request in new}
        return [self.launch("loans_promote", run_config=request.run_config) for request in new]

    def requested(self):
        result = dg.evaluate_automation_conditions(self.defs, self.instance, cursor=self.cursor)
        self.cursor, by_partition = result.cursor, defaultdict(list)
        for key in self.defs.resolve_all_asset_keys():
            for partition in result.get_requested_partitions(key):
                by_partition[partition].append(key)
        in_order = sorted(by_partition, key=lambda partition: partition or "")
        return [self.materialize(by_partition[partition], partition) for partition in in_order]

    def materialize(self, keys, partition, **arguments):
        return self.launch(
            "__ASSET_JOB", asset_selection=keys, partition_key=partition, **arguments
        )

    def launch(self, job, **arguments):
        return run(self.defs, job, instance=self.instance, raise_on_error=False, **arguments)

    def last(self, *asset):
        event = self.instance.get_latest_materialization_event(dg.AssetKey(asset))
        return event.asset_materialization.metadata["map_version"].value

    def scored(self):
        """By month, the version in each scored file."""
        files = sorted(self.store.root.folder.glob("scored/2026-*.parquet"))
        return {int(path.stem[5:7]): version_in(path) for path in files}

    def assert_one_version(self):
        current = self.store.current_version()
        assert version_in(self.store.root.encoded) == current
        assert self.last("loans", "encoded") == self.last("default_model") == current
        assert self.last("loans", "model") == current
        for month, version in self.scored().items():
            predicted = self.defs.load_asset_value(
                "predictions", partition_key=f"2026-{month:02d}-01", instance=self.instance
            )
            assert set(predicted["map_version"]) == {version}
            assert version_in(self.store.root.predictions(f"2026-{month:02d}-01")) == version


def version_in(path):
    return pd.read_parquet(path).attrs["entropy_assets"]["version"]


def order(runs):
    names = ("loan_book", "candidate", "default_model", "scored", "predictions")
    events = (event for result in runs for event in result.get_asset_materialization_events())
    paths = (event.asset_key.path for event in events)
    return [path[-1] for path in paths if path[-1] in names and path != ["loans", "predictions"]]


def test_half_a_year(instance, tmp_path, monkeypatch):
    monkeypatch.setenv("ENTROPY_EXAMPLE_ROOT", str(tmp_path))
    with time_machine.travel(datetime(2026, 3, 1, tzinfo=UTC)) as clock:
        bank = Deployment(instance, tmp_path, clock)
        store = bank.store

        # Automation is switched on in March, and April follows by itself.
        for month in (3, 4):
            runs = bank.on(month)
            assert all(result.success for result in runs)
            assert order(runs) == [
                "loan_book",
                "candidate",
                "default_model",
                "scored",
                "predictions",
            ]
        march, april = store.versions()
        assert bank.scored() == {2: march, 3: april}

        # May's feed has lost its incomes. It is held, and the month is scored all the same.
        def broken(rows, seed, whole=demo.synthetic_loans):
            loans = whole(rows, seed)
            return loans.assign(income=float("nan")) if rows in (500, 20_000) else loans

        with monkeypatch.context() as patch:
            patch.setattr(demo, "synthetic_loans", broken)
            runs = bank.on(5)
        (held,) = (result for result in runs if not result.success)
        assert "'income': it has gone empty" in failure(held)
        assert order(runs) == ["loan_book", "candidate", "scored", "predictions"]
        assert (store.current_version(), bank.scored()[4]) == (april, april)

        # From June a committee approves. Nothing moves until it has, in the UI.
        bank.deploy(promotion="manual")
        assert order(bank.on(6)) == ["loan_book", "candidate", "scored", "predictions"]
        assert (store.current_version(), bank.scored()[5]) == (april, april)
        assert not bank.on(6, 9)
        bank.launch("loans_promote", **config("promote", version="latest", note="committee"))
        assert order(bank.on(6, 10))[0] == "default_model"
        june = store.current_version()

        # July's refit goes live by itself, and is rolled back by the command. A refit leaves it so.
        bank.deploy()
        bank.on(7)
        july = store.current_version()
        clock.move_to(datetime(2026, 7, 3, tzinfo=UTC))
        assert CliRunner().invoke(main, ["promote", str(store.folder), june]).exit_code == 0
        assert order(bank.on(7, 4))[0] == "default_model"
        assert bank.launch("loans_fit").success
        assert not bank.on(7, 5)
        assert (store.current_version(), bank.scored()[6]) == (june, july)

        # June is scored anew on purpose, and its predictions follow.
        bank.launch(
            "loans_score", partition_key="2026-06-01", **config("scored", version="current")
        )
        assert order(bank.on(7, 6)) == ["predictions"]
        assert [version_in(path) for path in tmp_path.glob(f"kept/scored/*/{july}-*")] == [july]

        # August refits again. Then January is filled in, and every month is run again.
        bank.on(8)
        august = store.current_version()
        before = {path: path.read_bytes() for path in tmp_path.glob("scored/*.parquet")}
        for month in range(1, 8):
            assert bank.launch("score_and_predict", partition_key=f"2026-0{month}-01").success
        assert {path: path.read_bytes() for path in before} == before
        assert list(bank.scored().values()) == [august, march, april, april, april, june, august]

        # A validator asks for March and May as they would have been scored on their last day.
        for month, version in ((3, march), (5, april)):
            result = bank.launch(
                "score_and_predict",
                partition_key=f"2026-0{month}-01",
                **config("scored", version="as_of"),
            )
            assert shown(result, "predictions")["map_version"] == version
        bank.on(8, 2)

    statuses = ["replaced", "replaced", "held", "replaced", "rolled back", "current"]
    assert store.to_frame()["status"].tolist() == statuses
