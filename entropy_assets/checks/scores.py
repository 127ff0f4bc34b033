"""Checks a scorecard: its scores on new rows, and a challenger against the champion."""

import pandas as pd

from entropy_assets.checks.expectations import UNBOUNDED, Bound, validate
from entropy_assets.checks.report import MODEL_GATE_CHECKS, SCORE_CHECKS, CheckReport, CheckResult
from entropy_assets.database import tuned
from entropy_assets.measure import clear_psi
from entropy_assets.model import Comparison, DriftLimits


def check_scores(
    latest: pd.DataFrame, labelled: pd.DataFrame, fitted_gini: float | None, limits: DriftLimits
) -> CheckReport:
    """Each frame has one period's measures; `labelled` may have none. Chance fails neither."""
    shifted = "in {period}, the score's PSI is {psi:.3g}, over {high:g}"
    audits = [
        (
            latest.assign(clear_psi=clear_psi(latest)),
            [Bound("score_stable", "clear_psi", -UNBOUNDED, limits.max_psi, shifted)],
        )
    ]
    if is_measured := bool(len(labelled) and fitted_gini and fitted_gini > 0):
        at_most = labelled["gini"] + tuned.drift_errors * labelled["gini_error"]
        fallen = "in {period}, the Gini is {gini:.3f}, against {fitted:.3f} out of fold"
        audits.append(
            (
                labelled.assign(kept=at_most / fitted_gini, fitted=fitted_gini),
                [Bound("gini_kept", "kept", limits.min_gini_kept, UNBOUNDED, fallen)],
            )
        )
    report = validate("scores", SCORE_CHECKS, *audits).stopping_on(limits.stop_on)
    why = "There are no mature labels of two classes that the scorecard has not seen."
    return report if is_measured else report.unchecked("gini_kept", why)


def check_challenger(comparison: Comparison | None, *, has_model: bool) -> CheckReport:
    """A candidate with no model would take the live one away."""
    ((name, text),) = MODEL_GATE_CHECKS.items()
    if not has_model:
        audit = pd.DataFrame({"models": [0]})
        bound = Bound(name, "models", 1, 1, "it has no model, and the current version has one")
    elif comparison:
        allowed = max(tuned.gate_most_gini_lost, tuned.gate_gini_errors * comparison.error)
        margin = comparison.challenger - comparison.champion + allowed
        audit = pd.DataFrame([{**comparison.model_dump(), "margin": margin}])
        worse = "its Gini {measured} is {challenger:.3f}, and the current model's {champion:.3f}"
        bound = Bound(name, "margin", 0, UNBOUNDED, worse)
    else:
        why = "It was not compared with a current model."
        return CheckReport((CheckResult("candidate", name, text, (), why_unchecked=why),))
    return validate("candidate", MODEL_GATE_CHECKS, (audit, [bound]))
