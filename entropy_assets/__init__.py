"""Group each column of a table against a class target, and encode it by the entropy of its groups."""

from entropy_assets.api import check, encode, fit, fit_encode, profile, rank
from entropy_assets.errors import EntropyAssetsError
from entropy_assets.model.entropy_map import EntropyMap
from entropy_assets.model.spec import Spec
from entropy_assets.mutual_info import mutual_info_classif, mutual_info_regression
from entropy_assets.store import MapStore

__all__ = [
    "EntropyAssetsError",
    "EntropyMap",
    "MapStore",
    "Spec",
    "check",
    "encode",
    "fit",
    "fit_encode",
    "mutual_info_classif",
    "mutual_info_regression",
    "profile",
    "rank",
]
