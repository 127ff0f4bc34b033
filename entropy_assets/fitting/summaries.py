"""What an engine learns of a column in one pass. A summary's size does not grow with the rows."""

from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.model.slots import ValueType
from entropy_assets.model.spec import ColumnSpec
from entropy_assets.spelling import levels

MOST_LEVELS_LISTED = 250_000
QUARTILES = (0, 0.25, 0.5, 0.75, 1)

# Two rows: how often a value occurs, and how many distinct values occur that often.
Frequencies = np.ndarray


@dataclass(frozen=True)
class LevelCounts:
    """Levels in their natural order, with their rows. `unlisted` counts those too rare to be among them."""

    type: ValueType
    levels: pa.Array
    counts: np.ndarray
    ordered: bool = False
    markers: tuple[str, ...] = ()  # texts that were taken as missing
    unlisted: Frequencies = field(default_factory=lambda: np.zeros((2, 0), np.int64))
    examples: pa.Array | None = None  # some levels, where none may be listed

    @property
    def frequencies(self) -> Frequencies:
        return np.hstack([self.unlisted, np.unique(self.counts, return_counts=True)])

    @property
    def distinct(self) -> int:
        return len(self.counts) + int(self.unlisted[1].sum())

    @property
    def rows(self) -> int:
        return int(self.counts.sum() + self.unlisted[0] @ self.unlisted[1])


@dataclass(frozen=True)
class Gaps:
    """Places where a column could be cut: `ranks` of its `rows` are at most `low`, and the next is `high`."""

    rows: int
    distinct: int
    infinite: bool
    serial: bool  # whole numbers, each once, and nearly consecutive
    low: np.ndarray
    high: np.ndarray
    ranks: np.ndarray


@dataclass(frozen=True)
class Spread:
    """For each of `QUARTILES`, the values at the ranks that `quartile_ranks` gives."""

    quartiles: np.ndarray
    frequencies: Frequencies
    markers: tuple[str, ...] = ()


class Survey(Protocol):
    """One column, as an engine sees it. `gaps` and `levels` cover the counted rows, special codes aside."""

    type: ValueType

    def observed(self) -> bool: ...

    def gaps(self, resolution: int) -> Gaps | None:
        """Every gap if there are at most `resolution` values; else those beside each of `marked_ranks`."""

    def levels(self, *, every_row: bool = False) -> LevelCounts: ...

    def spread(self) -> Spread:
        """Of every row."""


class Surveyor(Protocol):
    rows: int

    def survey(self, name: str, options: ColumnSpec) -> Survey: ...


def marked_ranks(rows: int, resolution: int) -> np.ndarray:
    """Evenly spaced ranks, from 0."""
    return (np.arange(1, resolution) * rows - 1) // resolution


def quartile_ranks(rows: int) -> np.ndarray:
    places = np.array(QUARTILES) * (rows - 1)
    return np.column_stack([np.floor(places), np.ceil(places)]).astype(np.int64)


def is_serial(rows: int, distinct: int, least: float, greatest: float) -> bool:
    """Short of knowing that the values are whole."""
    return rows == distinct and rows - 1 <= greatest - least <= 10 * rows


def least_rows_listed(frequencies: Frequencies) -> int:
    """The fewest rows that a level needs, if at most MOST_LEVELS_LISTED are to be listed."""
    too_many = np.cumsum(frequencies[1][::-1])[::-1] > MOST_LEVELS_LISTED
    return int(frequencies[0][too_many].max(initial=0)) + 1


def tidied(raw: LevelCounts, marked: np.ndarray, *, is_target: bool) -> LevelCounts:
    """Without blanks and `marked` texts, with one spelling of each level, and in order."""
    markers = tuple(sorted(set(raw.levels.filter(marked & (raw.counts > 0)).to_pylist())))
    names, counts = levels.unified(
        raw.levels, raw.counts * ~marked, short_codes_have_case=not is_target
    )
    value_type = raw.type if len(names) or raw.unlisted.size else "empty"
    if raw.ordered:
        order = pc.sort_indices(pc.index_in(names, raw.levels))
    else:
        key = names.cast(pa.float64()) if value_type == "number" else pc.utf8_lower(names)
        order = pc.sort_indices(
            pa.table({"key": key, "name": names}), [("key", "ascending"), ("name", "ascending")]
        )
    if (
        value_type == "text"
        and len(names)
        and set(pc.utf8_lower(names[:3]).to_pylist()) <= {"true", "false"}
    ):
        value_type, names = "boolean", pc.utf8_lower(names)
    return replace(
        raw,
        type=value_type,
        levels=names.take(order),
        counts=counts[order.to_numpy()],
        markers=markers,
    )
