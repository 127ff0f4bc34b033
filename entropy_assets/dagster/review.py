"""The jobs that list, compare and promote versions, and the sensor that follows the store."""

import time
from typing import Any

import dagster as dg

from entropy_assets.checks import CheckReport
from entropy_assets.dagster.pipeline import Pipeline, readable_failures
from entropy_assets.dagster.standing import POSITION, Standing, of_changes

_SECONDS_BETWEEN_RETRIES = 3600


class DiffConfig(dg.Config):
    """Each is a version, `current` or `latest`."""

    old: str = "current"
    new: str = "latest"


def diff_page(pipeline: Pipeline) -> dg.AssetSpec:
    """No step of a fit: the page on which the job `name_diff` leaves its answers."""
    return dg.AssetSpec(
        pipeline.key("diff"),
        deps=[pipeline.key("candidate")],
        group_name=pipeline.name,
        tags=pipeline.tags,
        description=f"The changes between the versions that {pipeline.name}_diff last compared.",
    )


def review_jobs(pipeline: Pipeline) -> list[dg.JobDefinition]:
    store = pipeline.store
    passed_on: dict[str, Any] = {"pool": pipeline.pool, "tags": pipeline.op_tags}

    @dg.op(
        name=f"{pipeline.name}__versions",
        description=f"Lists the versions, on the page of {pipeline.name}/approval.",
        **passed_on,
    )
    @readable_failures()
    def versions(context: dg.OpExecutionContext) -> None:
        shown = Standing.of(pipeline).in_full(CheckReport(()))
        context.log_event(dg.AssetObservation(pipeline.key("approval"), metadata=shown))
        context.add_output_metadata(shown)

    @dg.op(
        name=f"{pipeline.name}__diff",
        description=f"Compares two versions, on the page of {pipeline.name}/diff.",
        **passed_on,
    )
    @readable_failures()
    def diff(context: dg.OpExecutionContext, config: DiffConfig) -> None:
        shown = of_changes(store.get(config.old), store.get(config.new), in_detail=True)
        context.log_event(dg.AssetMaterialization(pipeline.key("diff"), metadata=shown))
        context.add_output_metadata(shown)

    return [
        dg.GraphDefinition(f"{pipeline.name}_{name}", node_defs=[op]).to_job(
            description=op.description,
            resource_defs={"io_manager": dg.InMemoryIOManager()},
            **pipeline.job_arguments(),
        )
        for name, op in {"versions": versions, "diff": diff}.items()
    ]


def promote_job(pipeline: Pipeline, approval: dg.AssetsDefinition) -> Any:
    return dg.define_asset_job(
        f"{pipeline.name}_promote",
        selection=[approval],
        description="Makes a version the current one: in the launchpad, set version to it or to "
        "latest. An older one rolls back.",
        config=_unchanged(pipeline),
        **pipeline.job_arguments(),
    )


def store_sensor(pipeline: Pipeline, job: Any) -> dg.SensorDefinition:
    @dg.sensor(
        name=f"{pipeline.name}_promotions",
        job=job,
        description="Brings the assets up to date after a promotion made outside Dagster.",
        # It never promotes, and without it the UI would call a version live that is not.
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def follow(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        position, version = pipeline.store.pointer.read()
        if version is None:
            return dg.SkipReason("No version is current yet.")
        last = context.instance.get_latest_materialization_event(pipeline.key("map"))
        made = last.asset_materialization if last else None
        shown = {name: own.value for name, own in made.metadata.items()} if made else {}
        if (shown.get(POSITION), shown.get("version")) == (position, version):
            return dg.SkipReason(f"The assets show the current version, {version}.")
        attempt = (last.timestamp if last else 0, int(time.time() // _SECONDS_BETWEEN_RETRIES))
        return dg.RunRequest(
            run_key=f"{version} {position} {attempt}", run_config=_unchanged(pipeline)
        )

    return follow


def _unchanged(pipeline: Pipeline) -> dict[str, Any]:
    return {"ops": {f"{pipeline.name}__promote": {"config": {"version": "current", "note": ""}}}}
