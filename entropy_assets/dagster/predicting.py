"""The asset `predictions`: each scored partition or, with no scoring, the source."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from entropy_assets import core
from entropy_assets.checks import SCORE_CHECKS
from entropy_assets.dagster import metadata
from entropy_assets.dagster.automation import on_new_batch, on_new_data
from entropy_assets.dagster.checks import check_results, check_specs
from entropy_assets.dagster.feeds import Scoring
from entropy_assets.dagster.pipeline import Pipeline, readable_failures
from entropy_assets.dagster.scoring import partition_of
from entropy_assets.dagster.steps import Handed
from entropy_assets.dagster.upstream import table_input
from entropy_assets.model import DriftLimits

_KINDS = {"parquet", "greatexpectations"}


def partition_predictions(
    pipeline: Pipeline, scoring: Scoring, partitions: dg.TimeWindowPartitionsDefinition
) -> dg.AssetsDefinition:
    limits, upstream = scoring.drift_limits, scoring.upstream
    spec = pipeline.asset_spec(
        "predictions",
        deps=[],
        description="Each row's probability, score and reasons, by the model of the version that "
        "scored the partition.",
        kinds=_KINDS,
        partitions_def=partitions,
        automation_condition=on_new_batch([pipeline.key("scored")]),
    )

    @dg.multi_asset(
        name=f"{pipeline.name}__predictions",
        outs={
            "result": dg.AssetOut.from_spec(
                spec, io_manager_key=pipeline.resource("published"), is_required=False
            )
        },
        partitions_def=partitions,
        deps=[pipeline.key("scored"), pipeline.key("model")],
        ins={"batch": table_input(upstream, pipeline.engine)} if upstream else {},
        check_specs=check_specs(spec, SCORE_CHECKS, blocking={"score_stable"} & {*limits.stop_on}),
        can_subset=True,
        **pipeline.op_arguments(),
    )
    def predictions(context: dg.AssetExecutionContext, **inputs: Any) -> Iterator[Any]:
        with readable_failures():
            predicted = core.predict_partition(
                pipeline.store,
                partition_of(pipeline, scoring, context, inputs),
                limits=limits,
                reasons=scoring.reasons,
                publishes=bool(context.selected_asset_keys),
            )
            yield from _results(context, spec.key, predicted)

    return predictions


def source_predictions(pipeline: Pipeline) -> dg.AssetsDefinition:
    spec = pipeline.asset_spec(
        "predictions",
        deps=["source", "model"],
        description="Each row of the source with its probability, score and reasons, by the "
        "current model.",
        kinds=_KINDS,
        automation_condition=on_new_data(),
    )

    @dg.multi_asset(
        name=f"{pipeline.name}__predictions",
        specs=[spec],
        ins=pipeline.inputs("source"),
        check_specs=check_specs(spec, SCORE_CHECKS, blocking=()),
        can_subset=True,
        **pipeline.op_arguments(),
    )
    def predictions(context: dg.AssetExecutionContext, source: Handed) -> Iterator[Any]:
        with readable_failures():
            if not (pipeline.store.current_version() and pipeline.store.current().spec.model):
                context.log.warning("No model is current yet, so nothing is predicted.")
                return
            predicted = core.predict_source(
                pipeline.store,
                source.snapshot,
                pipeline.engine,
                limits=DriftLimits(),
                publishes=bool(context.selected_asset_keys),
            )
            yield from _results(context, spec.key, predicted)

    return predictions


def _results(
    context: dg.AssetExecutionContext, key: dg.AssetKey, predicted: core.Predicted
) -> Iterator[Any]:
    if predicted.notice:
        context.log.warning(predicted.notice)
    if predicted.digest:
        yield dg.MaterializeResult(
            asset_key=key,
            data_version=dg.DataVersion(predicted.digest),
            metadata=metadata.of_predicted(predicted),
        )
    yield from check_results(context, key, predicted.checks)
    predicted.checks.raise_if_failed()
