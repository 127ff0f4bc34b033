"""Assets for people: the ranking, and the validator's report."""

from typing import Any

import dagster as dg
import pandas as pd

from entropy_assets import core
from entropy_assets.checks import check_map
from entropy_assets.dagster import metadata
from entropy_assets.dagster.fitting import Grouped, step_arguments, workbench
from entropy_assets.dagster.pipeline import Pipeline, readable_failures
from entropy_assets.files import write_text
from entropy_assets.report import render_report


def review_assets(pipeline: Pipeline) -> list[dg.AssetsDefinition]:
    @dg.asset(
        **step_arguments(pipeline, "ranking", {"duckdb", "sql"}),
        description="The columns by information gain, in and out of fold, with likely leaks marked.",
        ins=pipeline.inputs("groups"),
    )
    def ranking_asset(groups: Grouped) -> dg.MaterializeResult[pd.DataFrame]:
        _, fitted = groups
        ranking = core.rank_fitted(fitted)
        return dg.MaterializeResult(
            value=ranking,
            data_version=dg.DataVersion(fitted.emap.version),
            metadata=metadata.of_ranking(ranking),
        )

    @dg.asset(
        **step_arguments(pipeline, "report", {"html"}),
        description="One offline HTML page with every group, decision and check, for the model validator.",
        ins=pipeline.inputs("ranking"),
        deps=[pipeline.key("encoded")],
    )
    def report_asset(
        context: dg.AssetExecutionContext, ranking: pd.DataFrame
    ) -> dg.MaterializeResult[str]:
        with readable_failures():
            checked = workbench(pipeline, context).checked
            if checked is None:
                path = pipeline.encoded_path
                emap = pipeline.store.get(core.stamp_of(path)["version"])
                checked = emap, core.check_encoded(emap, path, pipeline.engine)
            emap, table_checks = checked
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
