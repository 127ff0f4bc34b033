"""An asset's checks: their specs, their results, and the automation that waits for them."""

import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import dagster as dg
import pandas as pd

from entropy_assets.checks import CheckReport
from entropy_assets.dagster.metadata import table

Condition = dg.AutomationCondition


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
) -> Iterator[Any]:
    """The selected checks. Deselecting one hides its result, and lets no failure through."""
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


def on_new_version() -> Condition:
    """Run an asset when a map or table upstream has new content that passed its checks."""
    changed = Condition.any_deps_match(Condition.data_version_changed())
    unhandled = (changed | Condition.newly_missing()).since(
        Condition.newly_requested() | Condition.newly_updated()
    )
    ready = (
        ~Condition.any_deps_missing() & ~Condition.any_deps_in_progress() & ~Condition.in_progress()
    )
    checked = Condition.all_deps_blocking_checks_passed()
    return (Condition.in_latest_time_window() & unhandled & ready & checked).with_label(
        "on new version"
    )


def on_new_data(feeds: Sequence[dg.AssetKey] = ()) -> Condition:
    """Eager, behind passed checks. With `feeds`, only those count, so a refit scores nothing."""
    condition = Condition.eager() & Condition.all_deps_blocking_checks_passed()
    return condition.allow(dg.AssetSelection.assets(*feeds)) if feeds else condition
