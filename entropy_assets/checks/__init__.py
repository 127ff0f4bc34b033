"""Great Expectations checks on maps and encoded tables."""

from entropy_assets.checks.maps import check_map
from entropy_assets.checks.report import MAP_CHECKS, TABLE_CHECKS, CheckReport, CheckResult
from entropy_assets.checks.tables import check_table

__all__ = ["MAP_CHECKS", "TABLE_CHECKS", "CheckReport", "CheckResult", "check_map", "check_table"]
