"""Reads a column of text as numbers or dates, in the one convention that all its rows follow."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.errors import DataError, listing
from entropy_assets.model import Reading, Written
from entropy_assets.progress import log
from entropy_assets.spelling import TEXT, centuries, dates, marker_spellings, numbers, spelled
from entropy_assets.spelling.months import MONTH_BEGINS
from entropy_assets.tables import TEXT_TYPES, Table, contiguous

Amounts = Literal["number", "datetime", "clock"]
PLURAL: dict[Amounts, str] = {"number": "numbers", "datetime": "dates", "clock": "times of day"}

_PROBED = 256
# It starts with a digit, a sign, a currency or a month, or it has several numbers.
_MAY_BE_AN_AMOUNT = (
    rf"(?i)^[^a-z]*\d|^[a-z]{{1,3}}[^a-z\d].*\d|^[a-z]{{3}}\d|^\W?inf|^({MONTH_BEGINS})|\d\D+\d"
)


@dataclass(frozen=True)
class Parsed:
    """`convention` is the decimal mark or date order, if a later batch could need it."""

    type: Literal["number", "datetime"]
    data: pa.Array
    convention: str | None = None
    is_percentage: bool = False
    zone: str | None = None
    is_clock: bool = False


class Strays(Exception):
    """Some `values` are not of the kind that was tried."""

    def __init__(self, values: pa.Array) -> None:
        self.values = values
        rows = f"{len(values):,} {'row holds' if len(values) == 1 else 'rows hold'}"
        super().__init__(f"{rows} {listing(pc.unique(values)[:1000].to_pylist(), 10)}")


class Parser:
    """The fit or other columns may settle what a column leaves open, such as 03/04/2026."""

    def __init__(self, table: Table, reading: Reading, at_fit: Written | None = None) -> None:
        self._table, self._reading = table, reading
        self._at_fit, self._is_fit = at_fit or Written(), at_fit is None
        self._markers = marker_spellings(reading.missing_values, among_numbers=True)
        # Without other evidence, a point is a decimal mark wherever programs write.
        self._points_are_usual = table.delimiter in (",", None)
        self._convention = cache(self._convention_elsewhere)

    def likely_kinds(self, text: pa.Array) -> Iterator[Amounts]:
        """Those that most of a few rows fit, which passes over plain text cheaply."""
        probe = self.cleaned(_spread(text)).drop_null()
        if 2 * pc.match_substring_regex(probe, _MAY_BE_AN_AMOUNT).true_count <= len(probe):
            return
        for kind in PLURAL:
            fitting = _fitting(probe, kind)
            if kind == "datetime":
                fitting = pc.or_(fitting, dates.look_like_dates(probe))
            if 2 * fitting.true_count > len(probe):
                yield kind

    def parse(self, name: str, values: pa.Array, kind: Amounts) -> Parsed:
        """`values` are `cleaned`. If some are not of that kind, it raises `Strays`."""
        parse = {"number": self._numbers, "datetime": self._dates, "clock": self._clocks}
        return parse[kind](name, values)

    def require(self, name: str, text: pa.Array, kind: Amounts) -> Parsed:
        if kind == "number" and name in self._at_fit.clocks:
            kind = "clock"
        if kind == "number" and (plain := self.plainly(text)):
            return plain
        try:
            return self.parse(name, self.cleaned(text), kind)
        except Strays as strays:
            raise DataError(
                f"Column {name!r} must hold {PLURAL[kind]}, but {strays}. "
                "Correct such values, or name them in missing_values."
            ) from None

    def markers_in(self, text: pa.Array) -> list[str]:
        """The texts among numbers or dates that are taken as missing."""
        found = spelled(pc.unique(text))
        return sorted(set(found.filter(pc.is_in(found, self._markers)).to_pylist()))

    def cleaned(self, text: pa.Array) -> pa.Array:
        clean = spelled(text)
        absent = pc.is_in(clean, self._markers)
        return pc.if_else(absent, None, clean) if absent.true_count else clean

    def plainly(self, text: pa.Array) -> Parsed | None:
        """The quick way, for numbers as a program writes them."""
        sample = _spread(text)
        clean = self.cleaned(sample)
        is_clean = clean.equals(sample.cast(TEXT))
        plain = numbers.plainly(text if is_clean else self.cleaned(text), clean.drop_null())
        if plain is None:
            return None
        needs_mark = pa.types.is_floating(plain.type) and not self._points_are_usual
        return Parsed("number", plain, "." if needs_mark else None)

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

    def _clocks(self, name: str, values: pa.Array) -> Parsed:
        seconds = dates.seconds_of_day(values)
        if seconds.null_count > values.null_count:
            raise Strays(values.filter(seconds.is_null()).drop_null())
        return Parsed("number", seconds, is_clock=True)

    def _dates(self, name: str, values: pa.Array) -> Parsed:
        if (plain := dates.plainly(values)) is not None:
            zone = dates.zone_of(values) if plain.type.tz else dates.NO_ZONE
            return Parsed("datetime", plain.cast(pa.int64()), zone=zone)
        days, times = dates.days_and_times(values)
        read = dates.readings_of(days, times, self._first_year(name, days.dictionary))
        fits = {order: pc.or_(own.is_valid(), values.is_null()) for order, own in read.items()}
        order = self._settle(name, values, "datetime", fits, lambda: pc.not_equal(*read.values()))
        return Parsed("datetime", read[order or "dmy"], order, zone=self._zone(name, values, times))

    def _first_year(self, name: str, days: pa.Array) -> int:
        if not (years := centuries.short_years(days)):
            return centuries.USUAL
        first_year = (
            centuries.from_short_years(years)
            if self._is_fit
            else self._at_fit.centuries.get(name, centuries.USUAL)
        )
        is_open = self._reading.date_order == "auto" and name not in self._at_fit.conventions
        if is_open and centuries.year_may_lead(days):
            doubt, remedy = "may come first", ", or set date_order if it does not"
        elif self._is_fit and centuries.may_lack_years(days):
            doubt, remedy = "may be a day", ", or give the column kind=categorical"
        elif first_year == centuries.UNKNOWN:
            doubt, remedy = "may lie in either century", ""
        else:
            if self._is_fit and first_year != centuries.USUAL:
                _tell_century(name, years, first_year)
            return first_year
        example = next(day for day in days.to_pylist() if centuries.short_years(pa.array([day])))
        raise DataError(
            f"Column {name!r} is ambiguous: the year of {example!r} {doubt}. "
            f"Write four-digit years{remedy}."
        )

    def _zone(self, name: str, values: pa.Array, times: pa.DictionaryArray) -> str:
        """Beside times in UTC, those with no zone are taken to be in it too."""
        zone = dates.zone_of(times.dictionary)
        if zone == dates.OFFSETS or (zone == dates.UTC and self._at_fit.local_zone(name)):
            is_zoned = pc.match_substring_regex(values, dates.ENDS_IN_OFFSET)
            if is_zoned.false_count:
                raise _two_ways(name, "datetime", values, is_zoned, pc.invert(is_zoned))
        return zone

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
                raise Strays(strays)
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
        """Other columns may settle a reading or cast doubt on it, but never change it."""
        at_fit, elsewhere = self._at_fit.conventions.get(name), self._convention(kind)
        if at_fit and (kind == "datetime" or self._at_fit.delimiter == self._table.delimiter):
            alone: str | None = at_fit
        else:
            is_usual = self._points_are_usual and "," not in example and at_fit != ","
            alone = "." if kind == "number" and is_usual else None
        return None if alone and elsewhere and alone != elsewhere else alone or elsewhere

    def _convention_elsewhere(self, kind: Amounts) -> str | None:
        columns = (self.cleaned(pc.unique(text)).drop_null() for text in self._columns_of(kind))
        options = (_possible(_fits(values, kind)) for values in columns)
        found = {possible[0] for possible in options if len(possible) == 1}
        return found.pop() if len(found) == 1 else None

    def _columns_of(self, kind: Amounts) -> Iterator[pa.Array]:
        for position in range(len(self._table.names)):
            column = contiguous(self._table.column_at(position))
            if column.type in TEXT_TYPES and kind in self.likely_kinds(column):
                yield column


def _tell_century(name: str, years: list[int], first_year: int) -> None:
    log.warning(
        "Column %r has years of two digits, which are read as %d to %d. "
        "If that is the wrong century, write four digits.",
        name,
        first_year,
        first_year + max((year - first_year) % 100 for year in years),
    )


def _possible(fits: dict[str, pa.Array]) -> list[str]:
    return [convention for convention, fit in fits.items() if not fit.false_count]


def _two_ways(name: str, kind: Amounts, values: pa.Array, *ways: pa.Array) -> DataError:
    one, other = (values.filter(way)[0].as_py() for way in ways)
    return DataError(
        f"Column {name!r} writes {PLURAL[kind]} in two ways, as in {one!r} and {other!r}. "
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


def _fitting(values: pa.Array, kind: Amounts) -> pa.Array:
    if kind == "clock":
        return dates.seconds_of_day(values).is_valid()
    return pc.or_(*_fits(values, kind).values())
