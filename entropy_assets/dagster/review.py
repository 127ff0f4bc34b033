"""For people: the ranking, the report, and the jobs that list, compare and promote maps."""

from typing import Any

import dagster as dg
import pandas as pd

from entropy_assets import api, core
from entropy_assets.checks import check_map
from entropy_assets.dagster import metadata
from entropy_assets.dagster.fitting import Grouped, step_arguments, workbench
from entropy_assets.dagster.pipeline import Pipeline, readable_failures
from entropy_assets.files import write_text
from entropy_assets.report import render_report


def review_assets(pipeline: Pipeline) -> list[dg.AssetsDefinition]:
    @dg.asset(
        **step_arguments(pipeline, "ranking", {"duckdb", "sql"}),
        description="The columns by information gain, in and out of fold, "
        "with likely leaks marked.",
        ins=pipeline.inputs("groups"),
    )
    def ranking_asset(groups: Grouped) -> dg.MaterializeResult[pd.DataFrame]:
        ranking = core.rank_fitted(groups[1])
        return dg.MaterializeResult(
            value=ranking,
            data_version=dg.DataVersion(ranking.attrs["version"]),
            metadata=metadata.of_ranking(ranking),
        )

    @dg.asset(
        **step_arguments(pipeline, "report", {"html"}),
        description="One offline HTML page with every group, decision and check, "
        "for the model validator.",
        ins=pipeline.inputs("ranking"),
        deps=[pipeline.key("encoded")],
    )
    @readable_failures()
    def report_asset(
        context: dg.AssetExecutionContext, ranking: pd.DataFrame
    ) -> dg.MaterializeResult[str]:
        emap, table_checks = workbench(pipeline, context).checked or pipeline.check_published()
        path = pipeline.root / "reports" / f"{emap.version}.html"
        write_text(path, render_report(emap, check_map(emap) + table_checks, ranking=ranking))
        shown: dict[str, Any] = {
            "file": dg.MetadataValue.path(str(path)),
            "map_version": emap.version,
        }
        return dg.MaterializeResult(
            value=str(path), data_version=dg.DataVersion(emap.version), metadata=shown
        )

    return [ranking_asset, report_asset]


class DiffConfig(dg.Config):
    """Each is a version, `current` or `latest`."""

    old: str = "current"
    new: str = "latest"


class PromoteConfig(dg.Config):
    """An older `version` rolls back. `note` is kept in the store's log, as for who approved it."""

    version: str
    note: str = ""


def version_jobs(pipeline: Pipeline) -> list[dg.JobDefinition]:
    store = pipeline.store

    @dg.op(name=f"{pipeline.name}__versions")
    @readable_failures()
    def versions(context: dg.OpExecutionContext) -> None:
        """Lists the stored maps: when each was fitted and promoted, and on what data."""
        context.add_output_metadata({"versions": metadata.table(store.to_frame())})

    @dg.op(name=f"{pipeline.name}__diff")
    @readable_failures()
    def diff(context: dg.OpExecutionContext, config: DiffConfig) -> None:
        """Shows the cuts, levels, entropies and options that differ between two maps."""
        old, new = store.get(config.old), store.get(config.new)
        changes = api.diff(old, new)
        context.add_output_metadata(
            {"old": old.version, "new": new.version, "changes": metadata.table(changes)}
        )

    @dg.op(name=f"{pipeline.name}__promote")
    @readable_failures()
    def promote(context: dg.OpExecutionContext, config: PromoteConfig) -> None:
        """Checks a stored map and makes it the one that scores. An older version rolls back."""
        store.promote(config.version, config.note)
        shown = {"promoted": store.current_version(), "note": config.note}
        context.log_event(
            dg.AssetObservation(pipeline.key("map"), description="Promoted", metadata=shown)
        )

    def as_job(op: dg.OpDefinition) -> dg.JobDefinition:
        graph = dg.GraphDefinition(
            op.name.replace(f"{pipeline.name}__", f"{pipeline.name}_"), node_defs=[op]
        )
        resources = {"io_manager": dg.InMemoryIOManager()}
        return graph.to_job(
            description=op.description, executor_def=dg.in_process_executor, resource_defs=resources
        )

    return [as_job(op) for op in (versions, diff, promote)]
