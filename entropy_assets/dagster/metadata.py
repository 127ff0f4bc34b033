"""What each asset shows in the Dagster UI. Users' text goes in tables and plain text, never in Markdown."""

import base64
from collections.abc import Mapping
from typing import Any

import dagster as dg
import pandas as pd

from entropy_assets.fitting.encode import EncodeReport
from entropy_assets.measure.information import information
from entropy_assets.measure.intervals import summarise
from entropy_assets.model.entropy_map import EntropyMap
from entropy_assets.report import chart_of

_ROWS_SHOWN = 500
_COLUMNS_CHARTED = 6
# The UI reads a description as Markdown, so none holds a column's name.
_MEANINGS = {
    "entropy": "Entropy of the target in the value's group",
    "woe": "Weight of evidence of the value's group",
    "probability": "Class probability in the value's group",
    "group": "Number of the value's group",
    "imputed": "The value, filled where it is missing",
}


def table(frame: pd.DataFrame) -> dg.TableMetadataValue:
    def cell(value: Any) -> str | int | None:
        if isinstance(value, Mapping):
            return ", ".join(f"{level} ({rows:,})" for level, rows in value.items())
        if isinstance(value, list):
            return ", ".join(value)
        if isinstance(value, float):
            return (
                None if value != value else f"{value:.4g}" if abs(value) < 1000 else f"{value:,.0f}"
            )
        return (
            value if isinstance(value, int | None) and not isinstance(value, bool) else str(value)
        )

    records = [
        dg.TableRecord(
            {name: "" if (shown := cell(value)) is None else shown for name, value in row.items()}
        )
        for row in frame.head(_ROWS_SHOWN).to_dict("records")
    ]
    return dg.MetadataValue.table(
        records, dg.TableSchema([dg.TableColumn(str(name)) for name in frame.columns])
    )


def of_profile(profile: pd.DataFrame) -> dict[str, Any]:
    return {
        "columns": len(profile),
        "missing_share": float(profile["missing"].sum() / profile["rows"].sum()),
        **{f"{kind}_columns": int(count) for kind, count in profile["kind"].value_counts().items()},
        "profile": table(profile),
    }


def of_groups(emap: EntropyMap) -> dict[str, Any]:
    return {
        "groups": sum(len(column.groups) for column in emap.columns),
        "columns_with_one_group": sum(len(column.groups) == 1 for column in emap.columns),
        "by_column": table(emap.summary()),
        "merges": table(emap.merges()),
    }


def of_map(emap: EntropyMap) -> dict[str, Any]:
    return {
        "version": emap.version,
        "classes": ", ".join(emap.classes),
        "rows": emap.rows,
        "unlabelled_rows": emap.unlabelled_rows,
        "target_entropy": emap.columns[0].unseen.entropy,
        "strongest_columns": _charts(emap),
        "options": dg.MetadataValue.json(emap.spec.model_dump(mode="json")),
        "groups": table(
            emap.to_frame().filter(regex="^(column|group|label|rows|entropy|woe|probability)$")
        ),
    }


def of_encoded(
    emap: EntropyMap, report: EncodeReport, carried: list[str], source: dg.AssetKey | None
) -> dict[str, Any]:
    columns = [dg.TableColumn(name, "unchanged", "A key or the target") for name in carried]
    lineage = {name: [name] for name in carried}
    for column in emap.columns:
        for name, (output, _) in emap.output_names(column).items():
            stored = {"group": "int64", "imputed": column.type}.get(output, "float64")
            columns.append(dg.TableColumn(name, stored, _MEANINGS[output]))
            lineage[name] = column.sources
    return {
        "map_version": report.version,
        "dagster/row_count": report.rows,
        "dagster/column_schema": dg.TableSchema(columns),
        **_lineage(lineage, source),
        "missing_values": sum(report.missing.values()),
        "unseen_values": sum(report.unseen.values()),
    }


def of_ranking(ranking: pd.DataFrame) -> dict[str, Any]:
    leaks = ranking["column"][ranking["likely_leak"]]
    return {
        "best_column": ranking["column"].iloc[0],
        "best_information_gain": float(ranking["information_gain"].iloc[0]),
        "likely_leaks": ", ".join(leaks) or "none",
        "ranking": table(ranking.drop(columns=["conditional_entropy", "split_information"])),
    }


def of_drift(drift: pd.DataFrame) -> dict[str, Any]:
    highest = {
        f"max_{name}": float(drift[name].max()) for name in ("psi", "unseen_share", "missing_share")
    }
    return {
        **highest,
        "drift": table(drift.sort_values("psi", ascending=False).dropna(axis=1, how="all")),
    }


def _lineage(sources: dict[str, list[str]], asset: dg.AssetKey | None) -> dict[str, Any]:
    if asset is None:
        return {}
    deps = {name: [dg.TableColumnDep(asset, raw) for raw in raws] for name, raws in sources.items()}
    return {"dagster/column_lineage": dg.TableColumnLineage(deps)}


def _charts(emap: EntropyMap) -> dg.MarkdownMetadataValue:
    strongest = information(emap.columns, 1)["information_gain"].nlargest(_COLUMNS_CHARTED).index
    charts = (
        chart_of(emap, summary)
        for summary in summarise(emap, [emap.columns[col] for col in strongest])
    )
    images = (base64.b64encode(chart.svg.encode()).decode() for chart in charts)
    return dg.MetadataValue.md(
        "\n\n".join(f"![groups](data:image/svg+xml;base64,{image})" for image in images)
    )
