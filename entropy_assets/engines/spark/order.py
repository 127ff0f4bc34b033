"""Exact order statistics of many columns in two passes, without sorting or shuffling all their values."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.engines.spark.table import SparkTable, collected

_SAMPLE_ROWS = 10_000
_CELLS_IN_ALL = 400_000


@dataclass(frozen=True)
class Order:
    """Some of a column's values in order: each holds the ranks from `below` up to `through`, counted from 0."""

    rows: int
    distinct: int  # exact if every value is here, and else a lower bound
    infinite: bool
    values: np.ndarray
    below: np.ndarray
    through: np.ndarray
    previous: np.ndarray
    next: np.ndarray

    def at(self, ranks: np.ndarray) -> np.ndarray:
        return self.values[np.searchsorted(self.through, ranks, "right")]


def order_statistics(
    table: SparkTable,
    frame: Any,
    expressions: Mapping[str, str],
    ranks: Callable[[str, int], np.ndarray],
    room: Callable[[str], int] = lambda name: 0,
) -> dict[str, Order]:
    """For each column, its ends and the values at `ranks(name, rows)`; or all, if there are at most `room(name)`."""
    found: dict[str, Order] = {}
    for whole in (True, False):
        family = {name: text for name, text in expressions.items() if table.is_whole(name) == whole}
        if family:
            found |= _of_family(table, frame, family, ranks, room)
    return found


def _of_family(
    table: SparkTable,
    frame: Any,
    family: dict[str, str],
    ranks: Callable[[str, int], np.ndarray],
    room: Callable[[str], int],
) -> dict[str, Order]:
    names, shape = (
        list(family),
        {"columns": list(family.values()), "scales": _scales(frame, list(family.values()))},
    )
    histogram = collected(table.sql("spark/cells", frame, **shape)).sort_by(
        [("col", "ascending"), ("cell", "ascending")]
    )
    cells = dict(_by_column(histogram))
    wanted, sought = [], {}
    for col, own in cells.items():
        through = np.cumsum(own["row_count"])
        own["below"] = through - own["row_count"]
        finite = np.flatnonzero(np.isfinite(own["least"]) | np.isfinite(own["greatest"]))
        ends = [own["below"][finite[0]], through[finite[-1]] - 1] if len(finite) else []
        marks = np.unique(
            np.concatenate(
                [np.ravel(ranks(names[col], int(through[-1]))), ends, [0, through[-1] - 1]]
            )
        ).astype(np.int64)
        homes = np.searchsorted(through, marks, "right")
        mixed = own["least"] < own["greatest"]
        spare = (
            room(names[col]) - np.count_nonzero(~mixed) if len(mixed) <= room(names[col]) else -1
        )
        sought[col] = np.arange(len(mixed)) if spare >= 0 else np.unique(homes)
        starts, stops = (
            np.searchsorted(homes, sought[col]),
            np.searchsorted(homes, sought[col], "right"),
        )
        wanted += [
            {
                "col": col,
                "cell": own["cell"][at],
                "room": int(spare),
                "ranks": (marks[a:b] - own["below"][at]).tolist(),
            }
            for at, a, b in zip(sought[col], starts, stops, strict=True)
            if mixed[at]
        ]
    inside = {}
    if wanted:
        listed = pa.Table.from_pylist(
            wanted,
            pa.schema(
                {
                    "col": pa.int32(),
                    "cell": pa.int64(),
                    "room": pa.int64(),
                    "ranks": pa.list_(pa.int64()),
                }
            ),
        )
        any_room = any(cell["room"] >= 0 for cell in wanted)
        refined = collected(
            table.sql("spark/ranks", frame, wanted=listed, any_room=any_room, **shape)
        )
        inside = dict(
            _by_column(
                _with_neighbour_flags(refined).sort_by([("col", "ascending"), ("x", "ascending")])
            )
        )
    return {names[col]: _order(own, sought[col], inside.get(col)) for col, own in cells.items()}


def _with_neighbour_flags(refined: pa.Table) -> pa.Table:
    """A value at the end of its cell has its neighbour in the next cell; here it stands in for that itself."""
    for side in ("previous", "next"):
        refined = refined.set_column(
            refined.schema.get_field_index(side), side, pc.coalesce(refined[side], refined["x"])
        )
    return refined


def _order(
    cells: dict[str, np.ndarray], sought: np.ndarray, inside: dict[str, np.ndarray] | None
) -> Order:
    least, greatest = cells["least"], cells["greatest"]
    single = sought[least[sought] == greatest[sought]]
    home, values, below = single, least[single], cells["below"][single]
    through, previous, following = below + cells["row_count"][single], values, values
    distinct = len(least) + int(np.count_nonzero(least < greatest))
    if inside:
        own = np.searchsorted(cells["cell"], inside["cell"])
        first = np.unique(own, return_index=True)[1]
        distinct += int((inside["values_in_cell"][first] - 2).sum())
        if len(sought) == len(least) and len(first) < np.count_nonzero(least < greatest):
            distinct = np.iinfo(
                np.int32
            ).max  # some cells were held back, so there was no room for all
        home, values = np.append(home, own), np.append(values, inside["x"])
        below, through = (
            np.append(kept, cells["below"][own] + inside[k])
            for kept, k in ((below, "below"), (through, "through"))
        )
        previous, following = (
            np.append(previous, inside["previous"]),
            np.append(following, inside["next"]),
        )
    previous = np.where(previous == values, greatest[np.maximum(home - 1, 0)], previous)
    following = np.where(
        following == values, least[np.minimum(home + 1, len(least) - 1)], following
    )
    order = np.argsort(below)
    infinite = bool(np.isinf([least[0], greatest[-1]]).any())
    rows = int(cells["row_count"].sum())
    return Order(
        rows,
        int(distinct),
        infinite,
        *(each[order] for each in (values, below, through, previous, following)),
    )


def _scales(frame: Any, columns: list[str]) -> dict[str, Any]:
    quartiles = [
        f"percentile_approx(cast({column} as double), array(0.25, 0.5, 0.75), 100)"
        for column in columns
    ]
    found = np.array(
        [each or [0, 0, 0] for each in frame.limit(_SAMPLE_ROWS).selectExpr(*quartiles).first()],
        float,
    )
    low, centre, high = np.nan_to_num(found, posinf=0, neginf=0).T
    factors = 1 / np.where(high - low > 1e-300, high - low, 1)
    cells = int(np.clip(_CELLS_IN_ALL / len(columns), 1024, 32_768))
    return {
        "centres": [f"{c!r}D" for c in centre.tolist()],
        "factors": [f"{f!r}D" for f in factors.tolist()],
        "cells": cells,
        "span": 1 << 26,  # over twice the cells that the largest double reaches
    }


def _by_column(rows: pa.Table) -> list[tuple[int, dict[str, np.ndarray]]]:
    fields = {name: rows[name].to_numpy() for name in rows.column_names}
    cols, starts = np.unique(fields["col"], return_index=True)
    stops = [*starts[1:], len(rows)][: len(starts)]
    return [
        (int(col), {name: each[a:b] for name, each in fields.items()})
        for col, a, b in zip(cols, starts, stops, strict=True)
    ]
