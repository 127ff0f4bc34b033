"""One pass over a column's values, to a summary whose size does not grow with the rows."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.engines.arrays import unmasked
from entropy_assets.model.slots import ValueType
from entropy_assets.sources import levels
from entropy_assets.sources.columns import Columns, Values


@dataclass(frozen=True)
class LevelCounts:
    """Every level in its natural order, with its rows. `markers` were taken as missing."""

    type: ValueType
    levels: pa.Array
    counts: np.ndarray
    ordered: bool = False
    markers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Gaps:
    """Places where a column could be cut: `ranks` values are at most `low`, and the next value is `high`."""

    rows: int
    distinct: int
    least: np.generic
    greatest: np.generic
    infinite: bool
    low: np.ndarray
    high: np.ndarray
    ranks: np.ndarray


def count_levels(
    columns: Columns, values: Values, keep: np.ndarray | None, is_target: bool = False
) -> LevelCounts:
    indices, spelled = values.coded()
    keep = _ordinary(values, keep)
    counts = np.bincount(indices if keep is None else indices[keep], minlength=len(spelled))
    marked = columns.markers_among(spelled).to_numpy(zero_copy_only=False)
    markers = tuple(sorted(set(spelled.filter(marked & (counts > 0)).to_pylist())))
    found, counts = levels.unified(spelled, counts * ~marked, short_codes_have_case=not is_target)
    ordered = pa.types.is_dictionary(values.data.type) and values.data.type.ordered
    order = pc.sort_indices(pc.index_in(found, spelled)) if ordered else None
    return in_natural_order(LevelCounts(values.type, found, counts, ordered, markers), order)


def in_natural_order(found: LevelCounts, order: pa.Array | None = None) -> LevelCounts:
    value_type, names = found.type, found.levels
    if not len(names):
        value_type = "empty"
    elif value_type == "text" and set(pc.utf8_lower(names[:3]).to_pylist()) <= {"true", "false"}:
        value_type, names = "boolean", pc.utf8_lower(names)
    if order is None:
        number = names.cast(pa.float64()) if value_type == "number" else pc.utf8_lower(names)
        order = pc.sort_indices(
            pa.table({"key": number, "name": names}), [("key", "ascending"), ("name", "ascending")]
        )
    return LevelCounts(
        value_type, names.take(order), found.counts[order.to_numpy()], found.ordered, found.markers
    )


def sorted_numbers(values: Values, keep: np.ndarray | None) -> np.ndarray:
    """The observed values, special codes aside."""
    data, present = unmasked(values.data)
    keep = _ordinary(values, keep)
    if keep is None and data.dtype.kind == "f":
        ordered = np.sort(data)  # NaN sorts last, which is cheaper than filtering it out
        return ordered if present is None else ordered[: np.count_nonzero(present)]
    keep = present if keep is None else keep if present is None else keep & present
    ordered = data.copy() if keep is None else data[keep]
    ordered.sort()
    return ordered


def find_gaps(ordered: np.ndarray, resolution: int) -> Gaps | None:
    """Every gap if there are few; else those on both sides of the values at `resolution` evenly spaced ranks."""
    finite = (
        ordered[np.searchsorted(ordered, -np.inf, "right") : np.searchsorted(ordered, np.inf)]
        if ordered.dtype.kind == "f"
        else ordered
    )
    if not len(finite):
        return None
    rows, infinite = len(ordered), len(finite) < len(ordered)
    if infinite:
        ordered = np.clip(ordered, finite[0], finite[-1])
    steps = ordered[1:] != ordered[:-1]
    distinct = 1 + np.count_nonzero(steps)
    if distinct <= resolution:
        ranks = 1 + np.flatnonzero(steps)
    else:
        marks = ordered[(np.arange(1, resolution) * rows - 1) // resolution]
        ranks = np.union1d(np.searchsorted(ordered, marks), np.searchsorted(ordered, marks, "right"))
        ranks = ranks[(ranks > 0) & (ranks < rows)]
    return Gaps(
        rows, int(distinct), finite[0], finite[-1], infinite, ordered[ranks - 1], ordered[ranks], ranks
    )


def _ordinary(values: Values, keep: np.ndarray | None) -> np.ndarray | None:
    if values.special is None:
        return keep
    return values.special == 0 if keep is None else keep & (values.special == 0)
