"""Counts rows by column, slot, fold and class, and lays the counts out as the tables that SQL reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa

from entropy_assets.fitting.layout import Layout
from entropy_assets.model.slots import UNSEEN, Slots


@dataclass(frozen=True, eq=False)
class View:
    """A column as positions from 0: its slots less the lowest, or those passed through `remap`."""

    slots: Slots
    remap: np.ndarray | None = None

    @property
    def size(self) -> int:
        return self.slots.size if self.remap is None else int(self.remap.max()) + 1


@dataclass(frozen=True)
class Tally:
    """Arrays of [cell, fold, class]. A row's mass is its weight as a whole number, so sums are exact; or 1."""

    rows: np.ndarray
    mass: np.ndarray


class RowCounter(Protocol):
    """The part of a fit that touches rows once they are profiled. An engine provides it."""

    heaviest: int  # the mass of the largest weight

    def class_weights(self) -> tuple[np.ndarray, np.ndarray]:
        """By [fold, class], the sum of the masses and of their squares, on the same scale."""

    def tally(self, grids: Sequence[Sequence[View]]) -> Iterator[Tally]:
        """For each grid, the rows in its cells, with the last view's position changing fastest."""

    def overlaps(self, halves: Sequence[View]) -> np.ndarray:
        """By [class, a, b], the rows at position 1 in both views."""


def heaviest_mass(rows: int) -> int:
    """As fine a scale as leaves room for the sum in 63 bits."""
    return 1 << min(62 - rows.bit_length(), 44)


def listed_cells(layout: Layout, tally: Tally) -> dict[str, np.ndarray]:
    """The cells that hold rows, and those that must be groups even if empty."""
    slots = layout.slots
    numbers = np.arange(len(tally.rows), dtype=np.int32) + (1 if layout.axes else slots.lowest)
    rows = np.einsum("sfc->sf", tally.rows)
    listed = rows > 0
    listed[((numbers < 0) | (not layout.gated and not layout.axes)) & (numbers != UNSEEN), 0] = True
    cells = np.flatnonzero(listed)
    at, fold = np.divmod(cells, rows.shape[1])
    # At fit, an unseen level is one that the layout left unlisted. The slot of the truly unseen stays empty.
    numbers[numbers == UNSEEN] = slots.highest + 1
    mass = tally.mass.reshape(rows.size, -1).take(cells, axis=0)
    found = {"slot": numbers[at], "fold": fold + 1, "rows": rows.take(cells), "mass": mass}
    unseen = {
        "slot": [UNSEEN],
        "fold": [1],
        "rows": [0],
        "mass": np.zeros((1, mass.shape[1]), np.int64),
    }
    return {name: np.concatenate([unseen[name], found[name]]) for name in found}


def as_tallies(by_column: Sequence[dict[str, np.ndarray]]) -> pa.Table:
    slot, fold, rows, mass = (
        np.concatenate([cells[name] for cells in by_column]) for name in by_column[0]
    )
    col = np.repeat(
        np.arange(len(by_column), dtype=np.int32), [len(cells["slot"]) for cells in by_column]
    )
    return pa.table(
        {
            "col": col,
            "slot": slot.astype(np.int32),
            "fold": fold.astype(np.int32),
            "rows": rows,
            "mass": lists(mass),
        }
    )


def as_class_weights(mass: np.ndarray, squares: np.ndarray) -> pa.Table:
    fold, class_index = np.indices(mass.shape).reshape(2, -1) + 1
    return pa.table(
        {"fold": fold, "class": class_index, "mass": mass.ravel(), "squares": squares.ravel()}
    )


def joint_counts(counter: RowCounter, pairs: Sequence[tuple[View, View]]) -> pa.Table:
    """The class masses in each occupied cell (a, b) of each pair."""
    parts = []
    for pair, ((_, second), tally) in enumerate(zip(pairs, counter.tally(pairs), strict=True)):
        mass = tally.mass.sum(axis=1)
        cells = np.flatnonzero(mass.any(axis=1))
        a, b = np.divmod(cells, second.size)
        parts.append(
            pa.table(
                {"pair": np.full(len(cells), pair), "a": a, "b": b, "mass": lists(mass[cells])}
            )
        )
    return pa.concat_tables(parts)


def lists(matrix: np.ndarray) -> pa.Array:
    return pa.ListArray.from_arrays(np.arange(len(matrix) + 1) * matrix.shape[1], matrix.ravel())
