"""Training on a table that this machine reads."""

from collections.abc import Mapping

import numpy as np

from entropy_assets.columns.reader import Columns
from entropy_assets.engines.local.count import LocalCounter
from entropy_assets.engines.local.encode import Encoder
from entropy_assets.engines.local.folds import assign_folds
from entropy_assets.engines.local.survey import LocalSurveyor
from entropy_assets.engines.local.target import Target, read_target
from entropy_assets.fitting.fit import Training
from entropy_assets.fitting.profile import Profile, profile_features
from entropy_assets.fitting.roles import assign_roles
from entropy_assets.fitting.target import Classes
from entropy_assets.model.entropy_map import EntropyMap
from entropy_assets.model.plan import Lookup
from entropy_assets.model.spec import Spec
from entropy_assets.model.written import Written


class LocalTraining(Training):
    """What several steps need is read once."""

    def __init__(self, columns: Columns, spec: Spec) -> None:
        self.spec, self.features = assign_roles(columns.table, spec)
        self.table, self.columns = columns.table, columns
        self._target: Target | None = None
        self._folds: np.ndarray | None = None

    @property
    def target(self) -> Target:
        self._target = self._target or read_target(self.columns, self.spec)
        return self._target

    @property
    def classes(self) -> Classes:
        rows = len(self.target.codes)
        return Classes(
            self.target.classes, self.target.positive, rows, self.columns.table.rows - rows
        )

    @property
    def folds(self) -> np.ndarray | None:
        if self._folds is None and self.spec.folds:
            self._folds = assign_folds(self.columns, self.spec)
        return self._folds

    def profile(self, *, describe: bool) -> Profile:
        counted = self.target.counted if self.spec.target else None
        return profile_features(
            LocalSurveyor(self.columns, counted), self.spec, self.features, describe=describe
        )

    def counter(self, fold_count: int) -> LocalCounter:
        return LocalCounter(
            self.columns, self.target, self.folds if fold_count else None, fold_count
        )

    def values_at(self, ranks: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        surveyor, found = LocalSurveyor(self.columns, self.target.counted), {}
        for name, wanted in ranks.items():
            ordered = surveyor.survey(name, self.spec.for_column(name)).ordered
            if len(finite := ordered[np.isfinite(ordered)]):
                found[name] = ordered[wanted].clip(finite[0], finite[-1])
        return found

    def written(self) -> Written:
        return self.columns.parser.written(self.features)

    def encoder(self, emap: EntropyMap, plan: list[Lookup]) -> Encoder:
        return Encoder(emap, plan, self.columns, self.folds)

    def require_folds(self) -> None:
        _ = self.target, self.folds
