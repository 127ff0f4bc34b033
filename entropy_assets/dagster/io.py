"""Hands the map and the encoded tables to downstream assets. The assets themselves write them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dagster as dg
import pandas as pd

from entropy_assets.core import stamp_of
from entropy_assets.dagster.pipeline import Pipeline, readable_failures
from entropy_assets.errors import DataError
from entropy_assets.model import STAMP, EntropyMap


@dataclass
class Published(dg.IOManager):
    """`map` loads as an `EntropyMap`, and a table as pandas or, if so annotated, as a `Path`."""

    pipeline: Pipeline

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        """Nothing is left to do: a file is published by the step that checked it."""

    @readable_failures()
    def load_input(self, context: dg.InputContext) -> EntropyMap | pd.DataFrame | Path:
        pipeline, asset = self.pipeline, context.asset_key
        if asset == pipeline.key("map"):
            return pipeline.store.get(
                self._fitted_in_run(context) or self._version_of_training_table()
            )
        paths = {"": pipeline.encoded_path}
        if asset != pipeline.key("encoded"):
            paths = {key: pipeline.scored_path(key) for key in context.asset_partition_keys}
        if absent := [path for path in paths.values() if not path.exists()]:
            raise DataError(f"There is no {absent[0]}. Materialize {asset.to_user_string()} first.")
        if context.dagster_type.typing_type is Path:
            return _one_path(list(paths.values()))
        frames = {partition: _read(path) for partition, path in paths.items()}
        if len(frames) == 1:
            return next(iter(frames.values()))
        together = pd.concat(frames, names=["partition", None])
        versions = {partition: frame.attrs[STAMP]["version"] for partition, frame in frames.items()}
        together.attrs = {STAMP: {"versions": versions}}
        return together

    def _fitted_in_run(self, context: dg.InputContext) -> str | None:
        try:
            run_id = context.step_context.run_id
        except dg.DagsterInvariantViolationError:  # loaded outside a run, as from a notebook
            return None
        events = context.instance.get_records_for_run(
            run_id, of_type=dg.DagsterEventType.ASSET_MATERIALIZATION
        )
        made = (record.asset_materialization for record in events.records)
        return next(
            (
                str(m.metadata["version"].value)
                for m in made
                if m and m.asset_key == context.asset_key
            ),
            None,
        )

    def _version_of_training_table(self) -> str:
        """A model must get the map that made its table, even while another is current."""
        path = self.pipeline.encoded_path
        return stamp_of(path)["version"] if path.exists() else "current"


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


def _read(path: Path) -> pd.DataFrame:
    frame = pd.read_parquet(str(path))
    frame.attrs = frame.attrs or {STAMP: stamp_of(path)}
    return frame
