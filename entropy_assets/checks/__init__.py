"""Great Expectations checks on maps, encoded tables, batches and candidates."""

from entropy_assets.checks.drift import check_drift, clear_gain_kept
from entropy_assets.checks.gate import check_gate
from entropy_assets.checks.maps import check_map
from entropy_assets.checks.report import (
    DRIFT_CHECKS,
    GATE_CHECKS,
    MAP_CHECKS,
    MODEL_GATE_CHECKS,
    SCORE_CHECKS,
    STABILITY_CHECKS,
    TABLE_CHECKS,
    CheckReport,
)
from entropy_assets.checks.scores import check_challenger, check_scores
from entropy_assets.checks.stability import check_stability, stability_unmeasured
from entropy_assets.checks.tables import check_table
