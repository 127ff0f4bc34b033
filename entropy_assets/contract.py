"""All that an engine must give: `Rows`, a `Sample` of them, and the plain data that they exchange.

An engine touches rows, and knows nothing of the method. What it returns is bounded, however many
rows there are. The fit and the measures know nothing of any engine.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from entropy_assets.errors import DataError, listing
from entropy_assets.model import (
    SPLIT_COLUMN,
    Continuous,
    EncodeReport,
    Kind,
    Lookup,
    Slots,
    Written,
)
from entropy_assets.spelling import TEXT, ValueType, name_key
from entropy_assets.tables import Header

# Two rows: how often a value occurs, and how many distinct values occur that often.
Frequencies = np.ndarray
MOST_LEVELS_LISTED = 250_000
MOST_ROWS_COUNTED = 10_000_000_000  # by a frequency; the statements sum counts as decimals
EXAMPLES = 100
SCORE, COST = "score", "cost"


class Rows(Protocol):
    """A table, on some engine."""

    @property
    def table(self) -> Header: ...

    def sample(self, strata: Strata) -> Sample: ...

    def where(self, within: View, columns: Sequence[str]) -> Rows:
        """The rows at position 1, with at least these columns."""

    def examples(self, name: str) -> pa.Array:
        """The first `EXAMPLES` values of a column, as stored."""

    def zone(self, name: str) -> str | None:
        """The time zone that a column of times is stored with, if any."""

    def written(self) -> Written:
        """How the columns that have been read wrote their numbers and dates."""

    def carried_type(self, name: str) -> pa.DataType:
        """The type in which a column passes through."""

    def encode(self, encoding: Encoding) -> Any:
        """As the kind of table that was opened."""

    def write(self, encoding: Encoding, path: Path) -> EncodeReport: ...

    def audit(self, is_numeric: Mapping[str, bool]) -> dict[str, Audit]:
        """Of these columns of an encoded table, all of whose values it reads."""


class Sample(Protocol):
    """The rows that count, each with its class, weight and fold."""

    def survey(self, questions: Sequence[Question]) -> Iterable[Survey]: ...

    def tally(self, grids: Sequence[Sequence[View]]) -> Iterable[Tally]:
        """For each grid, the rows in its cells, with the last view's position changing fastest."""

    def overlaps(self, halves: Sequence[View]) -> np.ndarray:
        """By [class, a, b], the rows at position 1 in both views."""

    def repeats(
        self,
        columns: Sequence[Slots],
        shares: np.ndarray | None = None,
        apart: View | None = None,
    ) -> Repeats:
        """With `shares`, among about that part of each class's rows, each with all its copies.

        Rows at different positions of `apart` are different.
        """

    def draw(self, views: Sequence[View], chances: np.ndarray | None) -> Drawn:
        """Every row or, with `chances` by class, each with that chance × its frequency."""

    @property
    def class_weights(self) -> ClassWeights: ...


class Audit(NamedTuple):
    """The values that are null, NaN or infinite, and the range of a column's numbers."""

    unusable: int
    least: float = math.nan
    greatest: float = math.nan


class Folds(NamedTuple):
    """A row's fold is a hash of its `keys` or, with none, of its position."""

    keys: tuple[str, ...]
    number: int
    by_value: bool = False  # the keys are features, and may hold any number
    is_entity: bool = False  # if not, the rows that a frequency counts are dealt to the folds
    within: View | None = None  # only the rows at its position 1 take up a position


@dataclass(frozen=True)
class Strata:
    """Which rows count, and as what. The levels or intervals of `target` are the classes."""

    target: Slots | None = None
    weight: Slots | None = None
    folds: Folds | None = None
    frequency: Slots | None = None  # each row counts as this many, in surveys too
    within: View | None = None  # only its position 1 is read
    is_filtered: bool = False  # rows with no class, or a weight of 0, are left out
    has_spare_class: bool = False  # rows with no class count under one more, and may lack a weight
    continuous: Continuous | None = None  # the target is summed too

    @property
    def deals_frequency(self) -> bool:
        return bool(self.frequency and self.folds and not self.folds.is_entity)

    @property
    def shape(self) -> tuple[int, int]:
        """The folds and the classes."""
        classes = self.target.highest + self.has_spare_class if self.target else 1
        return self.folds.number if self.folds else 1, classes


@dataclass(frozen=True)
class Question:
    """What to learn of a column: its order if it holds numbers and has `ranks`, else its levels."""

    slots: Slots  # with no type yet
    kind: Kind | None = None  # as the user gave it, which may decide the type
    ranks: Callable[[int], np.ndarray] | None = None  # given the rows, the ranks wanted, from 0
    room: int = 0  # a column with no more distinct values gives them all
    is_target: bool = False  # any text may be a class, unless its `kind` is continuous
    describes: bool = False  # special codes count as values, and frequencies are wanted too


@dataclass(frozen=True)
class Order:
    """Some of a column's values, rising: its ends, its finite ends, and those at given ranks.

    Each holds the ranks from `below` up to `through`, and stands between `previous` and `next`.
    """

    rows: int
    is_complete: bool
    values: np.ndarray
    below: np.ndarray
    through: np.ndarray
    previous: np.ndarray
    next: np.ndarray

    def at(self, ranks: np.ndarray) -> np.ndarray:
        return self.values[np.searchsorted(self.through, ranks, "right")]


@dataclass(frozen=True)
class Survey:
    """Either an `order`, or distinct `values` as stored, with their `counts`."""

    type: ValueType
    order: Order | None = None
    values: pa.Array = field(default_factory=lambda: pa.array([], TEXT))
    counts: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    is_ordered: bool = False  # the values are an ordered category, lowest first
    # Of the values too rare to list; or, with an order that describes, of all.
    frequencies: Frequencies = field(default_factory=lambda: np.zeros((2, 0), np.int64))
    examples: pa.Array | None = None  # some values, where none may be listed
    markers: tuple[str, ...] = ()  # the texts that a text file used for missing


@dataclass(frozen=True, eq=False)
class View:
    """A column as positions from 0: its slots less the lowest, or those passed through `remap`."""

    slots: Slots
    remap: np.ndarray | None = None

    @property
    def size(self) -> int:
        return self.slots.size if self.remap is None else int(self.remap.max()) + 1

    @property
    def results(self) -> Sequence[int]:
        """The position of each slot, from the lowest."""
        return range(self.size) if self.remap is None else self.remap.tolist()


class Tally(NamedTuple):
    """By [cell, fold, class]. A row's mass is its weight as a whole number, or 1.

    A continuous target has two `sums`, in whole ticks: of its distances from the median, and of
    their squares. sql/scan/parts.sql defines both.
    """

    rows: np.ndarray
    mass: np.ndarray
    sums: Sequence[np.ndarray] = ()


class Drawn(NamedTuple):
    """By row. `mass` is as in a tally, and `times` is the row's frequency."""

    positions: list[np.ndarray]  # for each view
    stratum: np.ndarray  # the row's fold × the classes + its class
    mass: np.ndarray
    times: np.ndarray


class Repeats(NamedTuple):
    """How the rows repeat their values in some columns. Those with none at all are left out."""

    frequencies: Frequencies
    rows_by_class: np.ndarray
    distinct_by_class: np.ndarray
    repeated_by_class: np.ndarray  # the distinct rows that occur more than once in the class

    @property
    def rows(self) -> int:
        return int(self.frequencies[0] @ self.frequencies[1])

    @property
    def distinct(self) -> int:
        return int(self.frequencies[1].sum())

    @property
    def repeated(self) -> int:
        """The distinct rows that occur more than once."""
        return int(self.frequencies[1] @ (self.frequencies[0] > 1))

    @property
    def rows_each(self) -> float:
        """The mean, over rows, of the rows that agree with it, itself included."""
        size, times = self.frequencies.astype(float)
        return float(size**2 @ times) / self.rows if self.rows else 1.0


class ClassWeights(NamedTuple):
    """By [fold, class], the sums of the masses and of their squares."""

    mass: np.ndarray
    squares: np.ndarray
    heaviest: int  # the mass of the largest weight, and of its square
    sums: Sequence[np.ndarray] = ()  # as in a tally
    ticks: int = 1  # in the span of a continuous target, for each unit of mass


class Totals(NamedTuple):
    """How a scorecard's lookups add up. They hold whole ticks, so every engine's sums are equal.

    Each lookup gives every one of `bases`, and with `reasons` a `COST`: the ticks that it falls
    short of its best × the lookups + its place from the last; or 0.
    """

    version: str
    bases: dict[str, int]  # one for two classes, and else one for each
    ticks_in_a_point: int
    slope: float  # the log-odds in a tick
    intercept: float
    probabilities: tuple[str, ...]  # the name of each one's output
    reasons: tuple[str, ...]

    @property
    def is_binary(self) -> bool:
        return len(self.bases) == 1

    @property
    def names(self) -> list[str]:
        return [*self.probabilities, *([SCORE] if self.is_binary else []), *self.reasons]

    def refuse_names_of(self, carried: Iterable[str]) -> None:
        if taken := [own for own in carried if name_key(own) in map(name_key, self.names)]:
            raise DataError(
                f"The predictions would have two columns named {listing(taken)}. Rename that one."
            )


class Encoding(NamedTuple):
    """A plan to run. With `folds`, each row is encoded by its fold's variant.

    `split` gives each row its place in `SPLITS`. All but training rows take one more variant.
    """

    version: str
    plan: Sequence[Lookup]
    carried: Sequence[str]
    constants: Mapping[str, str]  # columns that come last, each with its one text
    folds: Folds | None = None
    split: View | None = None
    totals: Totals | None = None  # its outputs stand in place of the plan's

    @property
    def names(self) -> list[str]:
        own = (name for lookup in self.plan for name in lookup.names)
        outputs = self.totals.names if self.totals else own
        return [*self.carried, *([SPLIT_COLUMN] if self.split else []), *outputs, *self.constants]


def least_rows_listed(frequencies: Frequencies) -> int:
    """The fewest rows that a level needs, if at most MOST_LEVELS_LISTED are to be listed."""
    too_many = np.cumsum(frequencies[1][::-1])[::-1] > MOST_LEVELS_LISTED
    return int(frequencies[0][too_many].max(initial=0)) + 1


def heaviest_mass(rows: int) -> int:
    """As fine a scale as leaves room for the sum in 63 bits."""
    return 1 << min(62 - rows.bit_length(), 44)


def refuse_bad_weights(name: str, unusable_rows: int, largest: float | None) -> None:
    if unusable_rows:
        raise DataError(
            f"The weight {name!r} is missing, negative or infinite in {unusable_rows:,} rows. "
            "Give every row a weight of 0 or more."
        )
    if not largest:
        raise DataError(
            f"The weight {name!r} is zero in every row. Give some rows a weight above zero."
        )


def refuse_bad_frequencies(name: str, unusable_rows: int, total: float | None) -> None:
    if unusable_rows:
        raise DataError(
            f"The frequency {name!r} is missing, negative or not whole in {unusable_rows:,} rows. "
            "Give every row a count of 0 or more or, for sampling weights, use weight."
        )
    if not total:
        raise DataError(f"The frequency {name!r} is zero in every row. Give some rows a count.")
    if total > MOST_ROWS_COUNTED:
        raise DataError(
            f"The frequency {name!r} adds up to {total:.3g} rows, and the limit is "
            f"{MOST_ROWS_COUNTED:,}. Check that it holds counts; for amounts, use weight."
        )
