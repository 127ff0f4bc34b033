"""Checks a batch's drift against limits."""

import pandas as pd

from entropy_assets.checks.expectations import UNBOUNDED, Bound, validate
from entropy_assets.checks.report import DRIFT_CHECKS, CheckReport
from entropy_assets.database import tuned
from entropy_assets.errors import OptionError
from entropy_assets.measure import clear_psi
from entropy_assets.model import DriftLimits


def check_drift(drift: pd.DataFrame, limits: DriftLimits) -> CheckReport:
    """A column fails only if its batch is too large for chance to have put it past a limit.

    One with no gain at fit has none to lose.
    """
    if "psi_p_value" not in getattr(drift, "columns", ()):
        raise OptionError(
            "check_drift takes the table that drift gives with by='column'. Pass that."
        )
    audit = drift.assign(
        clear_psi=clear_psi(drift),
        rise=drift["missing_share_low"] - drift["fitted_missing_share"],
        clear_gain_kept=clear_gain_kept(drift, limits),
    )
    collapsed = (
        "{missing_share:.0%} of its values are missing and {unseen_share:.0%} unseen; "
        "{fitted_missing_share:.0%} were missing at fit"
    )
    bounds = [
        Bound("no_collapse", "collapse", 0, limits.max_collapse, collapsed),
        Bound(
            "population_stable",
            "clear_psi",
            -UNBOUNDED,
            limits.max_psi,
            "its PSI is {psi:.3g}, over {high:g}",
        ),
        Bound(
            "few_unseen",
            "unseen_share_low",
            -1,
            limits.max_unseen_share,
            "{unseen_share:.1%} of its values are unseen",
        ),
        Bound(
            "missing_stable",
            "rise",
            -1,
            limits.max_missing_rise,
            "missing rose from {fitted_missing_share:.1%} to {missing_share:.1%}",
        ),
        Bound(
            "signal_kept",
            "clear_gain_kept",
            limits.min_gain_kept,
            UNBOUNDED,
            "it keeps {gain_kept:.0%} of its information gain",
        ),
    ]
    report = validate("batch", DRIFT_CHECKS, (audit, bounds)).stopping_on(limits.stop_on)
    if drift["information_gain"].isna().all():
        return report.unchecked("signal_kept", "The batch has no labels.")
    if drift["gain_kept"].isna().all():
        return report.unchecked("signal_kept", "No column had a gain at fit.")
    return report


def clear_gain_kept(drift: pd.DataFrame, limits: DriftLimits) -> pd.Series:
    """The gain kept, or no bound at all where chance could explain its loss."""
    is_lost = drift["gain_kept_high"] < max(tuned.clear_gain_kept, limits.min_gain_kept)
    return drift["gain_kept"].where(is_lost, UNBOUNDED)
