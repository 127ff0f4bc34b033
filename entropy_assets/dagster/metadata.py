"""What each asset shows in the Dagster UI. Users' text goes in tables and plain text, never in Markdown."""

from collections.abc import Iterator, Mapping
from typing import Any

import dagster as dg
import pandas as pd

from entropy_assets.checks import CheckReport
from entropy_assets.model.entropy_map import EntropyMap
from entropy_assets.steps.encode import EncodeReport

_ROWS_SHOWN = 500
_MEANINGS = {
    "entropy": "Entropy of the target in the group of {}",
    "woe": "Weight of evidence of the group of {}",
    "probability": "Class probability in the group of {}",
    "group": "Number of the group of {}",
    "imputed": "{} with its missing values filled",
}


def table(frame: pd.DataFrame) -> dg.TableMetadataValue:
    def cell(value: Any) -> str | int | None:
        if isinstance(value, Mapping):
            return ", ".join(f"{level} ({rows:,})" for level, rows in value.items())
        if isinstance(value, list):
            return ", ".join(value)
        if isinstance(value, float):
            return None if value != value else f"{value:.4g}" if abs(value) < 1000 else f"{value:,.0f}"
        return value if isinstance(value, int | None) and not isinstance(value, bool) else str(value)

    records = [
        dg.TableRecord({name: "" if (shown := cell(value)) is None else shown for name, value in row.items()})
        for row in frame.head(_ROWS_SHOWN).to_dict("records")
    ]
    return dg.MetadataValue.table(
        records, dg.TableSchema([dg.TableColumn(str(name)) for name in frame.columns])
    )


def of_profile(profile: pd.DataFrame) -> dict[str, Any]:
    return {
        "profile": table(profile),
        "columns": len(profile),
        "missing_share": float(profile["missing"].sum() / profile["rows"].sum()),
        **{f"{kind}_columns": int(count) for kind, count in profile["kind"].value_counts().items()},
    }


def of_groups(emap: EntropyMap) -> dict[str, Any]:
    return {
        "by_column": table(emap.summary()),
        "merges": table(emap.merges()),
        "groups": sum(len(column.groups) for column in emap.columns),
        "columns_with_one_group": sum(len(column.groups) == 1 for column in emap.columns),
    }


def of_map(emap: EntropyMap) -> dict[str, Any]:
    return {
        "version": emap.version,
        "classes": ", ".join(emap.classes),
        "rows": emap.rows,
        "unlabelled_rows": emap.unlabelled_rows,
        "target_entropy": emap.columns[0].unseen.entropy,
        "groups": table(emap.to_frame().drop(columns=["kind", "missing"])),
        "options": dg.MetadataValue.json(emap.spec.model_dump(mode="json")),
    }


def of_encoded(
    emap: EntropyMap, report: EncodeReport, carried: list[str], source: dg.AssetKey
) -> dict[str, Any]:
    columns = [dg.TableColumn(name, "as in the source", "Carried through unencoded") for name in carried]
    lineage = {name: [dg.TableColumnDep(source, name)] for name in carried}
    for column in emap.columns:
        for name, (output, _) in emap.output_names(column).items():
            stored = {"group": "int64", "imputed": column.type}.get(output, "float64")
            columns.append(dg.TableColumn(name, stored, _MEANINGS[output].format(column.name)))
            lineage[name] = [dg.TableColumnDep(source, raw) for raw in column.sources]
    return {
        "map_version": report.version,
        "dagster/row_count": report.rows,
        "dagster/column_schema": dg.TableSchema(columns),
        "dagster/column_lineage": dg.TableColumnLineage(lineage),
        "missing_values": sum(report.missing.values()),
        "unseen_values": sum(report.unseen.values()),
    }


def check_specs(asset: dg.AssetKey, checks: Mapping[str, str]) -> list[dg.AssetCheckSpec]:
    return [
        dg.AssetCheckSpec(name, asset=asset, description=text, blocking=True) for name, text in checks.items()
    ]


def check_results(
    context: dg.AssetExecutionContext, asset: dg.AssetKey, report: CheckReport
) -> Iterator[Any]:
    """The selected checks. Deselecting a check hides its result, and does not let a failure through."""
    for result in report.results:
        if dg.AssetCheckKey(asset, result.name) in context.selected_asset_check_keys:
            faults = pd.DataFrame([{"column": f.column or "", "fault": f.detail} for f in result.faults])
            yield dg.AssetCheckResult(
                passed=result.success,
                asset_key=asset,
                check_name=result.name,
                description=result.message,
                metadata={"faults": len(faults), **({"details": table(faults)} if len(faults) else {})},
            )
    report.raise_if_failed()
