"""A fit from end to end: profile, count, group and assemble; then interactions and selection, if asked."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from entropy_assets import progress
from entropy_assets.errors import DataError, listing
from entropy_assets.fitting.assemble import assemble, rounded_counts
from entropy_assets.fitting.axes import lay_out_interaction
from entropy_assets.fitting.discover import discover_pairs
from entropy_assets.fitting.encode import Encoding
from entropy_assets.fitting.group import Counts, Grouped, group_counts
from entropy_assets.fitting.impute import with_fills
from entropy_assets.fitting.layout import Layout
from entropy_assets.fitting.profile import Profile
from entropy_assets.fitting.select import columns_to_drop
from entropy_assets.fitting.tallies import (
    RowCounter,
    View,
    as_class_weights,
    as_tallies,
    listed_cells,
)
from entropy_assets.fitting.target import Classes
from entropy_assets.model.entropy_map import EntropyMap
from entropy_assets.model.groups import ColumnMap
from entropy_assets.model.plan import FoldMaps, Lookup
from entropy_assets.model.spec import Spec
from entropy_assets.model.written import Written
from entropy_assets.tables.table import Header, name_key


@dataclass(frozen=True)
class Fitted:
    """`considered` includes the columns that selection dropped. `held_out` is each one's gain out of fold."""

    emap: EntropyMap
    fold_maps: FoldMaps
    considered: list[ColumnMap] = field(default_factory=list)
    held_out: dict[str, float] = field(default_factory=dict)


class Training(ABC):
    """A table and a spec that fit each other. An engine supplies the methods that touch rows."""

    spec: Spec
    features: list[str]
    table: Header

    @property
    @abstractmethod
    def classes(self) -> Classes: ...

    @abstractmethod
    def profile(self, *, describe: bool) -> Profile: ...

    @abstractmethod
    def counter(self, fold_count: int) -> RowCounter: ...

    @abstractmethod
    def values_at(self, ranks: Mapping[str, np.ndarray]) -> Mapping[str, np.ndarray]:
        """See `impute.RankedValues`."""

    @abstractmethod
    def encoder(self, emap: EntropyMap, plan: list[Lookup]) -> Encoding:
        """For the training rows, out of fold."""

    @abstractmethod
    def require_folds(self) -> None:
        """Fail before any long work if rows cannot be given folds."""

    @abstractmethod
    def written(self) -> Written: ...

    def fit(
        self, layouts: list[Layout] | None = None, *, with_folds: bool, ranked: bool = False
    ) -> Fitted:
        if with_folds:
            self.require_folds()
        fold_count = self.spec.folds if with_folds else 0
        spec, classes = self.spec, self.classes
        layouts = layouts or self.profile(describe=False).layouts
        counter = self.counter(fold_count)
        layouts, grouped = self._group(counter, layouts, fold_count, ranked)
        stages = [(layouts, grouped)]
        if spec.interactions:
            by_name = {layout.slots.column: layout for layout in layouts}
            sets = (
                discover_pairs(counter, layouts, grouped, spec.alpha)
                if spec.interactions == "auto"
                else spec.interactions
            )
            joint = [lay_out_interaction([by_name[name] for name in names], spec) for names in sets]
            stages += [self._group(counter, joint, fold_count, ranked)] if joint else []

        columns: list[ColumnMap] = []
        fold_maps, held_out = {}, {}
        for stage_layouts, stage in stages:
            assembled = list(assemble(stage, stage_layouts))
            maps = [[column for column, _ in variants] for variants in assembled]
            if "imputed" in spec.outputs:
                maps = with_fills(assembled, stage_layouts, self.values_at)
            for col, (full, *by_fold) in enumerate(maps):
                if full.axes and len(full.groups) == 1 and spec.interactions == "auto":
                    continue
                columns.append(full)
                # A column with one group is the same constant in training as in scoring.
                if by_fold and len(full.groups) > 1:
                    fold_maps[full.name] = by_fold
                if stage.held_out:
                    held_out[full.name] = (
                        stage.held_out.get(col, 0.0) if len(full.groups) > 1 else 0.0
                    )
        dropped = columns_to_drop(columns, counter, spec) if spec.selects else {}
        emap = EntropyMap(
            spec=spec,
            classes=classes.names,
            positive=classes.positive,
            rows=classes.rows,
            counts=rounded_counts(grouped.totals),
            unlabelled_rows=classes.unlabelled_rows,
            columns=tuple(column for column in columns if column.name not in dropped),
            written=self.written(),
            dropped=dropped,
        )
        _refuse_clashing_names(emap, columns)
        return Fitted(emap, fold_maps, columns, held_out)

    def _group(
        self, counter: RowCounter, layouts: list[Layout], fold_count: int, ranked: bool
    ) -> tuple[list[Layout], Grouped]:
        """The layouts, now knowing the rows in their slots, and their groups."""
        grids = [
            [View(axis.slots()) for axis in layout.axes] or [View(layout.slots)]
            for layout in layouts
        ]
        tallies = progress.tracked("Counting rows", counter.tally(grids), len(grids))
        parts, sized = [], []
        for layout, tally in zip(layouts, tallies, strict=True):
            parts.append(listed_cells(layout, tally))
            sizes = np.einsum("sfc->s", tally.rows[0 if layout.axes else 1 - layout.slots.lowest :])
            sized.append(replace(layout, sizes=sizes))
        counts = Counts(
            as_tallies(parts),
            as_class_weights(*counter.class_weights()),
            counter.heaviest,
            fold_count,
        )
        return sized, group_counts(
            counts, sized, self.spec, self.classes, held_out=ranked and fold_count > 0
        )


def _refuse_clashing_names(emap: EntropyMap, columns: list[ColumnMap]) -> None:
    for names in (
        [c.name for c in columns],
        [*emap.spec.keys, emap.spec.target or "", *emap.feature_names],
    ):
        if clashing := [name for name, times in Counter(map(name_key, names)).items() if times > 1]:
            raise DataError(
                f"The encoded table would have two columns named {listing(clashing)}. Rename one source."
            )
