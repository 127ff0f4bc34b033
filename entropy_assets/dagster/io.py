"""Hands the map and the encoded table to downstream assets. The assets themselves write them."""

from pathlib import Path
from typing import Any

import dagster as dg
import pandas as pd

from entropy_assets.dagster.pipeline import Pipeline, readable_failures
from entropy_assets.errors import DataError
from entropy_assets.model.entropy_map import EntropyMap


class Published(dg.IOManager):
    """`map` loads as an `EntropyMap`; a table as pandas, or as its file if the input is annotated `Path`."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        """Nothing is left to do: a file is published by the step that checked it."""

    def load_input(self, context: dg.InputContext) -> EntropyMap | pd.DataFrame | Path:
        with readable_failures():
            if context.asset_key == self._pipeline.key("map"):
                return self._map(context)
            path = self._pipeline.encoded_path
            if not path.is_file():
                raise DataError(
                    f"There is no {path}. Materialize {context.asset_key.to_user_string()} first."
                )
            return path if context.dagster_type.typing_type is Path else pd.read_parquet(path)

    def _map(self, context: dg.InputContext) -> EntropyMap:
        """The map that this run fitted, or else the current one."""
        store = self._pipeline.store
        try:
            run_id = context.step_context.run_id
        except dg.DagsterInvariantViolationError:  # loaded outside a run, as from a notebook
            return store.current()
        events = context.instance.get_records_for_run(
            run_id, of_type=dg.DagsterEventType.ASSET_MATERIALIZATION
        )
        for record in events.records:
            if (made := record.asset_materialization) and made.asset_key == context.asset_key:
                return store.get(str(made.metadata["version"].value))
        return store.current()
