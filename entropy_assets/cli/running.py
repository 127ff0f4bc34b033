"""Runs the Dagster assets in this process, with no instance on disk and no log on the screen."""

from pathlib import Path
from typing import Any, Literal, cast

import dagster as dg

from entropy_assets import progress
from entropy_assets.cli import display
from entropy_assets.core import Engine
from entropy_assets.dagster import build_entropy_definitions
from entropy_assets.dagster.steps import Workbench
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
    """The approval needs no step here: there is no UI to tell, and nothing downstream."""
    store = MapStore(out / "maps")
    with display.watching():
        progress.report("Starting Dagster")
        bench = Workbench(store.root, engine)
        _fit(
            build_entropy_definitions(_NAME, source=data, spec=spec, root=out, engine=engine), bench
        )
        ((version, checks),) = bench.released.items()
        proposal = store.propose(version) if promotion == "auto" else store.advise(version)
    display.show_map(emap := store.get(version))
    if emap.spec.model:
        display.show(store.model(version).summary())
    for own in (checks + proposal.gate).results:
        if not own.why_unchecked:
            display.show_check(
                own.verdict, own.subject if own in checks.results else own.name, own.message
            )
    is_live = proposal.outcome in ("promoted", "unchanged")
    table = store.root.encoded if is_live else store.root.table(emap.version)
    display.say(f"\nMaps:    {store.folder}")
    display.say(f"Encoded: {table} ({emap.training_table_rows:,} rows)")
    display.say(f"Report:  {store.root.report(emap.version)}")
    if emap.spec.model:
        display.say(f"Model:   {store.root.model(version)}")
    proposal.raise_if_held(store.folder)
    if not is_live:
        command = f"entropy-assets promote {store.folder} {emap.version}"
        display.say(f"This version is {proposal.outcome}. To make it current: {command}")


def _fit(definitions: dg.Definitions, bench: Workbench) -> None:
    own = {f"{_NAME}_steps": dg.InMemoryIOManager(), f"{_NAME}_workbench": bench}
    try:
        dg.materialize(
            cast(Any, definitions.assets),
            selection=dg.AssetSelection.assets([_NAME, "candidate"]).upstream(),
            resources={**(definitions.resources or {}), **own},
            run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
        )
    except dg.DagsterExecutionInterruptedError:
        raise KeyboardInterrupt from None
    except dg.Failure as failure:
        if isinstance(failure.__cause__, EntropyAssetsError):
            raise failure.__cause__ from None
        raise
