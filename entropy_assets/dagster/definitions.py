"""Wires one pipeline's assets, resources, jobs and schedules together."""

import re
import zoneinfo
from collections.abc import Mapping, Sequence
from typing import Any, Literal, cast

import dagster as dg

from entropy_assets.core import Engine
from entropy_assets.dagster.approval import approval_assets
from entropy_assets.dagster.feeds import Scoring
from entropy_assets.dagster.fitting import fitting_assets
from entropy_assets.dagster.io import Published
from entropy_assets.dagster.pipeline import Asset, Pipeline, key_of
from entropy_assets.dagster.predicting import partition_predictions, source_predictions
from entropy_assets.dagster.review import diff_page, promote_job, review_jobs, store_sensor
from entropy_assets.dagster.scoring import scored_asset, scoring_schedule
from entropy_assets.dagster.steps import Notes, Steps, Workbench
from entropy_assets.dagster.upstream import may_have_periods
from entropy_assets.dagster.watching import stability_asset
from entropy_assets.errors import OptionError, suggestion
from entropy_assets.files import Location, as_path, is_location
from entropy_assets.model import DriftLimits, Spec
from entropy_assets.store import MapStore

MONTHLY = "0 2 1 * *"


def build_entropy_definitions(
    name: str,
    *,
    source: Location | Asset,
    spec: Spec | Mapping[str, Any] | Location,
    root: Location,
    deps: Sequence[Asset] = (),
    schedule: str | None = MONTHLY,
    promotion: Literal["auto", "manual"] = "auto",
    scoring: Scoring | None = None,
    model: bool | Mapping[str, float] = False,
    engine: Engine = "local",
    timezone: str | None = None,
    pool: str | None = None,
    tags: Mapping[str, str] | None = None,
    run_tags: Mapping[str, Any] | None = None,
    op_tags: Mapping[str, Any] | None = None,
) -> dg.Definitions:
    """The assets of a fit, of its approval and of the current version, with their jobs.

    `name/source`, `profile`, `groups` and `candidate` fit a version, and `approval` promotes it.
    `map`, `encoded`, `ranking` and `report` always stand for the current one. If the spec has a
    `time`, `stability` watches it over the source's periods.

    Args:
        name: Prefixes every asset, job and schedule.
        source: A path or glob, or an upstream asset that gives a DataFrame or a path.
        spec: The options: a `Spec`, a dict, or the path of a YAML file.
        root: The folder for `maps/` (a `MapStore`) and all that is published or shared.
        deps: Assets that must come first, such as one that writes the source file.
        schedule: When the job `name_fit` runs, as cron. Schedules start switched off.
        promotion: "auto" promotes a version that passes the gate; "manual" waits for a person.
        scoring: Adds the partitioned asset `name/scored`, the job `name_score` and its schedule.
        model: True, or a dict of `points`, `odds` and `pdo`, gives each version a scorecard. It
            adds `name/model`, and `name/predictions` of each scored partition or else the source.
        engine: With "spark", Spark touches the rows, and its workers must share `root`.
        timezone: Of the schedule and of the partitions that `scoring` makes; by default UTC.
        pool: The concurrency pool of every step.
        tags: For every asset and job, and so for the jobs' runs.
        run_tags: For the jobs' runs alone. Their values may be any that Dagster takes.
        op_tags: For every step.
    """
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise OptionError(
            f"The name {name!r} cannot prefix Dagster names. Use letters, digits and underscores."
        )
    if promotion not in ("auto", "manual"):
        raise OptionError(f"promotion cannot be {promotion!r}. Choose auto or manual.")
    if timezone and timezone not in (zones := zoneinfo.available_timezones()):
        raise OptionError(f"Unknown timezone {timezone!r}. {suggestion(timezone, sorted(zones))}")
    pipeline = Pipeline(
        name=name,
        spec=_as_spec(spec) if model is False else _as_spec(spec).updated(model=model),
        store=MapStore(as_path(root).absolute() / "maps"),
        promotes=promotion == "auto",
        engine=engine,
        pool=pool,
        tags=tags or {},
        run_tags=run_tags or {},
        op_tags=op_tags or {},
    )
    origin = cast(Location, source) if is_location(source) else key_of(cast(Asset, source))
    approval = approval_assets(pipeline)
    by_window = bool(pipeline.spec.window) and may_have_periods(source)
    assets = [
        *fitting_assets(pipeline, origin, list(map(key_of, deps)), by_window=by_window),
        approval,
    ]
    if pipeline.spec.time:
        assets.append(stability_asset(pipeline, scoring.drift_limits if scoring else DriftLimits()))
    if pipeline.spec.model and scoring is None:
        assets.append(source_predictions(pipeline))
    fit = dg.define_asset_job(
        f"{name}_fit",
        selection=assets,
        description="Fits, checks and keeps a version, and puts it up for promotion.",
        **pipeline.job_arguments(),
    )
    promote = promote_job(pipeline, approval)
    refit: dict[str, Any] = {"name": f"{name}_refit", "job": fit, "execution_timezone": timezone}
    definitions = dg.Definitions(
        assets=[*assets, diff_page(pipeline)],
        jobs=[fit, promote, *review_jobs(pipeline)],
        schedules=[dg.ScheduleDefinition(cron_schedule=schedule, **refit)] if schedule else [],
        sensors=[store_sensor(pipeline, promote)],
        resources=_resources(pipeline, origin),
    )
    if scoring is None:
        return definitions
    return dg.Definitions.merge(definitions, _scoring(pipeline, scoring, timezone))


def _scoring(pipeline: Pipeline, scoring: Scoring, timezone: str | None) -> dg.Definitions:
    partitions = scoring.partitions_def(timezone)
    assets = [scored_asset(pipeline, scoring, partitions)]
    if pipeline.spec.model:
        assets.append(partition_predictions(pipeline, scoring, partitions))
    job = dg.define_asset_job(
        f"{pipeline.name}_score",
        selection=assets,
        description="Checks a batch for drift and encodes it.",
        **pipeline.job_arguments(),
    )
    schedule = scoring_schedule(pipeline, scoring, partitions, job)
    return dg.Definitions(assets=assets, jobs=[job], schedules=[schedule])


def _resources(pipeline: Pipeline, source: Location | dg.AssetKey) -> dict[str, Any]:
    root = pipeline.store.root

    @dg.io_manager
    def steps(context: dg.InitResourceContext) -> Steps:
        return Steps(pipeline, source, Notes(root.staging, context.run))

    @dg.io_manager
    def published(context: dg.InitResourceContext) -> Published:
        return Published(pipeline, Notes(root.staging, context.run))

    @dg.resource
    def workbench(context: dg.InitResourceContext) -> Workbench:
        return Workbench(root, pipeline.engine, context.run)

    roles = {"steps": steps, "published": published, "workbench": workbench}
    return {pipeline.resource(role): resource for role, resource in roles.items()}


def _as_spec(spec: Spec | Mapping[str, Any] | Location) -> Spec:
    if isinstance(spec, Spec):
        return spec
    return Spec(**spec) if isinstance(spec, Mapping) else Spec.load(spec)
