"""A fit from end to end: roles, profile, count, group, assemble."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from entropy_assets.errors import DataError, listing
from entropy_assets.model.entropy_map import EntropyMap
from entropy_assets.model.groups import ColumnMap
from entropy_assets.model.plan import FoldMaps
from entropy_assets.model.spec import Spec
from entropy_assets.sources.columns import Columns
from entropy_assets.sources.table import Table, name_key
from entropy_assets.steps.assemble import assemble, rounded_counts
from entropy_assets.steps.count import count_rows
from entropy_assets.steps.folds import assign_folds
from entropy_assets.steps.group import group_counts
from entropy_assets.steps.impute import with_fills
from entropy_assets.steps.layout import Layout
from entropy_assets.steps.profile import Profile, profile_features
from entropy_assets.steps.roles import assign_roles
from entropy_assets.steps.target import Target, read_target


@dataclass(frozen=True)
class Fitted:
    emap: EntropyMap
    fold_maps: FoldMaps


class Training:
    """A table and a spec that fit each other. What several steps need is read once."""

    def __init__(self, table: Table, spec: Spec) -> None:
        self.spec, self.features = assign_roles(table, spec)
        self.columns = Columns(table, spec)

    @cached_property
    def target(self) -> Target:
        return read_target(self.columns, self.spec)

    @cached_property
    def folds(self) -> np.ndarray | None:
        return assign_folds(self.columns, self.spec) if self.spec.folds else None

    def profile(self, *, describe: bool) -> Profile:
        counted = self.target.counted if self.spec.target else None
        return profile_features(self.columns, self.spec, self.features, counted, describe=describe)

    def fit(self, layouts: list[Layout] | None = None, *, with_folds: bool) -> Fitted:
        spec, target = self.spec, self.target
        layouts = layouts or self.profile(describe=False).layouts
        folds, fold_count = (self.folds, spec.folds) if with_folds else (None, 0)
        counts = count_rows(self.columns, layouts, target, folds, fold_count)
        grouped = group_counts(
            counts, layouts, spec, len(target.classes), target.classes.index(target.positive)
        )

        columns: list[ColumnMap] = []
        fold_maps = {}
        for variants in assemble(grouped, layouts):
            imputing = "imputed" in spec.outputs
            full, *by_fold = (
                with_fills(self.columns, variants, target.counted) if imputing else [c for c, _ in variants]
            )
            columns.append(full)
            # A column with one group is the same constant in training as in scoring.
            if by_fold and len(full.groups) > 1:
                fold_maps[full.name] = by_fold
        emap = EntropyMap(
            spec=spec,
            classes=target.classes,
            positive=target.positive,
            rows=len(target.codes),
            counts=rounded_counts(grouped.totals),
            unlabelled_rows=self.columns.table.rows - len(target.codes),
            columns=tuple(columns),
        )
        _refuse_clashing_names(emap)
        return Fitted(emap, fold_maps)


def _refuse_clashing_names(emap: EntropyMap) -> None:
    names = Counter(map(name_key, [*emap.spec.keys, emap.spec.target or "", *emap.feature_names]))
    if clashing := [name for name, times in names.items() if times > 1]:
        raise DataError(
            f"The encoded table would have two columns named {listing(clashing)}. Rename one source."
        )
