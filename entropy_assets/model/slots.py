"""Slots: the numbered places that the values of a column fall into, and the tables that say which.

These tables are the one rule book. Arrays, exported SQL and Spark only look values up in them.

Slots and groups share one numbering. Observed values take 1 and up, and the rest have fixed
numbers, so a number means the same in every fold.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.spelling import (
    NUMERIC,
    TEXT,
    Number,
    ValueType,
    dates,
    loose,
    loose_spellings,
    lowered,
    marker_spellings,
    spelled,
)

MISSING = 0
UNSEEN = -1
FIRST_SPECIAL = -2


class Spellings(NamedTuple):
    """Texts and their slots. Where a text stands twice, the first counts."""

    texts: pa.Array
    slots: np.ndarray
    is_lowered: bool = False  # a value is `lowered` before it is looked up


class Numbers(NamedTuple):
    """A number takes the slot that `named` gives it, or else that of its interval."""

    named: dict[Number, int]
    edges: tuple[Number, ...] | None


@dataclass(frozen=True)
class Slots:
    """Intervals `(low, high]` between `edges`, a slot for each of `levels`, or a grid's `cells`."""

    column: str
    type: ValueType = "empty"
    edges: tuple[Number, ...] | None = None
    levels: pa.Array = field(default_factory=lambda: pa.array([], TEXT))
    special: dict[str, tuple[str, ...]] = field(default_factory=dict)
    missing_values: tuple[str, ...] | None = None
    has_decimal_comma: bool = False  # so the text 1.234 may be a whole number
    needs_zone: bool = False  # it was fitted in a zone, so a time with none is not in UTC
    was_narrow: bool = False  # it was fitted on float32, whose 0.1 widens to 0.10000000149
    labels: dict[str, str] = field(default_factory=dict)  # the level that each code stands for
    cells: int = 0

    @property
    def lowest(self) -> int:
        return UNSEEN - len(self.special)

    @property
    def highest(self) -> int:
        return self.cells or (len(self.levels) if self.edges is None else len(self.edges) + 1)

    @property
    def size(self) -> int:
        return self.highest - self.lowest + 1

    @property
    def every(self) -> range:
        return range(self.lowest, self.highest + 1)

    @property
    def is_numeric(self) -> bool:
        return self.type in NUMERIC

    @property
    def markers(self) -> pa.Array:
        return marker_spellings(self.missing_values, self.is_numeric)

    def spellings(self) -> Iterator[Spellings]:
        """The tables for `spelled` text. The first that holds a text decides its slot."""
        yield from (self._codes, self._levels) if self.special else (self._levels,)
        yield self._loose
        if self.labels:
            places = places_among(self.levels, spelled(pa.array([*self.labels.values()], TEXT)))
            yield Spellings(pa.array([*self.labels], TEXT), places)
        yield Spellings(self.markers, np.full(len(self.markers), MISSING))

    def numbers(self, *, narrow: bool = False) -> Numbers:
        """The tables for numbers and moments.

        A `narrow` column is of float32. It meets them rounded to that width, so 0.1 is at most 0.1.
        """
        # Most columns name nothing, and a wide table would feel the parsing.
        named = self._named if self.special or self.missing_values or len(self.levels) else {}
        if not (narrow or self.was_narrow):
            return Numbers(named, self.edges)
        rounded = {_narrowed(number): slot for number, slot in named.items()}
        edges = self.edges and tuple(map(_narrowed, self.edges))
        if narrow:
            return Numbers(rounded, edges)
        # A float32 of the fit may come back as it prints, or widened.
        return Numbers(
            named | rounded, edges and tuple(map(max, self.edges or (), edges, strict=True))
        )

    def of_text(self, texts: pa.Array) -> np.ndarray:
        """The slot of each `spelled` text."""
        found = np.where(texts.is_null(), MISSING, UNSEEN)
        for table in filter(lambda table: len(table.texts), self.spellings()):
            place = pc.index_in(lowered(texts) if table.is_lowered else texts, table.texts)
            listed = np.append(table.slots, UNSEEN)[place.fill_null(-1)]
            found = np.where(found == UNSEEN, listed, found)
            # The later tables are built only for a column that needs them.
            if UNSEEN not in found:
                break
        return found

    def of_values(self, values: pa.Array, value_type: ValueType) -> np.ndarray:
        """The slot of each value, of those that are named. For a column's distinct values."""
        if not self.is_numeric:
            return self.of_text(spelled(values, value_type))
        named = self.numbers(narrow=pa.types.is_float32(values.type)).named
        found = [named.get(value, UNSEEN) for value in values.to_pylist()]
        return np.where(values.is_null(nan_is_null=True), MISSING, np.array(found, int))

    def listed_levels(self) -> dict[str, int]:
        """`as_listed`, as a dict."""
        texts, slots, _ = self.as_listed
        found: dict[str, int] = {}
        for text, slot in zip(texts.to_pylist(), slots.tolist(), strict=True):
            found.setdefault(text, slot)
        return {text: slot for text, slot in found.items() if text and slot > MISSING}

    @cached_property
    def as_listed(self) -> Spellings:
        """The levels, with the slots that `of_text` gives them. Such text needs no cleaning."""
        texts = self._levels.texts
        return Spellings(texts, self.of_text(texts)) if self.special else self._levels

    @cached_property
    def _codes(self) -> Spellings:
        texts = [code for codes in self.special.values() for code in codes]
        slots = [
            FIRST_SPECIAL - at for at, codes in enumerate(self.special.values()) for _ in codes
        ]
        return Spellings(spelled(pa.array(texts, TEXT)), np.array(slots, int))

    @cached_property
    def _levels(self) -> Spellings:
        # A stored map may hold its levels in another Unicode form.
        return Spellings(spelled(self.levels), np.arange(1, len(self.levels) + 1))

    @cached_property
    def _loose(self) -> Spellings:
        tables = (self._codes, self._levels)
        texts, slots = zip(*(loose_spellings(own.texts, own.slots) for own in tables), strict=True)
        return Spellings(pa.concat_arrays(texts), np.concatenate(slots), is_lowered=True)

    @cached_property
    def _named(self) -> dict[Number, int]:
        """A number that is both missing and special is missing."""
        missing = pa.array(self.missing_values or (), TEXT)
        levels = self.levels if self.type == "datetime" else loose(self.levels)
        texts = pa.concat_arrays([missing, self._codes.texts.fill_null(""), levels])
        slots = [
            *[MISSING] * len(missing),
            *self._codes.slots.tolist(),
            *self._levels.slots.tolist(),
        ]
        if self.type == "datetime":
            found: Sequence[Number | None] = dates.named(texts)
        else:
            found = [dates.number_or_clock(text) for text in texts.to_pylist()]
        last_to_first = reversed(list(zip(found, slots, strict=True)))
        return {number: slot for number, slot in last_to_first if number is not None}


def _narrowed(number: Number) -> float:
    with np.errstate(over="ignore"):
        return float(np.float32(float(number)))


def places_among(levels: pa.Array, texts: pa.Array) -> np.ndarray:
    """The place of each text among `levels`, from 1, or else missing or unseen."""
    return Slots("", "text", levels=levels, missing_values=()).of_text(texts)


def strides_of(sizes: Sequence[int]) -> list[int]:
    """How far apart a grid's cells are along each axis."""
    return [prod(sizes[axis + 1 :]) for axis in range(len(sizes))]
