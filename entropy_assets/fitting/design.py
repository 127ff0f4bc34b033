"""Measures what each column's rows are worth, where entities have several."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from entropy_assets import progress
from entropy_assets.contract import View
from entropy_assets.database import statistics_session, tuned
from entropy_assets.fitting.layout import Layout
from entropy_assets.fitting.tallies import Counted, class_weights_of
from entropy_assets.fitting.training import Training
from entropy_assets.model import MISSING

_CELLS_WORTH_THREADS = 200_000


def design_effects(training: Training, counted: Sequence[Counted]) -> pa.Table:
    """The table `effects` of sql/README.md."""
    assert training.entities
    classes, folds = len(training.classes), training.folds.number if training.folds else 0
    # A whole number to each fold, so that a sample's effects are measured without its fold.
    asked = training.spec.folds or 1
    replicated = training.in_folds(-(-tuned.replicates // asked) * asked).sample
    views, pools = zip(
        *(_pooled(col, own, classes) for col, own in enumerate(counted)), strict=True
    )
    tallies = replicated.tally([[view] for view in views])
    parts = []
    for col, tally in enumerate(progress.tracked("Weighing entities", tallies, len(views))):
        mass = tally.mass[1:]  # special codes are in no test
        pool, replicate, code = np.indices(mass.shape, np.int32).reshape(3, -1)
        cells = {"pool": pool, "replicate": replicate, "class": code + 1, "mass": mass.ravel()}
        is_met = mass.sum(axis=(1, 2))[pool] > 0
        parts.append(pa.table({"col": np.full(len(pool), col), **cells}).filter(is_met))
    replicates, weights = pa.concat_tables(parts), training.sample.class_weights
    is_weighted = bool(training.spec.weight)
    small = len(replicates) * (folds + 1) < _CELLS_WORTH_THREADS
    with statistics_session(
        small=small, classes=classes, folds=folds, weighted=is_weighted
    ) as database:
        database.run("group/planning")
        database.register(
            replicates=replicates,
            pools=pa.concat_tables(pools),
            class_weights=class_weights_of(weights),
        )
        scaled_by = {"heaviest": weights.heaviest} if is_weighted else {}
        database.run("group/1_prepare/samples", **scaled_by)
        return database.query("group/effects", largest=training.entities.largest)


def effects_of_interactions(
    effects: pa.Table, singles: Sequence[Counted], joint: Sequence[Layout]
) -> pa.Table:
    """A tree may split on any of its columns, so it takes the largest of their effects."""
    cols = {own.layout.slots.column: col for col, own in enumerate(singles)}
    pairs = [(col, cols[axis.column]) for col, layout in enumerate(joint) for axis in layout.axes]
    members = pa.table(list(np.array(pairs).T), ["tree", "col"])
    with statistics_session() as database:
        database.register(effects=effects, members=members)
        return database.query("group/joint_effects")


def _pooled(col: int, counted: Counted, classes: int) -> tuple[View, pa.Table]:
    """A view with special codes at 0, missing at 1 and the pools after; and its rows of `pools`."""
    layout, sizes = counted.layout, counted.sizes
    midrank = (np.cumsum(sizes) - sizes / 2) / max(sizes.sum(), 1)
    if layout.ordered:
        few = len(sizes) <= tuned.ordered_pools
        pool = np.arange(len(sizes)) if few else np.floor(tuned.ordered_pools * midrank).astype(int)
    else:
        # Every level weighs the same in a test, so each pool takes as many, and of like size.
        is_rare = sizes < (tuned.rare_rows if layout.trials[0].method == "ranked" else 1)
        place = np.argsort(np.argsort(-sizes, kind="stable"))
        levels = max(int(np.count_nonzero(~is_rare)), 1)
        most = min(levels, max(tuned.most_pooled_counts // classes, tuned.ordered_pools))
        pool = np.where(is_rare, 0, 1 + place * most // levels)
    remap = np.append(np.zeros(1 - layout.slots.lowest, int), 2 + pool)
    remap[MISSING - layout.slots.lowest] = 1
    remap[MISSING - layout.slots.lowest - 1] = 2 if layout.others else 0

    rows = np.bincount(1 + pool, sizes, minlength=2)
    middle = (np.cumsum(rows) - rows / 2) / max(rows.sum(), 1)
    pools = {
        "col": np.full(len(rows), col),
        "pool": np.arange(len(rows)),
        "midrank": pa.array(middle, mask=np.full(len(rows), not layout.ordered)),
    }
    return View(layout.slots, remap), pa.table(pools)
