"""A time-partitioned asset that encodes new batches with a stored map, and never refits."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import dagster as dg

from entropy_assets import core
from entropy_assets.checks import DRIFT_CHECKS, TABLE_CHECKS
from entropy_assets.dagster import metadata
from entropy_assets.dagster.automation import on_new_batch
from entropy_assets.dagster.checks import check_results, check_specs
from entropy_assets.dagster.feeds import (
    Scoring,
    filled,
    is_still_to_come,
    located,
    time_to_cut_by,
)
from entropy_assets.dagster.pipeline import (
    Pipeline,
    key_of,
    readable_failures,
)
from entropy_assets.dagster.upstream import as_one_table, table_input


class ScoringConfig(dg.Config):
    """`version` is a version, `current` or `as_of`, for this run."""

    version: str | None = None


def scored_asset(
    pipeline: Pipeline, scoring: Scoring, partitions: dg.TimeWindowPartitionsDefinition
) -> dg.AssetsDefinition:
    limits = scoring.drift_limits
    upstream = scoring.upstream
    feeds = [*filter(None, [upstream]), *map(key_of, scoring.deps)]
    spec = pipeline.asset_spec(
        "scored",
        deps=[],
        description="New rows, checked for drift and encoded. A partition keeps the version that "
        "scored it, unless its config names another.",
        kinds={"parquet", "greatexpectations"},
        partitions_def=partitions,
        automation_condition=on_new_batch(feeds) if feeds else None,
    )

    @dg.multi_asset(
        name=f"{pipeline.name}__scored",
        # With `specs`, an input could have no type.
        outs={
            "result": dg.AssetOut.from_spec(
                spec, io_manager_key=pipeline.resource("published"), is_required=False
            )
        },
        partitions_def=partitions,
        deps=[pipeline.key("map"), *(key for key in feeds if key != upstream)],
        ins={"batch": table_input(upstream, pipeline.engine)} if upstream else {},
        check_specs=[
            *check_specs(spec, TABLE_CHECKS),
            # It may have no result, for which Dagster would wait. The step still stops on it.
            *check_specs(spec, DRIFT_CHECKS, blocking=set(limits.stop_on) - {"signal_kept"}),
        ],
        can_subset=True,
        **pipeline.op_arguments(),
    )
    def scored(
        context: dg.AssetExecutionContext, config: ScoringConfig, **inputs: Any
    ) -> Iterator[Any]:
        with readable_failures():
            outcome = core.score(
                pipeline.store,
                partition_of(pipeline, scoring, context, inputs),
                version=config.version or scoring.version,
                limits=limits,
                engine=pipeline.engine,
                publishes=bool(context.selected_asset_keys),
            )
            if outcome.notice:
                context.log.warning(outcome.notice)
            if outcome.digest:
                yield dg.MaterializeResult(
                    asset_key=spec.key,
                    data_version=dg.DataVersion(outcome.digest),
                    metadata=metadata.of_scored(outcome, upstream),
                )
            yield from check_results(context, spec.key, outcome.checks)
            outcome.checks.raise_if_failed()

    return scored


def partition_of(
    pipeline: Pipeline, scoring: Scoring, context: dg.AssetExecutionContext, inputs: dict[str, Any]
) -> core.Partition:
    key, window = context.partition_key, context.partition_time_window
    cut_by = time_to_cut_by(scoring, pipeline.spec.time, context)
    data = (
        as_one_table(inputs["batch"], scoring.upstream)
        if scoring.upstream
        else located(scoring.source, key, window.start)
    )
    table = scoring.table and filled(scoring.table, key, window.start)
    open_with = partial(
        core.open_batch, data=data, engine=pipeline.engine, table=table, sheet=scoring.sheet
    )
    return core.Partition(key, (window.start, window.end), open_with, cut_by)


def scoring_schedule(
    pipeline: Pipeline, scoring: Scoring, partitions: dg.TimeWindowPartitionsDefinition, job: Any
) -> dg.ScheduleDefinition:
    @dg.schedule(
        name=f"{pipeline.name}_scoring",
        job=job,
        cron_schedule=partitions.get_cron_schedule(),
        execution_timezone=partitions.timezone,
    )
    def score_last(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        keys = partitions.get_partition_keys(context.scheduled_execution_time)
        if not keys:
            return dg.SkipReason("No partition has ended yet.")
        if scoring.upstream and is_still_to_come(scoring, keys[-1], context):
            return dg.SkipReason(
                f"{scoring.upstream.to_user_string()} has no {keys[-1]} yet. "
                "With the automation sensor on, it is scored when it arrives."
            )
        return dg.RunRequest(run_key=keys[-1], partition_key=keys[-1])

    return score_last
