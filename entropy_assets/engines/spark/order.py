"""Exact order statistics of many columns in two passes, without sorting all their values.

The first pass is a fine histogram. The second looks inside the few bins that hold a wanted rank.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from entropy_assets.contract import Order, Question
from entropy_assets.engines.spark.table import SparkTable, collected

Fields = dict[str, np.ndarray]

_SAMPLE_ROWS = 10_000
_BINS_IN_ALL = 400_000  # more slow the first pass, and fewer make the second shuffle more
_MOST_BINS = 32_768  # between a column's quartiles
_SPAN = 1 << 26  # over twice the bins that the farthest number reaches
_WANTED = pa.schema(
    {"col": pa.int32(), "bin": pa.int64(), "room": pa.int64(), "ranks": pa.list_(pa.int64())}
)


def orders_of(table: SparkTable, frame: Any, asked: Mapping[str, Question]) -> dict[str, Order]:
    """`asked` is by the column of `frame`. They are all whole, or none; an empty one has none."""
    names = list(asked)
    columns = _scales(table, frame, names)
    shape = {"bins": int(np.clip(_BINS_IN_ALL / len(names), 1024, _MOST_BINS)), "span": _SPAN}
    histograms = _by_column(
        collected(table.sql("spark/bins", frame, columns=columns, **shape)), "bin"
    )
    wanted, sought = [], {}
    for col, bins in histograms.items():
        bins["below"] = np.cumsum(bins["row_count"]) - bins["row_count"]
        sought[col], to_open = _bins_sought(bins, asked[names[col]])
        wanted += [{"col": col, **each} for each in to_open]
    inside = {}
    if wanted:
        opened = table.sql(
            "spark/ranks",
            frame,
            columns=[columns[col] for col in dict.fromkeys(own["col"] for own in wanted)],
            wanted=pa.Table.from_pylist(wanted, _WANTED),
            any_room=any(own["room"] >= 0 for own in wanted),
            **shape,
        )
        inside = _by_column(collected(opened), "x")
    return {
        names[col]: _order(
            table, asked[names[col]].slots.column, bins, sought[col], inside.get(col)
        )
        for col, bins in histograms.items()
    }


def _bins_sought(bins: Fields, question: Question) -> tuple[np.ndarray, list[dict[str, Any]]]:
    """The bins that hold a wanted rank or, if there is room, all; and those of them to open."""
    below, through = bins["below"], bins["below"] + bins["row_count"]
    finite = np.isfinite(bins["least"]) | np.isfinite(bins["greatest"])
    ends = np.r_[0, below[finite][:1], through[finite][-1:] - 1, through[-1] - 1]
    ranks = np.union1d(ends, question.ranks(int(through[-1])) if question.ranks else ends)
    homes = np.searchsorted(through, ranks, "right")
    mixed = bins["least"] < bins["greatest"]
    has_room = len(mixed) <= question.room
    sought = np.arange(len(mixed)) if has_room else np.unique(homes)
    room = question.room - int(np.count_nonzero(~mixed)) if has_room else -1
    starts, stops = (np.searchsorted(homes, sought, side) for side in ("left", "right"))
    return sought, [
        {"bin": bins["bin"][at], "room": room, "ranks": (ranks[start:stop] - below[at]).tolist()}
        for at, start, stop in zip(sought, starts, stops, strict=True)
        if mixed[at]
    ]


def _order(
    table: SparkTable, name: str, bins: Fields, sought: np.ndarray, inside: Fields | None
) -> Order:
    least, greatest = bins["least"], bins["greatest"]
    home = sought[least[sought] == greatest[sought]]
    found = dict.fromkeys(("x", "previous", "next"), least[home])
    found |= {"below": np.zeros_like(home), "through": bins["row_count"][home]}
    if inside:
        home = np.append(home, np.searchsorted(bins["bin"], inside["bin"]))
        found = {field: np.append(own, inside[field]) for field, own in found.items()}
    values, below, through = (
        found["x"],
        *(bins["below"][home] + found[k] for k in ("below", "through")),
    )
    # A value at an end of its bin stands beside itself, and has its neighbour in the next bin.
    previous = np.where(
        found["previous"] == values, greatest.take(home - 1, mode="clip"), found["previous"]
    )
    following = np.where(found["next"] == values, least.take(home + 1, mode="clip"), found["next"])
    rising, rows = np.argsort(below), int(bins["row_count"].sum())
    values, previous, following = (
        table.in_stored_width(name, each[rising]) for each in (values, previous, following)
    )
    is_complete = (through - below).sum() == rows
    return Order(
        rows, bool(is_complete), values, below[rising], through[rising], previous, following
    )


def _scales(table: SparkTable, frame: Any, names: list[str]) -> list[dict[str, str]]:
    """The `columns` of sql/spark/parts.sql."""
    first_rows = frame.select(*names).limit(_SAMPLE_ROWS)
    quartiles = np.zeros((len(names), 3))
    for row in collected(table.sql("spark/scales", first_rows, names=names)).to_pylist():
        quartiles[row["col"]] = row["quartiles"]
    low, centres, high = np.nan_to_num(quartiles, posinf=0, neginf=0).T
    factors = 1 / np.where(high - low > 1e-300, high - low, 1)
    return [
        {
            "name": name,
            "middle": f"{col * _SPAN + _SPAN // 2}L",
            "centre": f"{float(centres[col])!r}D",
            "factor": f"{float(factors[col])!r}D",
        }
        for col, name in enumerate(names)
    ]


def _by_column(rows: pa.Table, rising: str) -> dict[int, Fields]:
    rows = rows.sort_by([("col", "ascending"), (rising, "ascending")])
    fields = {name: rows[name].to_numpy() for name in rows.column_names}
    cols, starts, sizes = np.unique(fields["col"], return_index=True, return_counts=True)
    return {
        int(col): {name: each[start : start + size] for name, each in fields.items()}
        for col, start, size in zip(cols, starts, sizes, strict=True)
    }
