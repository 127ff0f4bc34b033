"""The assets of a fit: source → profile → groups → candidate."""

from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg

from entropy_assets import core
from entropy_assets.checks import MAP_CHECKS, TABLE_CHECKS, check_map
from entropy_assets.dagster import metadata
from entropy_assets.dagster.automation import on_new_data
from entropy_assets.dagster.checks import check_results, check_specs
from entropy_assets.dagster.pipeline import Pipeline, readable_failures
from entropy_assets.dagster.steps import Handed, workbench
from entropy_assets.dagster.upstream import as_one_table, load_for_window, table_input
from entropy_assets.files import Location
from entropy_assets.model import Spec


def fitting_assets(
    pipeline: Pipeline,
    source: Location | dg.AssetKey,
    deps: Sequence[dg.AssetKey],
    *,
    by_window: bool,
) -> list[dg.AssetsDefinition]:
    """`by_window` loads only those partitions of the source that the fit needs."""
    return [
        _source(pipeline, source, deps, by_window),
        *_profile_and_groups(pipeline),
        _candidate(pipeline),
    ]


def _step(
    pipeline: Pipeline, name: str, kinds: set[str], *, automated: bool = True
) -> dict[str, Any]:
    return {
        "key": pipeline.key(name),
        "group_name": pipeline.name,
        "kinds": kinds,
        "tags": pipeline.tags,
        "automation_condition": on_new_data() if automated else None,
        "io_manager_key": pipeline.resource("steps"),
        **pipeline.op_arguments(),
    }


def _source(
    pipeline: Pipeline, source: Location | dg.AssetKey, deps: Sequence[dg.AssetKey], by_window: bool
) -> dg.AssetsDefinition:
    upstream = source if isinstance(source, dg.AssetKey) else None
    origin = upstream.to_user_string() if upstream else str(source)

    @dg.asset(
        **_step(pipeline, "source", {"table"}, automated=bool(upstream or deps)),
        description="The raw table, pinned for the run. "
        "Its config overrides any option of the spec.",
        ins={"table": table_input(upstream, pipeline.engine)} if upstream and not by_window else {},
        deps=[*deps, upstream] if upstream and by_window else deps,
        config_schema=_options_as_config(pipeline.spec),
    )
    @readable_failures()
    def source_asset(context: dg.AssetExecutionContext, **inputs: Any) -> dg.Output:
        bench = workbench(pipeline, context)
        spec = _configured(pipeline.spec, context.op_execution_context.op_config)
        if upstream and by_window:
            inputs["table"] = load_for_window(context, upstream, spec, pipeline.engine)
        data = as_one_table(inputs["table"], upstream) if upstream else source
        snapshot = bench.take(data, origin, spec)
        return dg.Output(Handed(snapshot), metadata=metadata.of_source(bench.training(snapshot)))

    return source_asset


def _options_as_config(spec: Spec) -> dict[str, dg.Field]:
    """With the spec's values as defaults, which the launchpad shows to start from."""
    values = spec.model_dump(mode="json")
    return {
        name: dg.Field(dg.Any, is_required=False, description=field.description)
        if values[name] is None
        else dg.Field(dg.Any, default_value=values[name], description=field.description)
        for name, field in Spec.model_fields.items()
    }


def _configured(spec: Spec, config: dict[str, Any]) -> Spec:
    """The launchpad hides nulls, so a column's rules that lack only those are unchanged."""
    # Today's values are filled in too, and would win over another preset.
    today = spec.model_dump(mode="json")
    config = {name: value for name, value in config.items() if value != today[name]}
    if not isinstance(given := config.get("columns"), dict):
        return spec.updated(**config)
    offered = {
        name: {option: value for option, value in own.overrides.items() if value is not None}
        for name, own in spec.columns.items()
    }
    edited = {name: rules for name, rules in given.items() if rules != offered.get(name, ())}
    return spec.updated(**config | {"columns": edited})


def _profile_and_groups(pipeline: Pipeline) -> list[dg.AssetsDefinition]:
    @dg.asset(
        **_step(pipeline, "profile", {"pyspark" if pipeline.engine == "spark" else "python"}),
        description="Each column's type, kind, missing values, spread and entropy, "
        "and its candidate cuts.",
        ins=pipeline.inputs("source"),
    )
    @readable_failures()
    def profile_asset(context: dg.AssetExecutionContext, source: Handed) -> dg.Output:
        profile = core.profile(workbench(pipeline, context).training(source.snapshot))
        handed = Handed(source.snapshot, profile.layouts)
        return dg.Output(handed, metadata=metadata.of_profile(profile.frame))

    @dg.asset(
        **_step(pipeline, "groups", {"duckdb", "sql"}),
        description="Levels merged, cut points chosen and missing values placed, "
        "on all rows and in each fold.",
        ins=pipeline.inputs("profile"),
    )
    @readable_failures()
    def groups_asset(context: dg.AssetExecutionContext, profile: Handed) -> dg.Output:
        training = workbench(pipeline, context).training(profile.snapshot)
        fitted = core.fit(training, profile.layouts, ranked=True)
        handed = Handed(profile.snapshot, fitted=fitted)
        return dg.Output(handed, metadata=metadata.of_groups(fitted.emap))

    return [profile_asset, groups_asset]


def _candidate(pipeline: Pipeline) -> dg.AssetsDefinition:
    store = pipeline.store
    spec = pipeline.asset_spec(
        "candidate",
        deps=["groups"],
        description="The last version fitted: its map, training table and report, kept once they "
        "pass their checks. It is not live until it is promoted.",
        kinds={"parquet", "greatexpectations"},
        automation_condition=on_new_data(),
    )
    checks = {
        name: " ".join(dict.fromkeys([MAP_CHECKS[name], TABLE_CHECKS[name]])) for name in MAP_CHECKS
    }

    @dg.multi_asset(
        name=f"{pipeline.name}__candidate",
        specs=[spec],
        ins=pipeline.inputs("groups"),
        check_specs=check_specs(spec, checks),
        can_subset=True,
        **pipeline.op_arguments(),
    )
    def candidate_asset(context: dg.AssetExecutionContext, groups: Handed) -> Iterator[Any]:
        bench, (snapshot, _, fitted) = workbench(pipeline, context), groups
        assert fitted
        with readable_failures():
            version = fitted.emap.version
            if not context.selected_asset_keys:  # alone, the checks audit what is kept
                emap = store.get(version)
                report = check_map(emap)
                report += core.check_encoded(emap, store.table(version), pipeline.engine)
            else:
                training = bench.training(snapshot)
                report = core.release(store, training, fitted, snapshot, pipeline.engine)
                if report.success:
                    bench.released[version] = report
                    bench.notes.leave(spec.key, version)
                    yield dg.MaterializeResult(
                        asset_key=spec.key,
                        data_version=dg.DataVersion(version),
                        metadata=metadata.of_candidate(fitted.emap, store),
                    )
            yield from check_results(context, spec.key, report)
            report.raise_if_failed()

    return candidate_asset
