"""Measures what each column's rows are worth, where entities have several."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from entropy_assets import progress
from entropy_assets.contract import Tally, View
from entropy_assets.database import lists, statistics_session, tuned
from entropy_assets.fitting.layout import Layout
from entropy_assets.fitting.tallies import Counted, class_weights_of
from entropy_assets.fitting.training import Training
from entropy_assets.model import MISSING, UNSEEN, Spec
from entropy_assets.spelling import plain_list

_CELLS_WORTH_THREADS = 100_000
_NO_TESTS = pa.schema(
    {"col": pa.int64(), "sample": pa.int64(), "p_value": pa.float64()}
).empty_table()


class Design(NamedTuple):
    """The tables `effects` and `level_tests` of sql/README.md."""

    effects: pa.Table
    level_tests: pa.Table


def measure_design(training: Training, counted: Sequence[Counted]) -> Design:
    assert training.entities
    classes, folds = len(training.classes), training.folds.number if training.folds else 0
    # A whole number to each fold, so that a sample's effects are measured without its fold.
    parts = training.spec.folds or Spec().folds
    replicates = -(-tuned.replicates // parts) * parts
    views, pools = zip(*(_pooled(col, own) for col, own in enumerate(counted)), strict=True)
    most_levels = max(tuned.most_level_counts // (replicates * classes), tuned.pools)
    many = {
        col: _levels(own.layout, most_levels)
        for col, own in enumerate(counted)
        if not own.layout.ordered and (own.layout.others or len(own.sizes) > tuned.pools)
    }
    grids = [[view] for view in (*views, *many.values())]
    tallies = progress.tracked(
        "Weighing entities", training.in_folds(replicates).sample.tally(grids), len(grids)
    )
    by_pool = pa.concat_tables(_by_pool(col, next(tallies)) for col in range(len(views)))
    by_level = [
        _by_level(col, tally.mass[1 - view.slots.lowest :])
        for (col, view), tally in zip(many.items(), tallies, strict=True)
    ]

    weights, is_weighted = training.sample.class_weights, bool(training.spec.weight)
    cells = (len(by_pool) + sum(map(len, by_level))) * (folds + 1)
    is_small = cells < _CELLS_WORTH_THREADS
    shape = {"classes": classes, "folds": folds, "parts": parts, "weighted": is_weighted}
    with statistics_session(small=is_small, continuous=False, **shape) as database:
        database.run("group/planning")
        database.register(
            replicates=by_pool,
            pools=pa.concat_tables(pools),
            class_weights=class_weights_of(weights),
        )
        scaled_by = {"heaviest": weights.heaviest} if is_weighted else {}
        database.run("group/1_prepare/samples", **scaled_by)
        effects = database.query("group/effects", largest=training.entities.largest)
        if not many:
            return Design(effects, _NO_TESTS)
        database.register(levels=pa.concat_tables(by_level))
        tests = database.query(
            "group/many_levels", largest=training.entities.largest, cols=list(many)
        )
        return Design(effects, tests)


def design_of_interactions(
    design: Design, singles: Sequence[Counted], joint: Sequence[Layout]
) -> Design:
    """A tree may split on any of its columns, so it takes the largest of their effects."""
    cols = {own.layout.slots.column: col for col, own in enumerate(singles)}
    pairs = [(col, cols[axis.column]) for col, layout in enumerate(joint) for axis in layout.axes]
    members = pa.table(list(np.array(pairs).T), ["tree", "col"])
    with statistics_session() as database:
        database.register(effects=design.effects, members=members)
        return Design(database.query("group/joint_effects"), _NO_TESTS)


def _pooled(col: int, counted: Counted) -> tuple[View, pa.Table]:
    """A view with what no test reads at 0, missing at 1 and the pools after; and their table."""
    layout, sizes = counted.layout, counted.sizes
    pool = _runs(len(sizes), tuned.pools)
    if layout.pools:
        edges, sizes = layout.pools
        layout = replace(layout, slots=replace(layout.slots, edges=tuple(plain_list(edges))))
        pool = np.arange(len(sizes))
    elif layout.ordered and len(sizes) > tuned.pools:
        pool = np.floor(tuned.pools * _midranks(sizes)).astype(int)
    remap = np.append(np.zeros(1 - layout.slots.lowest, int), 2 + pool)
    remap[MISSING - layout.slots.lowest] = 1
    remap[UNSEEN - layout.slots.lowest] = 2 if layout.others else 0

    rows = np.bincount(1 + pool, sizes, minlength=2)
    pools = {
        "col": np.full(len(rows), col),
        "pool": np.arange(len(rows)),
        "midrank": pa.array(_midranks(rows), mask=np.full(len(rows), not layout.ordered)),
    }
    return View(layout.slots, remap), pa.table(pools)


def _levels(layout: Layout, most: int) -> View:
    """With the listed levels after all else: each alone, or in runs if there are over `most`."""
    slots = layout.slots
    if slots.highest <= most:
        return View(slots)
    others = np.arange(1 - slots.lowest)
    return View(slots, np.append(others, len(others) + _runs(slots.highest, most)))


def _runs(size: int, most: int) -> np.ndarray:
    return np.arange(size) * min(size, most) // max(size, 1)


def _midranks(sizes: np.ndarray) -> np.ndarray:
    return (np.cumsum(sizes) - sizes / 2) / max(sizes.sum(), 1)


def _by_pool(col: int, tally: Tally) -> pa.Table:
    """Every cell of the pools that hold rows, empty or not."""
    mass = tally.mass[1:]
    pool, replicate, code = np.indices(mass.shape, np.int32).reshape(3, -1)
    cells = {"pool": pool, "replicate": replicate, "class": code + 1, "mass": mass.ravel()}
    is_met = mass.sum(axis=(1, 2))[pool] > 0
    return pa.table({"col": np.full(len(pool), col), **cells}).filter(is_met)


def _by_level(col: int, mass: np.ndarray) -> pa.Table:
    """Only the cells that hold rows."""
    level, replicate = np.nonzero(np.einsum("lrc->lr", mass))
    cells = {"level": level, "replicate": replicate, "mass": lists(mass[level, replicate])}
    return pa.table({"col": np.full(len(level), col), **cells})
