"""An asset's checks: their specs and their results."""

import warnings
from collections.abc import Collection, Iterator, Mapping

import dagster as dg
import pandas as pd

from entropy_assets.checks import CheckReport
from entropy_assets.dagster.metadata import tables


def check_specs(
    asset: dg.AssetSpec, checks: Mapping[str, str], blocking: Collection[str] | None = None
) -> list[dg.AssetCheckSpec]:
    """All block, unless `blocking` names those that do. Each partition has its own results."""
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
) -> Iterator[dg.AssetCheckResult]:
    """The selected checks. One that could not run has no result, which the UI shows as skipped.

    A map and its table share the names of their checks, and here share a result.
    """
    for name in dict.fromkeys(result.name for result in report.results):
        results = [result for result in report.results if result.name == name]
        if dg.AssetCheckKey(asset, name) not in context.selected_asset_check_keys:
            continue
        if why := results[0].why_unchecked:
            context.log.info(f"{name} was not checked. {why}")
            continue
        failed = [result for result in results if not result.success]
        faults = pd.DataFrame(
            {"column": fault.column or "", "fault": fault.detail}
            for result in failed
            for fault in result.faults
        )
        severity = (
            dg.AssetCheckSeverity.ERROR if results[0].blocking else dg.AssetCheckSeverity.WARN
        )
        yield dg.AssetCheckResult(
            passed=not failed,
            asset_key=asset,
            check_name=name,
            description=" ".join(dict.fromkeys(result.message for result in failed or results)),
            severity=severity,
            metadata={"faults": len(faults), **(tables(details=faults) if failed else {})},
        )
