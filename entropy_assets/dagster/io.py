"""Hands maps and tables to downstream assets. The assets themselves write them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import dagster as dg
import pandas as pd

from entropy_assets import core
from entropy_assets.dagster.pipeline import Pipeline, readable_failures
from entropy_assets.dagster.steps import Notes
from entropy_assets.errors import DataError
from entropy_assets.model import STAMP
from entropy_assets.scorecard import Scorecard


@dataclass
class Published(dg.IOManager):
    """Gives the current version's, unless an input's metadata names a `version`.

    A table loads as pandas or, if so annotated, as a `Path`.
    """

    pipeline: Pipeline
    notes: Notes
    resolved: dict[tuple[str, str], str] = field(default_factory=dict)

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        """Nothing is left to do: a file is published by the step that checked it."""

    @readable_failures()
    def load_input(self, context: dg.InputContext) -> Any:
        store, asset = self.pipeline.store, context.asset_key.path[-1]
        wanted = context.dagster_type.typing_type
        if asset in ("scored", "predictions") and context.has_asset_partitions:
            return self._scored(context, as_path=wanted is Path)
        version = self._version(context)
        if asset == "predictions":
            path = core.predictions_of(store.root, version)
            return path if wanted is Path else core.read_published(path)
        if asset == "encoded" or (asset == "candidate" and wanted in (pd.DataFrame, Path)):
            return (
                store.table(version)
                if wanted is Path
                else core.read_published(store.table(version))
            )
        if asset == "model" or (asset == "candidate" and wanted is Scorecard):
            return store.model(version)
        if asset == "ranking":
            return core.ranking_of(store.root, store.get(version))
        if asset == "stability":
            return core.stability_of(store.root, version)
        if asset == "report":
            return str(core.report_of(store.root, store.get(version)))
        return store.get(version)

    def _version(self, context: dg.InputContext) -> str:
        """Read once for each step, so that a promotion never falls between two of its inputs."""
        name = "current"
        if context.asset_key == self.pipeline.key("candidate"):
            name = self.notes.own(context.asset_key) or "latest"
        name = str((context.definition_metadata or {}).get("version", name))
        if self.notes.run is None:  # as in a notebook
            return self.pipeline.store.resolve(name)
        if (asked := (context.op_def.name, name)) not in self.resolved:
            self.resolved[asked] = self.pipeline.store.resolve(name)
        return self.resolved[asked]

    def _scored(self, context: dg.InputContext, *, as_path: bool) -> pd.DataFrame | Path:
        root = self.pipeline.store.root
        path_of: Any = root.scored if context.asset_key.path[-1] == "scored" else root.predictions
        paths = {key: path_of(key) for key in context.asset_partition_keys}
        if absent := [path for path in paths.values() if not path.exists()]:
            raise DataError(
                f"There is no {absent[0]}. Materialize {context.asset_key.to_user_string()} first."
            )
        if as_path:
            return _one_path(list(paths.values()))
        frames = {partition: core.read_published(path) for partition, path in paths.items()}
        if len(frames) == 1:
            return next(iter(frames.values()))
        together = pd.concat(frames, names=["partition", None])
        versions = {partition: frame.attrs[STAMP]["version"] for partition, frame in frames.items()}
        together.attrs = {STAMP: {"versions": versions}}
        return together


def _one_path(paths: list[Path]) -> Path:
    """The file, or the folder if it holds just these."""
    if len(paths) == 1:
        return paths[0]
    if set(paths) != set(paths[0].parent.glob("[!.]*.parquet")):
        raise DataError(
            f"{paths[0].parent} also holds partitions that this input did not ask for. "
            "Load it as pandas."
        )
    return paths[0].parent
