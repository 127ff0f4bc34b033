"""Declares an asset's checks, and turns their results into events and, on a failure, a failed step."""

import warnings
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import dagster as dg
import pandas as pd

from entropy_assets.checks import CheckReport
from entropy_assets.dagster.metadata import table


def check_specs(
    asset: dg.AssetSpec, checks: Mapping[str, str], blocking: Collection[str] | None = None
) -> list[dg.AssetCheckSpec]:
    """All block, unless `blocking` names those that do. A partitioned asset has a result for each partition."""
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        return [
            dg.AssetCheckSpec(
                name,
                asset=asset.key,
                description=text,
                blocking=blocking is None or name in blocking,
                partitions_def=asset.partitions_def,
            )
            for name, text in checks.items()
        ]


def check_results(
    context: dg.AssetExecutionContext, asset: dg.AssetKey, report: CheckReport
) -> Iterator[Any]:
    """The selected checks. Deselecting a check hides its result, and does not let a failure through."""
    for result in report.results:
        if dg.AssetCheckKey(asset, result.name) in context.selected_asset_check_keys:
            faults = pd.DataFrame(
                [{"column": f.column or "", "fault": f.detail} for f in result.faults]
            )
            yield dg.AssetCheckResult(
                passed=result.success,
                asset_key=asset,
                check_name=result.name,
                description=result.message,
                severity=dg.AssetCheckSeverity.ERROR
                if result.blocking
                else dg.AssetCheckSeverity.WARN,
                metadata={
                    "faults": len(faults),
                    **({"details": table(faults)} if len(faults) else {}),
                },
            )
    report.raise_if_failed()
