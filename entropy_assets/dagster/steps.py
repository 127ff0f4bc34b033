"""Hands one step's result to the next through `root`, so that runs share no disk and never mix."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import dagster as dg
from pydantic import BaseModel

from entropy_assets.checks import CheckReport
from entropy_assets.core import Engine, Fitted, Layout, Snapshot, Snapshots
from entropy_assets.dagster.pipeline import Pipeline, readable_failures
from entropy_assets.drafts import sweep, write_text
from entropy_assets.errors import DataError
from entropy_assets.files import Files, as_path, reaching, read_bytes
from entropy_assets.model import Spec
from entropy_assets.store import Root


class Handed(NamedTuple):
    """Each step hands on the snapshot with its result, so that lineage stays a line."""

    snapshot: Snapshot
    layouts: list[Layout] | None = None  # only within a process; another lays them out again
    fitted: Fitted | None = None


@dataclass(frozen=True)
class Notes:
    """What a run's steps leave for each other: a file for each asset and run."""

    staging: Path
    run: dg.DagsterRun | None

    def leave(self, asset: dg.AssetKey, text: str) -> None:
        if self.run:
            write_text(self._path(asset, self.run.run_id), text)

    def own(self, asset: dg.AssetKey) -> str | None:
        """This run's, or that of a run which it repeats."""
        runs = [self.run.run_id, self.run.parent_run_id, self.run.root_run_id] if self.run else []
        with reaching(self.staging, "read"):
            paths = (self._path(asset, run) for run in runs if run)
            return next((read_bytes(path).decode() for path in paths if path.exists()), None)

    def newest(self, asset: dg.AssetKey) -> str | None:
        with reaching(self.staging, "read"):
            found = list(self.staging.glob(self._path(asset, "*").name))
            path = max(found, key=lambda each: each.stat().st_mtime, default=None)
            return read_bytes(path).decode() if path else None

    def _path(self, asset: dg.AssetKey, run: str) -> Path:
        return self.staging / f"{'-'.join(asset.path)}-{run}.txt"


class Workbench(Snapshots):
    """A resource, and so one for each process of a run."""

    def __init__(self, root: Root, engine: Engine, run: dg.DagsterRun | None = None) -> None:
        super().__init__(root, engine)
        self.notes = Notes(root.staging, run)
        self.released: dict[str, CheckReport] = {}  # the checks of what this process wrote


def workbench(pipeline: Pipeline, context: dg.AssetExecutionContext) -> Workbench:
    return getattr(context.resources, pipeline.resource("workbench"))


class _Stored(BaseModel):
    """JSON, since a pickle could run code, and would hold a path's credentials."""

    locations: list[str]
    origin: str
    stamp: str
    spec: Spec
    fitted: Fitted | None


@dataclass
class Steps(dg.IOManager):
    """A step gets what its own run made, or the run that it repeats; else the newest there is."""

    pipeline: Pipeline
    source: Any
    notes: Notes
    made: dict[dg.AssetKey, Handed] = field(default_factory=dict)

    @readable_failures()
    def handle_output(self, context: dg.OutputContext, obj: Handed) -> None:
        snapshot = obj.snapshot
        parts = snapshot.location if isinstance(snapshot.location, Files) else [snapshot.location]
        stored = _Stored(
            locations=list(map(str, parts)),
            origin=snapshot.origin,
            stamp=snapshot.stamp,
            spec=snapshot.spec,
            fitted=obj.fitted,
        )
        # Pydantic's own JSON would turn NaN into null.
        self.notes.leave(context.asset_key, json.dumps(stored.model_dump()))
        self.made[context.asset_key] = obj
        if context.asset_key == self.pipeline.key("source"):
            sweep(self.notes.staging, only_drafts=False)

    @readable_failures()
    def load_input(self, context: dg.InputContext) -> Handed:
        asset = context.asset_key
        if asset in self.made:
            return self.made[asset]
        if not (text := self.notes.own(asset) or self.notes.newest(asset)):
            raise DataError(
                f"{self.notes.staging} holds no result of {asset.to_user_string()}. "
                "Run again from the source."
            )
        stored = _Stored.model_validate(json.loads(text))
        parts = [self._located(text) for text in stored.locations]
        location = Files(parts) if parts[1:] else parts[0]
        return Handed(
            Snapshot(location, stored.origin, stored.stamp, stored.spec), None, stored.fitted
        )

    def _located(self, text: str) -> Any:
        """The paths that the user gave may carry credentials, which their text does not."""
        staged = self.notes.staging / text.rpartition("/")[2]
        for own in (self.source, staged):
            if str(own) == text:
                return own
        return as_path(text)
