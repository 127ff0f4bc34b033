"""Wires one pipeline's assets, resources, jobs and schedules together."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import dagster as dg

from entropy_assets.dagster.fitting import fitting_assets
from entropy_assets.dagster.io import Published
from entropy_assets.dagster.pipeline import Pipeline
from entropy_assets.dagster.snapshots import Workbench
from entropy_assets.errors import OptionError
from entropy_assets.files import Location
from entropy_assets.model.spec import Spec

Asset = dg.AssetKey | dg.AssetsDefinition | dg.AssetSpec | Sequence[str]


def build_entropy_definitions(
    name: str,
    *,
    source: Location | Asset,
    spec: Spec | Mapping[str, Any] | Location,
    root: Location,
    deps: Sequence[Asset] = (),
    schedule: str | None = "0 2 1 * *",
) -> dg.Definitions:
    """The assets `name/source`, `profile`, `groups`, `map` and `encoded`, with their checks.

    Args:
        name: Prefixes every asset, job and schedule.
        source: A path or glob, or an upstream asset that gives a DataFrame or a path.
        spec: The options: a `Spec`, a dict, or the path of a YAML file.
        root: The folder for `maps/`, a `MapStore`, and `encoded.parquet`.
        deps: Assets that must come first, such as one that writes the source file.
        schedule: When the job `name_fit` runs, as cron in UTC; by default monthly. It starts switched off.
    """
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise OptionError(
            f"The name {name!r} cannot prefix Dagster names. Use letters, digits and underscores."
        )
    pipeline = Pipeline(name, _as_spec(spec), Path(root).expanduser().absolute())
    upstream = source if isinstance(source, str | os.PathLike) else _key_of(source)
    assets = fitting_assets(pipeline, upstream, [_key_of(dep) for dep in deps])
    job = dg.define_asset_job(
        f"{name}_fit",
        selection=assets,
        description="Fits, checks and publishes the entropy map and the encoded training table.",
        # The steps form a line, and in one process they read the source once.
        executor_def=dg.in_process_executor,
    )
    return dg.Definitions(
        assets=assets,
        jobs=[job],
        schedules=[dg.ScheduleDefinition(name=f"{name}_refit", job=job, cron_schedule=schedule)]
        if schedule
        else [],
        resources={
            pipeline.resource("steps"): dg.FilesystemIOManager(),
            pipeline.resource("published"): Published(pipeline),
            pipeline.resource("workbench"): dg.ResourceDefinition(
                lambda _: Workbench(pipeline.root / "staging")
            ),
        },
    )


def _as_spec(spec: Spec | Mapping[str, Any] | Location) -> Spec:
    if isinstance(spec, Spec):
        return spec
    return Spec(**spec) if isinstance(spec, Mapping) else Spec.load(spec)


def _key_of(asset: Asset) -> dg.AssetKey:
    if isinstance(asset, dg.AssetsDefinition | dg.AssetSpec):
        return asset.key
    return asset if isinstance(asset, dg.AssetKey) else dg.AssetKey(asset)
