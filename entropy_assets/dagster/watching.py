"""The asset that watches the current version over the source's periods."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from entropy_assets import core
from entropy_assets.checks import SCORE_CHECKS, STABILITY_CHECKS, stability_unmeasured
from entropy_assets.dagster import metadata
from entropy_assets.dagster.automation import on_new_data
from entropy_assets.dagster.checks import check_results, check_specs
from entropy_assets.dagster.pipeline import Pipeline, readable_failures
from entropy_assets.dagster.steps import Handed
from entropy_assets.errors import DataError
from entropy_assets.model import DriftLimits


def stability_asset(pipeline: Pipeline, limits: DriftLimits) -> dg.AssetsDefinition:
    spec = pipeline.asset_spec(
        "stability",
        deps=["source", "map"],
        description="How the current version's groups hold up in each period of the source.",
        kinds={"duckdb", "greatexpectations"},
        automation_condition=on_new_data(),
    )

    watched_for = STABILITY_CHECKS | (SCORE_CHECKS if pipeline.spec.model else {})

    @dg.multi_asset(
        name=f"{pipeline.name}__stability",
        specs=[spec],
        ins=pipeline.inputs("source"),
        check_specs=check_specs(spec, watched_for, blocking=()),
        can_subset=True,
        **pipeline.op_arguments(),
    )
    def stability(context: dg.AssetExecutionContext, source: Handed) -> Iterator[Any]:
        with readable_failures():
            if not (source.snapshot.spec.time and pipeline.store.current_version()):
                context.log.info("There is no current version, or no time, to watch it by.")
                return
            publishes = bool(context.selected_asset_keys)
            try:
                watched = core.watch(
                    pipeline.store, source.snapshot, pipeline.engine, limits, publishes
                )
            except DataError as error:
                yield from check_results(context, spec.key, stability_unmeasured(error))
                return
            if publishes:
                yield dg.MaterializeResult(
                    asset_key=spec.key, metadata=metadata.of_watched(watched)
                )
            yield from check_results(context, spec.key, watched.checks)

    return stability
