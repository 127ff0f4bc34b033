"""Decides, on all its rows, whether a column of text holds numbers or dates, and reads them."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.columns.values import Values
from entropy_assets.errors import DataError, listing
from entropy_assets.model.slots import Slots
from entropy_assets.model.spec import Reading
from entropy_assets.model.written import Written
from entropy_assets.spelling import dates, numbers
from entropy_assets.spelling.levels import TEXT, is_marker
from entropy_assets.tables.table import Table

Parsed = Literal["number", "datetime"]

# No number or date is spelled like these, though a level may be.
_MARKERS_AMONG_NUMBERS = (
    "-",
    "--",
    "–",
    "—",
    "n.a.",
    "n.d.",
    "N/D",
    "S/D",
    "#N/D",
    "#DIV/0!",
    "#VALUE!",
    "#NUM!",
)
_PROBED = 256
_MOST_STRAYS = 5
_MOST_NUMBERED_LEVELS = 40
_PLURAL: dict[Parsed, str] = {"number": "numbers", "datetime": "dates"}


class _Strays(Exception):
    """Some values are not of the kind that was tried."""

    def __init__(self, values: pa.Array) -> None:
        self.distinct = pc.unique(values)
        rows = f"{len(values):,} {'row holds' if len(values) == 1 else 'rows hold'}"
        super().__init__(f"{rows} {listing(self.distinct[:1000].to_pylist())}")


class Parser:
    """What one column leaves open, such as the meaning of 1.234, the table's other columns or the fit may settle."""

    def __init__(self, table: Table, reading: Reading, at_fit: Written | None = None) -> None:
        self._at_fit, self._scoring = at_fit or Written(), at_fit is not None
        self._conventions: dict[str, str] = {}
        self._percentages: set[str] = set()
        self.markers = reading.markers
        self._table = table
        self._reading = reading
        self._number_markers = (
            *self.markers,
            *(_MARKERS_AMONG_NUMBERS if reading.missing_values is None else ()),
        )
        self._convention = cache(self._convention_elsewhere)
        self.marks_missing_numbers = cache(self._marks_missing_numbers)

    def may_parse(self, text: pa.Array) -> bool:
        probe = self._probe(text)
        return not len(probe) or any(
            2 * _count_fitting(probe, kind) > len(probe) for kind in _PLURAL
        )

    def guess(self, name: str, text: pa.Array) -> tuple[Parsed, pa.Array] | None:
        """The column as numbers or dates, if that is what all its values are."""
        if (plain := self._plainly(name, text)) is not None:
            return "number", plain
        probe = self._probe(text)
        for kind in _PLURAL:
            if len(probe) and 2 * _count_fitting(probe, kind) <= len(probe):
                continue
            values = self._cleaned(text)
            if values.null_count == len(values) or (kind == "number" and numbers.are_codes(values)):
                return None
            try:
                return kind, self._parse(name, values, kind)
            except _Strays as strays:
                # Reading a column of numbers as levels, because of one odd cell, would be a silent misread.
                odd = len(strays.distinct)
                if odd <= _MOST_STRAYS and len(pc.unique(values)) - odd > _MOST_NUMBERED_LEVELS:
                    raise DataError(
                        f"Column {name!r} holds {_PLURAL[kind]}, except that {strays}. Mend those rows, name such "
                        "values in missing_values or in the column's special codes, or give it kind=categorical."
                    ) from None
        return None

    def require(self, name: str, text: pa.Array, kind: Parsed) -> pa.Array:
        if kind == "number" and (plain := self._plainly(name, text)) is not None:
            return plain
        try:
            return self._parse(name, self._cleaned(text), kind)
        except _Strays as strays:
            raise DataError(
                f"Column {name!r} must hold {_PLURAL[kind]}, but {strays}. "
                "Correct such values, or name them in missing_values."
            ) from None

    def written(self, names: Iterable[str]) -> Written:
        conventions = {name: self._conventions[name] for name in names if name in self._conventions}
        return Written(
            delimiter=self._table.delimiter,
            conventions=conventions,
            percentages=tuple(sorted(self._percentages)),
        )

    def refuse_other_scale(self, slots: Slots, values: Values) -> None:
        """The text 12% reads as 12, but a spreadsheet stores that cell as 0.12."""
        then, now = slots.column in self._at_fit.percentages, slots.column in self._percentages
        if not self._scoring or then == now or not slots.edges:
            return
        found = np.abs(values.as_floats())
        largest_then, largest_now = (
            max(map(abs, slots.edges)),
            found.max(initial=0, where=~np.isnan(found)),
        )
        if (largest_then > 1 >= largest_now > 0) if then else (largest_now > 1 >= largest_then):
            fitted, arrived = ("percentages", "fractions") if then else ("fractions", "percentages")
            raise DataError(
                f"Column {slots.column!r} was fitted on {fitted} and now holds {arrived}. Write it as at fit."
            )

    def markers_in(self, text: pa.Array) -> list[str]:
        """The texts among numbers or dates that were taken as missing."""
        trimmed = pc.utf8_trim_whitespace(pc.unique(text))
        return sorted(set(trimmed.filter(is_marker(trimmed, self._number_markers)).to_pylist()))

    def _cleaned(self, text: pa.Array) -> pa.Array:
        trimmed = pc.utf8_trim_whitespace(text)
        absent = is_marker(trimmed, ("", *self._number_markers))
        return pc.if_else(absent, None, trimmed) if absent.true_count else trimmed

    def _plainly(self, name: str, text: pa.Array) -> pa.Array | None:
        sample = _spread(text)
        clean = self._cleaned(sample)
        plain = numbers.plainly(
            text if clean.equals(sample) else self._cleaned(text), clean.drop_null()
        )
        if plain is not None and pa.types.is_floating(plain.type):
            self._conventions[name] = "."
        return plain

    def _probe(self, text: pa.Array) -> pa.Array:
        """Enough distinct values to pass over plain text cheaply."""
        return pc.unique(self._cleaned(_spread(text)).drop_null())

    def _parse(self, name: str, values: pa.Array, kind: Parsed) -> pa.Array:
        if kind == "number":
            bare = numbers.undressed(values)
            mark = self._settle(
                name, values, kind, numbers.fits(bare), lambda: numbers.depends_on_mark(bare)
            )
            parsed = numbers.parse(bare, mark)
            if bare is not values and (signed := pc.match_substring(values, "%")).true_count:
                self._percentages.add(name)
                if len(unsigned := values.filter(pc.and_not(pc.not_equal(parsed, 0), signed))):
                    raise _two_ways(
                        name, kind, values.filter(signed)[0].as_py(), unsigned[0].as_py()
                    )
            return parsed
        if (
            self._reading.date_order == "auto"
            and name not in self._at_fit.conventions
            and dates.year_may_lead(values)
        ):
            raise DataError(
                f"Column {name!r} is ambiguous: the year of {values.drop_null()[0].as_py()!r} may come first. "
                "Write four-digit years, or set date_order if it does not."
            )
        read = dates.readings(values)
        fits = {
            order: pc.or_(moments.is_valid(), values.is_null()) for order, moments in read.items()
        }
        order = self._settle(name, values, kind, fits, lambda: pc.not_equal(*read.values()))
        return read[order]

    def _settle(
        self,
        name: str,
        values: pa.Array,
        kind: Parsed,
        fits: dict[str, pa.Array],
        differs: Callable[[], pa.Array],
    ) -> str:
        """Which of two conventions the column follows."""
        possible = [convention for convention, fit in fits.items() if not fit.false_count]
        option = "decimal" if kind == "number" else "date_order"
        if not possible:
            if len(strays := values.filter(pc.invert(pc.or_(*fits.values())))):
                raise _Strays(strays)
            raise _two_ways(
                name, kind, *(values.filter(pc.invert(fit))[0].as_py() for fit in fits.values())
            )
        if len(possible) == 1:
            return self._conventions.setdefault(name, possible[0])
        if not len(doubtful := values.filter(differs())):
            return possible[0]
        given = getattr(self._reading, option)
        settled = given if given != "auto" else self._inferred(name, kind, doubtful[0].as_py())
        if settled in possible:
            return self._conventions.setdefault(name, settled)
        raise DataError(
            f"Column {name!r} of {self._table.origin} is ambiguous: {doubtful[0].as_py()!r} can be read in two "
            f"ways, and nothing settles which. Set {option} to {' or '.join(map(repr, possible))}."
        )

    def _inferred(self, name: str, kind: Parsed, example: str) -> str | None:
        elsewhere, at_fit = self._convention(kind), self._at_fit.conventions.get(name)
        if at_fit and self._at_fit.delimiter == self._table.delimiter:
            return at_fit if elsewhere in (None, at_fit) else None
        # Without other evidence, a point is a decimal mark wherever programs write.
        usual = (
            kind == "number"
            and self._table.delimiter in (",", None)
            and "," not in example
            and at_fit != ","
        )
        return elsewhere or ("." if usual else at_fit if kind == "datetime" else None)

    def _convention_elsewhere(self, kind: Parsed) -> str | None:
        found = set()
        for text in self._columns_of(kind):
            fits = _fits(self._cleaned(pc.unique(text)).drop_null(), kind)
            if (
                len(
                    possible := [
                        convention for convention, fit in fits.items() if not fit.false_count
                    ]
                )
                == 1
            ):
                found.add(possible[0])
        return found.pop() if len(found) == 1 else None

    def _marks_missing_numbers(self, marker: str) -> bool:
        return any(marker in self.markers_in(text) for text in self._columns_of("number"))

    def _columns_of(self, kind: Parsed) -> Iterator[pa.Array]:
        for position in range(len(self._table.names)):
            column = self._table.column_at(position)
            probe = self._probe(column) if column.type in (pa.string(), TEXT) else ()
            if len(probe) and _count_fitting(probe, kind) == len(probe):
                yield column


def _two_ways(name: str, kind: Parsed, one: str, other: str) -> DataError:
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


def _fits(values: pa.Array, kind: Parsed) -> dict[str, pa.Array]:
    if kind == "number":
        return numbers.fits(numbers.undressed(values))
    return {order: moments.is_valid() for order, moments in dates.readings(values).items()}


def _count_fitting(values: pa.Array, kind: Parsed) -> int:
    return int(pc.or_(*_fits(values, kind).values()).true_count)
