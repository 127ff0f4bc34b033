"""Has the engine count rows by slot, fold and class, and lays the counts out for SQL."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from entropy_assets import progress
from entropy_assets.contract import ClassWeights, Sample, Tally, View
from entropy_assets.database import lists, tuned
from entropy_assets.fitting.layout import Layout
from entropy_assets.model import MISSING, UNSEEN

_TALLIES = pa.schema(
    dict.fromkeys(("col", "slot", "fold"), pa.int32())
    | {"rows": pa.int64(), "mass": pa.list_(pa.int64())}
)


@dataclass(frozen=True)
class Counted:
    layout: Layout
    sizes: np.ndarray  # the rows in slots 1 and up
    tally: Tally

    @property
    def has_many_levels(self) -> bool:
        """That their labels have grouped, and so few rows in each that one label may move it."""
        layout, levels = self.layout, np.count_nonzero(self.sizes)
        if layout.ordered or not layout.gated:
            return False
        is_thin = levels > tuned.few_levels and self.sizes.mean() < tuned.rows_in_steady_level
        return layout.kind == "high_cardinality" or bool(is_thin)

    def slots_met(self) -> Iterator[list[int]]:
        """For each axis of an interaction, its intervals and the other slots that hold rows."""
        for at, axis in enumerate(self.layout.axes):
            grid = np.moveaxis(self.sizes.reshape([each.size for each in self.layout.axes]), at, 0)
            rows = zip(axis.every, grid.reshape(axis.size, -1).sum(axis=1), strict=True)
            yield [slot for slot, n in rows if n or (slot > 0 and axis.edges is not None)]


def count_slots(sample: Sample, layouts: Sequence[Layout]) -> Iterator[Tally]:
    grids = [[View(slots) for slots in layout.axes or [layout.slots]] for layout in layouts]
    return progress.tracked("Counting rows", sample.tally(grids), len(grids))


def tabulate(layouts: Sequence[Layout], tallies: Iterable[Tally]) -> tuple[list[Counted], pa.Table]:
    """Each layout with the rows in its slots, and the table `tallies` of sql/README.md."""
    counted, parts = [], []
    for layout, tally in zip(layouts, tallies, strict=True):
        observed = tally.rows[0 if layout.axes else 1 - layout.slots.lowest :]
        counted.append(Counted(layout, np.einsum("sfc->s", observed), tally))
        parts.append(_listed(layout, tally))
    slot, fold, rows, mass, *sums = (
        np.concatenate([part[name] for part in parts]) for name in parts[0]
    )
    col = np.repeat(np.arange(len(parts)), [len(part["slot"]) for part in parts])
    table = pa.table([col, slot, fold, rows, lists(mass)], schema=_TALLIES)
    return counted, table.append_column("sums", lists(sums[0])) if sums else table


def _listed(layout: Layout, tally: Tally) -> dict[str, np.ndarray]:
    """The slots that hold rows, and those that must be groups even if empty."""
    slots = layout.slots
    numbers = np.arange(len(tally.rows), dtype=np.int32) + (1 if layout.axes else slots.lowest)
    rows = np.einsum("sfc->sf", tally.rows)
    listed = rows > 0
    is_kept = (numbers < 0) | (not layout.gated and not layout.axes)
    is_kept |= (numbers == MISSING) & layout.options.places_missing
    if layout.rules:
        is_kept |= np.array(list(layout.trials[0].pinned.values())) <= len(layout.rules)
    listed[is_kept & ((numbers != UNSEEN) | (layout.others and not layout.gated)), 0] = True
    kept = np.flatnonzero(listed)
    at, fold = np.divmod(kept, rows.shape[1])
    # At fit, an unseen level is one that the layout left unlisted. The truly unseen have no rows.
    numbers[numbers == UNSEEN] = slots.highest + 1
    mass = tally.mass.reshape(rows.size, -1).take(kept, axis=0)
    found = {
        "slot": np.append(np.int32(UNSEEN), numbers[at]),
        "fold": np.append(1, fold + 1),
        "rows": np.append(0, rows.take(kept)),
        "mass": np.vstack([np.zeros(mass.shape[1], np.int64), mass]),
    }
    if tally.sums:
        found["sums"] = np.column_stack(
            [np.append(0, own.sum(axis=2).take(kept)) for own in tally.sums]
        )
    return found


def class_weights_of(weights: ClassWeights) -> pa.Table:
    fold, class_index = np.indices(weights.mass.shape).reshape(2, -1) + 1
    sums = {"mass": weights.mass.ravel(), "squares": weights.squares.ravel()}
    if weights.sums:
        sums["sums"] = lists(np.column_stack([own.ravel() for own in weights.sums]))
    return pa.table({"fold": fold, "class": class_index, **sums})


def joint_counts(sample: Sample, pairs: Sequence[tuple[View, View]]) -> pa.Table:
    """The class masses in each occupied cell (a, b) of each pair."""
    parts = []
    for pair, ((_, second), tally) in enumerate(zip(pairs, sample.tally(pairs), strict=True)):
        mass = tally.mass.sum(axis=1)
        cells = np.flatnonzero(mass.any(axis=1))
        a, b = np.divmod(cells, second.size)
        number = np.full(len(cells), pair)
        parts.append(pa.table({"pair": number, "a": a, "b": b, "mass": lists(mass[cells])}))
    return pa.concat_tables(parts)
