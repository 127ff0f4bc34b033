"""Checks a map's stability in the latest period, and in the latest one that has labels."""

import pandas as pd

from entropy_assets.checks.drift import check_drift
from entropy_assets.checks.expectations import Bound, validate
from entropy_assets.checks.report import STABILITY_CHECKS, CheckReport, CheckResult, Fault
from entropy_assets.errors import DataError
from entropy_assets.measure import Stability
from entropy_assets.model import DriftLimits

_IN_ORDER = Bound("stable_over_time", "reordered", 0, 0, "the groups {groups} change order")


def check_stability(stability: Stability, limits: DriftLimits) -> CheckReport:
    """It only warns. Earlier periods are history, and would keep it failing."""
    ((name, description),) = STABILITY_CHECKS.items()
    periods = stability.full_periods
    columns = stability.columns[stability.columns["period"].isin(periods)]
    if len(periods) < 2:
        why = f"The rows span only one {stability.every}."
        return CheckReport((CheckResult("periods", name, description, (), False, why),))

    def faults_in(period: str, check: str) -> list[tuple[str, Fault]]:
        results = check_drift(columns[columns["period"] == period], limits).results
        return [(period, fault) for own in results if own.name == check for fault in own.faults]

    faults = faults_in(periods[-1], "population_stable")
    for period in columns.dropna(subset="information_gain")["period"].unique()[-1:]:
        (order,) = validate(
            "periods", STABILITY_CHECKS, (_order_in(stability, period), [_IN_ORDER])
        ).results
        faults += [*faults_in(period, "signal_kept"), *((period, own) for own in order.faults)]
    dated = tuple(Fault(fault.column, f"in {period}, {fault.detail}") for period, fault in faults)
    return CheckReport((CheckResult("periods", name, description, dated, blocking=False),))


def stability_unmeasured(error: DataError) -> CheckReport:
    """It only warns, since a fault in rows that shaped nothing must hold no version up."""
    ((name, description),) = STABILITY_CHECKS.items()
    fault = Fault(None, f"stability cannot be measured. {error}")
    return CheckReport((CheckResult("periods", name, description, (fault,), blocking=False),))


def _order_in(stability: Stability, period: str) -> pd.DataFrame:
    groups = stability.groups[stability.groups["period"] == period]
    return pd.DataFrame(
        {
            "column": column,
            "reordered": own["changes_order"].sum(),
            "groups": ", ".join(map(str, own["group"][own["changes_order"]])),
        }
        for column, own in groups.groupby("column", sort=False)
    )
