"""What each asset shows in the UI. Users' text goes in tables and plain text, never Markdown."""

import base64
from typing import Any

import dagster as dg
import pandas as pd

from entropy_assets.core import Batch
from entropy_assets.model import EncodeReport, EntropyMap
from entropy_assets.report import cell_text, charts_of_strongest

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
    records = [
        dg.TableRecord(
            {name: own if type(own) is int else cell_text(own) for name, own in row.items()}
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


def of_encoded(batch: Batch, report: EncodeReport, source: dg.AssetKey | None) -> dict[str, Any]:
    columns = [dg.TableColumn(name, "unchanged", "A key or the target") for name in batch.carried]
    raw = {name: [name] for name in batch.carried}
    for column in batch.emap.columns:
        for name, (output, _) in batch.emap.output_names(column).items():
            stored = {"group": "int64", "imputed": column.type}.get(output, "float64")
            columns.append(dg.TableColumn(name, stored, _MEANINGS[output]))
            raw[name] = column.sources
    deps = {name: [dg.TableColumnDep(source, own) for own in raw[name]] for name in raw if source}
    return {
        "map_version": report.version,
        "dagster/row_count": report.rows,
        "dagster/column_schema": dg.TableSchema(columns),
        **({"dagster/column_lineage": dg.TableColumnLineage(deps)} if deps else {}),
        "missing_values": sum(report.missing.values()),
        "unseen_values": sum(report.unseen.values()),
        "path": dg.MetadataValue.path(str(report.path)),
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


def _charts(emap: EntropyMap) -> dg.MarkdownMetadataValue:
    charts = charts_of_strongest(emap, _COLUMNS_CHARTED)
    images = (base64.b64encode(chart.svg.encode()).decode() for chart in charts)
    return dg.MetadataValue.md(
        "\n\n".join(f"![groups](data:image/svg+xml;base64,{image})" for image in images)
    )
