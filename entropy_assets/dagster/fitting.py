"""The assets of a fit: source → profile → groups → map → encoded."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import dagster as dg

from entropy_assets import core
from entropy_assets.checks import MAP_CHECKS, TABLE_CHECKS, check_map
from entropy_assets.core import Fitted, Layout, Snapshot
from entropy_assets.dagster import metadata
from entropy_assets.dagster.checks import check_results, check_specs, on_new_data
from entropy_assets.dagster.pipeline import Pipeline, Workbench, readable_failures
from entropy_assets.files import Location
from entropy_assets.model import Spec

# Steps hand on the snapshot with their result, so that lineage stays a line.
Profiled = tuple[Snapshot, list[Layout]]
Grouped = tuple[Snapshot, Fitted]


def fitting_assets(
    pipeline: Pipeline, source: Location | dg.AssetKey, deps: Sequence[dg.AssetKey]
) -> list[dg.AssetsDefinition]:
    return [
        _source(pipeline, source, deps),
        *_profile_and_groups(pipeline),
        _map(pipeline),
        _encoded(pipeline),
    ]


def workbench(pipeline: Pipeline, context: dg.AssetExecutionContext) -> Workbench:
    return getattr(context.resources, pipeline.resource("workbench"))


def step_arguments(
    pipeline: Pipeline, name: str, kinds: set[str], *, automated: bool = True
) -> dict[str, Any]:
    return {
        "key": pipeline.key(name),
        "group_name": pipeline.name,
        "kinds": kinds,
        "automation_condition": on_new_data() if automated else None,
        "io_manager_key": pipeline.resource("steps"),
        "required_resource_keys": {pipeline.resource("workbench")},
    }


def _source(
    pipeline: Pipeline, source: Location | dg.AssetKey, deps: Sequence[dg.AssetKey]
) -> dg.AssetsDefinition:
    origin = source.to_user_string() if isinstance(source, dg.AssetKey) else str(source)

    @dg.asset(
        **step_arguments(
            pipeline, "source", {"table"}, automated=isinstance(source, dg.AssetKey) or bool(deps)
        ),
        description="The raw table, pinned for the run. "
        "Its config overrides any option of the spec.",
        ins={"upstream": dg.AssetIn(source)} if isinstance(source, dg.AssetKey) else {},
        deps=deps,
        config_schema={
            name: dg.Field(dg.Any, is_required=False, description=field.description)
            for name, field in Spec.model_fields.items()
        },
    )
    @readable_failures()
    def source_asset(context: dg.AssetExecutionContext, **inputs: Any) -> dg.Output:
        bench = workbench(pipeline, context)
        spec = pipeline.spec.updated(**context.op_execution_context.op_config)
        snapshot = bench.take(inputs.get("upstream", source), origin, spec)
        training = bench.training(snapshot)
        table = training.rows.table
        roles = dict.fromkeys(training.features, "feature")
        roles |= {name: role for role, name in training.spec.roles()}
        columns = [
            dg.TableColumn(n, table.type_name(at), roles.get(n, "left out"))
            for at, n in enumerate(table.names)
        ]
        return dg.Output(
            snapshot,
            metadata={
                "source": origin,
                "classes": ", ".join(training.classes),
                "dagster/row_count": table.rows,
                "dagster/column_schema": dg.TableSchema(columns),
            },
        )

    return source_asset


def _profile_and_groups(pipeline: Pipeline) -> list[dg.AssetsDefinition]:
    @dg.asset(
        **step_arguments(
            pipeline, "profile", {"pyspark" if pipeline.engine == "spark" else "python"}
        ),
        description="Each column's type, kind, missing values, spread and entropy, "
        "and its candidate cuts.",
        ins=pipeline.inputs("source"),
    )
    @readable_failures()
    def profile_asset(context: dg.AssetExecutionContext, source: Snapshot) -> dg.Output:
        profile = core.profile(workbench(pipeline, context).training(source))
        return dg.Output((source, profile.layouts), metadata=metadata.of_profile(profile.frame))

    @dg.asset(
        **step_arguments(pipeline, "groups", {"duckdb", "sql"}),
        description="Levels merged, cut points chosen and missing values placed, "
        "on all rows and in each fold.",
        ins=pipeline.inputs("profile"),
    )
    @readable_failures()
    def groups_asset(context: dg.AssetExecutionContext, profile: Profiled) -> dg.Output:
        snapshot, layouts = profile
        training = workbench(pipeline, context).training(snapshot)
        fitted = core.fit(training, layouts, ranked=True)
        return dg.Output((snapshot, fitted), metadata=metadata.of_groups(fitted.emap))

    return [profile_asset, groups_asset]


def _checked(
    pipeline: Pipeline,
    name: str,
    description: str,
    kinds: set[str],
    checks: dict[str, str],
    *deps: str,
) -> Any:
    """An asset that publishes only what has passed. Alone, its checks audit what is published."""
    spec = dg.AssetSpec(
        pipeline.key(name),
        deps=[pipeline.key(dep) for dep in ("groups", *deps)],
        description=description,
        group_name=pipeline.name,
        kinds=kinds,
        automation_condition=on_new_data(),
        skippable=True,
    )
    return dg.multi_asset(
        name=f"{pipeline.name}__{name}",
        specs=[spec.with_io_manager_key(pipeline.resource("published"))],
        ins=pipeline.inputs("groups"),
        check_specs=check_specs(spec, checks),
        required_resource_keys={pipeline.resource("workbench")},
        can_subset=True,
    )


def _map(pipeline: Pipeline) -> dg.AssetsDefinition:
    key = pipeline.key("map")
    description = (
        "The entropy map, kept as immutable JSON once it passes its checks. Loads as an EntropyMap."
    )

    @_checked(pipeline, "map", description, {"json", "greatexpectations"}, MAP_CHECKS)
    def map_asset(context: dg.AssetExecutionContext, groups: Grouped) -> Iterator[Any]:
        snapshot, fitted = groups
        with readable_failures():
            emap = (
                fitted.emap
                if context.selected_asset_keys
                else pipeline.store.get(fitted.emap.version)
            )
            report = check_map(emap)
            if context.selected_asset_keys and report.success:
                version = pipeline.store.put(emap, snapshot.origin)
                shown = metadata.of_map(emap) | {
                    "path": dg.MetadataValue.path(str(pipeline.store.path(version)))
                }
                yield dg.MaterializeResult(
                    asset_key=key, data_version=dg.DataVersion(version), metadata=shown
                )
            yield from check_results(context, key, report)

    return map_asset


def _encoded(pipeline: Pipeline) -> dg.AssetsDefinition:
    key, path = pipeline.key("encoded"), pipeline.encoded_path
    description = "The training table, encoded out of fold. " + (
        "Once it passes, its map becomes the current one."
        if pipeline.promotes
        else "Its map waits to be promoted."
    )

    @_checked(
        pipeline, "encoded", description, {"parquet", "greatexpectations"}, TABLE_CHECKS, "map"
    )
    def encoded_asset(context: dg.AssetExecutionContext, groups: Grouped) -> Iterator[Any]:
        snapshot, fitted = groups
        bench = workbench(pipeline, context)
        with readable_failures():
            if not context.selected_asset_keys:
                yield from check_results(
                    context, key, pipeline.check_published(fitted.emap.version)[1]
                )
                return
            emap = pipeline.store.get(fitted.emap.version)
            batch = core.training_batch(bench.training(snapshot), replace(fitted, emap=emap))
            report, checks, digest = core.publish(
                batch,
                path,
                pipeline.engine,
                source=snapshot,
                promote_in=pipeline.store if pipeline.promotes else None,
            )
            if digest:
                bench.checked = emap, checks
                shown = metadata.of_encoded(batch, report, pipeline.key("source"))
                yield dg.MaterializeResult(
                    asset_key=key, data_version=dg.DataVersion(digest), metadata=shown
                )
            yield from check_results(context, key, checks)

    return encoded_asset
