"""Group each column of a table against a target, and encode it by its entropy."""

from entropy_assets.api import (
    check,
    check_drift,
    diff,
    drift,
    encode,
    fit,
    fit_encode,
    fit_scorecard,
    plot,
    profile,
    rank,
    rebuild,
    stability,
    to_sql,
    write_report,
)
from entropy_assets.errors import EntropyAssetsError
from entropy_assets.model import DriftLimits, EntropyMap, Spec
from entropy_assets.mutual_info import mutual_info_classif, mutual_info_regression
from entropy_assets.scorecard import Scorecard
from entropy_assets.settings import configure
from entropy_assets.store import MapStore

__all__ = [
    "DriftLimits",
    "EntropyAssetsError",
    "EntropyMap",
    "MapStore",
    "Scorecard",
    "Spec",
    "check",
    "check_drift",
    "configure",
    "diff",
    "drift",
    "encode",
    "fit",
    "fit_encode",
    "fit_scorecard",
    "mutual_info_classif",
    "mutual_info_regression",
    "plot",
    "profile",
    "rank",
    "rebuild",
    "stability",
    "to_sql",
    "write_report",
]
