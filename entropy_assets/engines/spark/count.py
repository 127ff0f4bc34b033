"""Counts rows on the cluster. Only the counts come back."""

from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import Any

import numpy as np
import pyarrow as pa

from entropy_assets.engines.spark.table import SparkTable, collected
from entropy_assets.export.dialects import SPARK
from entropy_assets.export.locate import is_numeric, text_keys
from entropy_assets.fitting.tallies import Tally, View, heaviest_mass
from entropy_assets.model.slots import MISSING, strides_of

_KNOWN = pa.schema({"grid": pa.int32(), "key": pa.string(), "position": pa.int64()})


class SparkCounter:
    """`stratum` is an expression for fold × classes + class, and `weight` one for the weight over the largest."""

    def __init__(
        self,
        table: SparkTable,
        frame: Any,
        rows: int,
        stratum: str,
        shape: tuple[int, int],
        weight: str | None,
    ) -> None:
        self._table, self._shape, self._weighted = table, shape, weight is not None
        self.heaviest = heaviest_mass(rows) if weight else 1
        masses = (
            f"cast(greatest(rint({w} * {self.heaviest}D), 1) as bigint)" if weight else "1L"
            for w in (weight, f"(({weight}) * ({weight}))")
        )
        self._frame = frame.selectExpr(
            "*", f"{stratum} as stratum", *map("{} as {}".format, masses, ("mass", "square"))
        )
        self._class_weights: tuple[np.ndarray, np.ndarray] | None = None

    def class_weights(self) -> tuple[np.ndarray, np.ndarray]:
        if self._class_weights is None:
            sums = collected(self._frame.groupBy("stratum").sum("mass", "square"))
            totals = np.zeros((2, prod(self._shape)), np.int64)
            totals[:, sums["stratum"].to_numpy()] = (
                sums["sum(mass)"].to_numpy(),
                sums["sum(square)"].to_numpy(),
            )
            self._class_weights = totals[0].reshape(self._shape), totals[1].reshape(self._shape)
        return self._class_weights

    def tally(self, grids: Sequence[Sequence[View]]) -> Iterator[Tally]:
        positions: dict[View, str] = {}
        strata = prod(self._shape)
        codes, texts, known = [], [], []
        for number, grid in enumerate(grids):
            slots = grid[0].slots
            if len(grid) == 1 and grid[0].remap is None and not is_numeric(slots):
                keys, folded = text_keys(slots, self._table.markers)
                known += [
                    {"grid": number, "key": key, "position": slot - slots.lowest}
                    for key, slot in keys.items()
                ]
                texts.append(
                    (number, self._table.as_text(slots.column), str(folded), MISSING - slots.lowest)
                )
            else:
                strides = strides_of([view.size for view in grid])
                names = [positions.setdefault(view, f"p{len(positions)}") for view in grid]
                cell = " + ".join(map("{}L * {}".format, strides, names))
                codes.append(f"{number << 40}L + ({cell}) * {strata} + stratum")
        frame = self._with_positions(positions)
        shape = {
            "strata": strata,
            "weighted": self._weighted,
            "cleaned": SPARK.cleaned_text("level"),
        }
        listed = {"known": pa.Table.from_pylist(known, _KNOWN)} if texts else {}
        counted = self._table.sql("spark/count", frame, codes=codes, texts=texts, **shape, **listed)
        found = collected(counted).sort_by("grid")
        grid_of, cell, rows, mass = (column.to_numpy() for column in found.columns)
        for number, grid in enumerate(grids):
            own = slice(*np.searchsorted(grid_of, [number, number + 1]))
            totals = np.zeros((2, prod(view.size for view in grid) * strata), np.int64)
            totals[:, cell[own]] = rows[own], mass[own]
            yield Tally(*totals.reshape(2, -1, *self._shape))

    def overlaps(self, halves: Sequence[View]) -> np.ndarray:
        classes = self._shape[1]
        names = {view: f"p{at}" for at, view in enumerate(halves)}
        frame = self._with_positions(names)
        frame = frame.withColumn("stratum", frame["stratum"] % classes)
        found = collected(self._table.sql("spark/overlaps", frame, halves=list(names.values())))
        overlaps = np.zeros((classes, len(halves), len(halves)), np.int64)
        *where, rows = (column.to_numpy() for column in found.columns)
        overlaps[tuple(where)] = rows
        return overlaps

    def _with_positions(self, names: Mapping[View, str]) -> Any:
        table = self._table
        values = (f"{table.cleaned(view.slots)} as v{name}" for view, name in names.items())
        results = {
            view: range(view.slots.size) if view.remap is None else view.remap.tolist()
            for view in names
        }
        positions = (
            f"{table.located(view.slots, results[view], f'v{name}')} as {name}"
            for view, name in names.items()
        )
        stratum = f"{SPARK.apart.format('known_stratum')} as stratum"
        return (
            self._frame.withColumnRenamed("stratum", "known_stratum")
            .selectExpr("*", *values)
            .selectExpr("*", stratum, *positions)
        )
