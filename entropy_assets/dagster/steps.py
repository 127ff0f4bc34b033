"""Hands one step's result to the next through `root`, so that runs share no disk and never mix."""

from dataclasses import dataclass, field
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


class Workbench(Snapshots):
    """A resource, and so one for each process of a run."""

    def __init__(self, root: Root, engine: Engine) -> None:
        super().__init__(root, engine)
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
    run: dg.DagsterRun | None
    made: dict[str, Handed] = field(default_factory=dict)

    @readable_failures()
    def handle_output(self, context: dg.OutputContext, obj: Handed) -> None:
        snapshot, staging = obj.snapshot, self.pipeline.store.root.staging
        parts = snapshot.location if isinstance(snapshot.location, Files) else [snapshot.location]
        stored = _Stored(
            locations=list(map(str, parts)),
            origin=snapshot.origin,
            stamp=snapshot.stamp,
            spec=snapshot.spec,
            fitted=obj.fitted,
        )
        name = _name_of(context.asset_key)
        write_text(staging / f"{name}-{context.run_id}.json", stored.model_dump_json())
        self.made[name] = obj
        if context.asset_key == self.pipeline.key("source"):
            sweep(staging, only_drafts=False)

    @readable_failures()
    def load_input(self, context: dg.InputContext) -> Handed:
        name, staging = _name_of(context.asset_key), self.pipeline.store.root.staging
        if name in self.made:
            return self.made[name]
        runs = [self.run.run_id, self.run.parent_run_id, self.run.root_run_id] if self.run else []
        with reaching(staging, "read"):
            found = list(staging.glob(f"{name}-*.json"))
            own = [path for run in runs for path in found if path.stem == f"{name}-{run}"]
            if not found:
                raise DataError(
                    f"{staging} holds no result of {context.asset_key.to_user_string()}. "
                    "Run again from the source."
                )
            path = own[0] if own else max(found, key=lambda each: each.stat().st_mtime)
            stored = _Stored.model_validate_json(read_bytes(path))
        parts = [self._located(text) for text in stored.locations]
        location = Files(parts) if parts[1:] else parts[0]
        return Handed(
            Snapshot(location, stored.origin, stored.stamp, stored.spec), None, stored.fitted
        )

    def _located(self, text: str) -> Any:
        """The paths that the user gave may carry credentials, which their text does not."""
        staged = self.pipeline.store.root.staging / text.rpartition("/")[2]
        return next((own for own in (self.source, staged) if str(own) == text), None) or as_path(
            text
        )


def _name_of(key: dg.AssetKey) -> str:
    return "-".join(key.path)
