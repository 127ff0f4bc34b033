"""Runs the Dagster assets in this process, with no instance on disk and no log on the screen."""

from pathlib import Path
from typing import Literal

import dagster as dg

from entropy_assets import progress
from entropy_assets.cli import display
from entropy_assets.core import Engine
from entropy_assets.dagster import build_entropy_definitions
from entropy_assets.errors import EntropyAssetsError
from entropy_assets.model import Spec
from entropy_assets.store import MapStore

_NAME = "entropy"


def run_assets(
    data: str,
    spec: Spec,
    out: Path,
    promotion: Literal["auto", "manual"] = "auto",
    engine: Engine = "local",
) -> None:
    with display.watching():
        progress.report("Starting Dagster")
        result = _execute(
            build_entropy_definitions(
                _NAME, source=data, spec=spec, root=out, promotion=promotion, engine=engine
            )
        )
    made = {
        event.asset_key.path[-1]: event.materialization.metadata
        for event in result.get_asset_materialization_events()
        if event.asset_key
    }
    display.show_map(MapStore(out / "maps").get(str(made["map"]["version"].value)))
    for check in result.get_asset_check_evaluations():
        display.show_check(
            "passed" if check.passed else "FAILED",
            check.asset_key.path[-1],
            check.description or "",
        )
    rows = made["encoded"]["dagster/row_count"].value
    display.say(f"\nMaps:    {out / 'maps'}\nEncoded: {out / 'encoded.parquet'} ({rows:,} rows)")
    display.say(f"Report:  {made['report']['file'].value}")
    if promotion == "manual":
        command = f"entropy-assets promote {out / 'maps'} {made['map']['version'].value}"
        display.say(f"To make it current: {command}")


def _execute(definitions: dg.Definitions) -> dg.ExecuteInProcessResult:
    quiet = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    job = definitions.resolve_job_def(f"{_NAME}_fit")
    try:
        return job.execute_in_process(
            run_config=quiet, resources={f"{_NAME}_steps": dg.InMemoryIOManager()}
        )
    except dg.Failure as failure:
        if isinstance(failure.__cause__, EntropyAssetsError):
            raise failure.__cause__ from None
        raise
