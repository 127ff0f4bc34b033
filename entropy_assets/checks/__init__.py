"""Great Expectations checks on maps and encoded tables."""

from entropy_assets.checks.drift import check_drift
from entropy_assets.checks.maps import check_map
from entropy_assets.checks.report import DRIFT_CHECKS, MAP_CHECKS, TABLE_CHECKS, CheckReport
from entropy_assets.checks.tables import check_table
