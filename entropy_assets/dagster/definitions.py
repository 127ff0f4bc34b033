"""Wires one pipeline's assets, resources, jobs and schedules together."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, cast

import dagster as dg

from entropy_assets.core import Engine
from entropy_assets.dagster.fitting import fitting_assets
from entropy_assets.dagster.io import Published
from entropy_assets.dagster.pipeline import Asset, Pipeline, Workbench, key_of
from entropy_assets.dagster.review import review_assets, version_jobs
from entropy_assets.dagster.scoring import Scoring, scored_asset
from entropy_assets.errors import OptionError
from entropy_assets.files import Location, as_path, is_location
from entropy_assets.model import Spec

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
    engine: Engine = "local",
) -> dg.Definitions:
    """The assets `name/source`, `profile`, `groups`, `map`, `encoded`, `ranking` and `report`.

    Args:
        name: Prefixes every asset, job and schedule.
        source: A path or glob, or an upstream asset that gives a DataFrame or a path.
        spec: The options: a `Spec`, a dict, or the path of a YAML file.
        root: The folder for `maps/` (a `MapStore`), `encoded.parquet`, `scored/` and `reports/`.
        deps: Assets that must come first, such as one that writes the source file.
        schedule: When the job `name_fit` runs, as cron in UTC. Schedules start switched off.
        promotion: With "manual", a map that passes its checks waits for the job `name_promote`.
        scoring: Adds the partitioned asset `name/scored`, the job `name_score` and its schedule.
        engine: With "spark", Spark touches the rows, and its workers must share `root`.
    """
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise OptionError(
            f"The name {name!r} cannot prefix Dagster names. Use letters, digits and underscores."
        )
    if promotion not in ("auto", "manual"):
        raise OptionError(f"promotion cannot be {promotion!r}. Choose auto or manual.")
    pipeline = Pipeline(
        name, _as_spec(spec), as_path(root).absolute(), promotes=promotion == "auto", engine=engine
    )
    upstream = cast(Location, source) if is_location(source) else key_of(cast(Asset, source))
    assets = [
        *fitting_assets(pipeline, upstream, [key_of(dep) for dep in deps]),
        *review_assets(pipeline),
    ]
    # In one process the steps read the source once, and Python starts once.
    fit = dg.define_asset_job(
        f"{name}_fit",
        selection=list(assets),
        description="Fits, checks and publishes the entropy map and the encoded training table.",
        executor_def=dg.in_process_executor,
    )
    jobs: list[Any] = [fit, *version_jobs(pipeline)]
    schedules: list[Any] = (
        [dg.ScheduleDefinition(name=f"{name}_refit", job=fit, cron_schedule=schedule)]
        if schedule
        else []
    )
    if scoring:
        assets.append(scored_asset(pipeline, scoring))
        score = dg.define_asset_job(
            f"{name}_score",
            selection=assets[-1:],
            description="Checks a batch for drift and encodes it.",
            executor_def=dg.in_process_executor,
        )
        jobs.append(score)
        schedules.append(dg.build_schedule_from_partitioned_job(score, name=f"{name}_scoring"))
    resources = {
        pipeline.resource("steps"): dg.FilesystemIOManager(),
        pipeline.resource("published"): Published(pipeline),
        pipeline.resource("workbench"): dg.ResourceDefinition(lambda _: Workbench(pipeline)),
    }
    return dg.Definitions(assets=assets, jobs=jobs, schedules=schedules, resources=resources)


def _as_spec(spec: Spec | Mapping[str, Any] | Location) -> Spec:
    if isinstance(spec, Spec):
        return spec
    return Spec(**spec) if isinstance(spec, Mapping) else Spec.load(spec)
