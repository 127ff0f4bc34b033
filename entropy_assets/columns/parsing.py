"""Decides, on all its rows, whether a column of text holds numbers or dates, and reads them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.errors import DataError, listing
from entropy_assets.model import Reading, Written
from entropy_assets.spelling import TEXT, dates, marker_spellings, numbers, spelled
from entropy_assets.tables import TEXT_TYPES, Table, contiguous

Amounts = Literal["number", "datetime"]

_PROBED = 256
_MOST_STRAYS = 5
_MOST_NUMBERED_LEVELS = 40
_PLURAL: dict[Amounts, str] = {"number": "numbers", "datetime": "dates"}


@dataclass(frozen=True)
class Parsed:
    """`convention` is the decimal mark or date order, if a later batch could need it."""

    type: Amounts
    data: pa.Array
    convention: str | None = None
    is_percentage: bool = False


class _Strays(Exception):
    """Some values are not of the kind that was tried."""

    def __init__(self, values: pa.Array) -> None:
        self.distinct = pc.unique(values)
        rows = f"{len(values):,} {'row holds' if len(values) == 1 else 'rows hold'}"
        super().__init__(f"{rows} {listing(self.distinct[:1000].to_pylist())}")


class Parser:
    """What a column leaves open, such as the meaning of 1.234, others or the fit may settle."""

    def __init__(self, table: Table, reading: Reading, at_fit: Written) -> None:
        self._table, self._reading, self._at_fit = table, reading, at_fit
        self._markers = marker_spellings(reading.missing_values, among_numbers=True)
        # Without other evidence, a point is a decimal mark wherever programs write.
        self._points_are_usual = table.delimiter in (",", None)
        self._parse = {"number": self._numbers, "datetime": self._dates}
        self._convention = cache(self._convention_elsewhere)
        self.marks_missing_numbers = cache(self._marks_missing_numbers)

    def likely_kinds(self, text: pa.Array) -> Iterator[Amounts]:
        """Those that most of a few values fit, which passes over plain text cheaply."""
        probe = self._probe(text)
        return (
            kind
            for kind in _PLURAL
            if not len(probe) or 2 * _count_fitting(probe, kind) > len(probe)
        )

    def guess(self, name: str, text: pa.Array) -> Parsed | None:
        """The column as numbers or dates, if that is what all its values are."""
        if plain := self._plainly(text):
            return plain
        for kind in self.likely_kinds(text):
            values = self._cleaned(text)
            if values.null_count == len(values) or (kind == "number" and numbers.are_codes(values)):
                return None
            try:
                return self._parse[kind](name, values)
            except _Strays as strays:
                # To read numbers as levels, because of one odd cell, would be a silent misread.
                odd = len(strays.distinct)
                if odd <= _MOST_STRAYS and len(pc.unique(values)) - odd > _MOST_NUMBERED_LEVELS:
                    raise DataError(
                        f"Column {name!r} holds {_PLURAL[kind]}, except that {strays}. Mend those "
                        "rows, name such values in missing_values or in the column's special "
                        "codes, or give it kind=categorical."
                    ) from None
        return None

    def require(self, name: str, text: pa.Array, kind: Amounts) -> Parsed:
        if kind == "number" and (plain := self._plainly(text)):
            return plain
        try:
            return self._parse[kind](name, self._cleaned(text))
        except _Strays as strays:
            raise DataError(
                f"Column {name!r} must hold {_PLURAL[kind]}, but {strays}. "
                "Correct such values, or name them in missing_values."
            ) from None

    def markers_in(self, text: pa.Array) -> list[str]:
        """The texts among numbers or dates that are taken as missing."""
        found = spelled(pc.unique(text))
        return sorted(set(found.filter(pc.is_in(found, self._markers)).to_pylist()))

    def _cleaned(self, text: pa.Array) -> pa.Array:
        clean = spelled(text)
        absent = pc.is_in(clean, self._markers)
        return pc.if_else(absent, None, clean) if absent.true_count else clean

    def _plainly(self, text: pa.Array) -> Parsed | None:
        sample = _spread(text)
        clean = self._cleaned(sample)
        is_clean = clean.equals(sample.cast(TEXT))
        plain = numbers.plainly(text if is_clean else self._cleaned(text), clean.drop_null())
        if plain is None:
            return None
        needs_mark = pa.types.is_floating(plain.type) and not self._points_are_usual
        return Parsed("number", plain, "." if needs_mark else None)

    def _probe(self, text: pa.Array) -> pa.Array:
        return pc.unique(self._cleaned(_spread(text)).drop_null())

    def _numbers(self, name: str, values: pa.Array) -> Parsed:
        bare = numbers.undressed(values)
        fits = numbers.fits(bare)
        mark = self._settle(
            name, values, "number", fits, lambda: pc.match_substring_regex(bare, "[.,]")
        )
        parsed = numbers.parse(bare, mark or ".")
        signed = pc.match_substring(values, "%")
        unsigned = pc.and_not(pc.not_equal(parsed, 0), signed)
        if signed.true_count and unsigned.true_count:
            raise _two_ways(name, "number", values, signed, unsigned)
        is_usual = self._points_are_usual and not pc.match_substring(bare, ",").true_count
        needs_mark = mark == "," or not is_usual
        return Parsed("number", parsed, mark if needs_mark else None, signed.true_count > 0)

    def _dates(self, name: str, values: pa.Array) -> Parsed:
        is_open = self._reading.date_order == "auto" and name not in self._at_fit.conventions
        if is_open and dates.year_may_lead(values):
            raise DataError(
                f"Column {name!r} is ambiguous: the year of {values.drop_null()[0].as_py()!r} may "
                "come first. Write four-digit years, or set date_order if it does not."
            )
        read = dates.readings(values)
        fits = {order: pc.or_(own.is_valid(), values.is_null()) for order, own in read.items()}
        order = self._settle(name, values, "datetime", fits, lambda: pc.not_equal(*read.values()))
        return Parsed("datetime", read[order or "dmy"], order)

    def _settle(
        self,
        name: str,
        values: pa.Array,
        kind: Amounts,
        fits: dict[str, pa.Array],
        differs: Callable[[], pa.Array],
    ) -> str | None:
        """Which of two conventions the column follows; None if both read it alike."""
        possible = _possible(fits)
        option = "decimal" if kind == "number" else "date_order"
        if not possible:
            if len(strays := values.filter(pc.invert(pc.or_(*fits.values())))):
                raise _Strays(strays)
            raise _two_ways(name, kind, values, *map(pc.invert, fits.values()))
        if len(possible) == 1:
            return possible[0]
        if not len(doubtful := values.filter(differs())):
            return None
        given = getattr(self._reading, option)
        settled = given if given != "auto" else self._inferred(name, kind, doubtful[0].as_py())
        if settled in possible:
            return settled
        raise DataError(
            f"Column {name!r} of {self._table.origin} is ambiguous: {doubtful[0].as_py()!r} can be "
            "read in two ways, and nothing settles which. "
            f"Set {option} to {' or '.join(map(repr, possible))}."
        )

    def _inferred(self, name: str, kind: Amounts, example: str) -> str | None:
        elsewhere, at_fit = self._convention(kind), self._at_fit.conventions.get(name)
        if at_fit and self._at_fit.delimiter == self._table.delimiter:
            return at_fit if elsewhere in (None, at_fit) else None
        usual = kind == "number" and self._points_are_usual and "," not in example and at_fit != ","
        return elsewhere or ("." if usual else at_fit if kind == "datetime" else None)

    def _convention_elsewhere(self, kind: Amounts) -> str | None:
        columns = (self._cleaned(pc.unique(text)).drop_null() for text in self._columns_of(kind))
        options = (_possible(_fits(values, kind)) for values in columns)
        found = {possible[0] for possible in options if len(possible) == 1}
        return found.pop() if len(found) == 1 else None

    def _marks_missing_numbers(self, marker: str) -> bool:
        return any(marker in self.markers_in(text) for text in self._columns_of("number"))

    def _columns_of(self, kind: Amounts) -> Iterator[pa.Array]:
        for position in range(len(self._table.names)):
            column = contiguous(self._table.column_at(position))
            probe = self._probe(column) if column.type in TEXT_TYPES else ()
            if len(probe) and _count_fitting(probe, kind) == len(probe):
                yield column


def _possible(fits: dict[str, pa.Array]) -> list[str]:
    return [convention for convention, fit in fits.items() if not fit.false_count]


def _two_ways(name: str, kind: Amounts, values: pa.Array, *ways: pa.Array) -> DataError:
    one, other = (values.filter(way)[0].as_py() for way in ways)
    return DataError(
        f"Column {name!r} writes {_PLURAL[kind]} in two ways, as in {one!r} and {other!r}. "
        "Write them alike, or give the column kind=categorical."
    )


def _spread(text: pa.Array) -> pa.Array:
    """Values from all along the column."""
    if 2 * text.null_count > len(text):
        text = text.drop_null()
    sample = text.take(np.arange(0, len(text), max(len(text) // _PROBED, 1))).drop_null()
    return sample.dictionary_decode() if pa.types.is_dictionary(sample.type) else sample


def _fits(values: pa.Array, kind: Amounts) -> dict[str, pa.Array]:
    if kind == "number":
        return numbers.fits(numbers.undressed(values))
    return {order: moments.is_valid() for order, moments in dates.readings(values).items()}


def _count_fitting(values: pa.Array, kind: Amounts) -> int:
    return int(pc.or_(*_fits(values, kind).values()).true_count)
