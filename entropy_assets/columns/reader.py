"""Gives raw columns their types: from the data at fit, from the map at scoring."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.columns.parsing import Parser
from entropy_assets.columns.values import Column, Values, as_stored
from entropy_assets.model.slots import FIRST_SPECIAL, ValueType
from entropy_assets.model.spec import Kind, Reading
from entropy_assets.model.written import Written
from entropy_assets.spelling import levels, numbers
from entropy_assets.tables.staging import staged
from entropy_assets.tables.table import Table

Special = Mapping[str, Sequence[str]]

_MOST_FRACTIONS_AS_LEVELS = 50
_PARSED_BYTES_KEPT_IN_MEMORY = 1 << 24
_MOST_CELLS_KEPT_CODED = 100_000_000
_AMOUNT = r"\d[.,]\d|\d[-/]\w+[-/]\d"
_ANSWERS = {"YES", "SI", "NO", "TRUE", "FALSE", "GOOD", "BAD"}


class Columns:
    """The typed columns of one table. Text that holds numbers or dates is parsed once, whole, and kept."""

    def __init__(self, table: Table, reading: Reading, at_fit: Written | None = None) -> None:
        self.table = table
        self.parser = Parser(table, reading, at_fit)
        self._reading = reading
        self._coded: dict[str, pa.Array] = {}
        self._parsed: dict[tuple[str, ValueType], Values] = {}

    def infer(self, name: str, special: Special | None = None, kind: Kind | None = None) -> Column:
        special = special or {}
        first = as_stored(name, next(self.table.parts(name)))
        if first.type == "text" and (parsed := self._guess(name, first, special, kind)):
            return Column(parsed.type, self.table.rows, lambda: [parsed])
        if len(first.data) == self.table.rows:
            whole = [self._with_special(self._coded_once(name, first), special)]
            return Column(first.type, self.table.rows, lambda: whole)
        return self._by_parts(
            name, first.type, lambda raw: self._with_special(as_stored(name, raw), special)
        )

    def read(self, name: str, value_type: ValueType, special: Special) -> Column:
        """The column in the type that it had at fit."""
        if parsed := self._parsed.get((name, value_type)):
            return Column(value_type, self.table.rows, lambda: [parsed])

        def parts() -> Iterator[Values]:
            start = 0
            for raw in [self._coded[name]] if name in self._coded else self.table.parts(name):
                yield self.read_part(name, value_type, special, raw, start)
                start += len(raw)

        return Column(value_type, self.table.rows, parts)

    def read_part(
        self, name: str, value_type: ValueType, special: Special, raw: pa.Array, start: int
    ) -> Values:
        """As `read`, for the `raw` values that begin at row `start`."""
        if (name, value_type) not in self._parsed:
            values = as_stored(name, raw)
            if value_type not in ("number", "datetime") or values.type == value_type:
                return self._with_special(values, special)
            if not values.data.is_null(nan_is_null=True).false_count:
                return Values(value_type, pa.nulls(len(raw), pa.int64()))
            if value_type == "number" and values.type == "boolean":
                return self._with_special(Values("number", values.data.cast(pa.int8())), special)
            text = self._text_to_parse(name, values, special)
            self._keep(
                name,
                Values(value_type, self.parser.require(name, text.data, value_type), text.special),
                special,
            )
        return self._parsed[name, value_type].slice(start, len(raw))

    def carried(self, name: str) -> pa.Array:
        """A key or the target as it came. From a text file, plain numbers are numbers and markers are null."""
        raw = self.table.column(name)
        if self.table.delimiter is None:
            return self.table.as_stored(name, raw)
        indices, spelled = Values("text", raw).coded()
        spelled = pc.if_else(self.markers_among(spelled), None, spelled)
        return numbers.if_plain(spelled).take(indices)

    def markers_in(self, name: str) -> list[str]:
        """The texts that were taken as missing when a column of a text file was parsed."""
        parsed = self._parsed.get((name, "number")) or self._parsed.get((name, "datetime"))
        if parsed is None or self.table.delimiter is None:
            return []
        return self.parser.markers_in(
            self.table.column(name).filter(parsed.data.is_null(nan_is_null=True))
        )

    def markers_among(self, found: pa.Array) -> pa.Array:
        """Which of a column's levels mean missing. A typed table has nulls of its own, so its text is kept."""
        if self._reading.missing_values is None and self.table.delimiter is None:
            return pa.repeat(False, len(found))
        marked = levels.is_marker(found, self.parser.markers)
        if self._reading.missing_values is not None or not marked.true_count:
            return marked
        among_codes = _are_region_codes(found.filter(pc.invert(marked)).drop_null())
        real = [
            marker
            for marker in found.filter(marked).to_pylist()
            if (marker.lower() == "none" or (marker == "NA" and among_codes))
            and not self.parser.marks_missing_numbers(marker)
        ]
        return pc.and_not(marked, pc.is_in(found, pa.array(real, levels.TEXT)))

    def raw(self, name: str) -> pa.Array:
        return self._coded[name] if name in self._coded else self.table.column(name)

    def _coded_once(self, name: str, values: Values) -> Values:
        """Hashing text is the dearest part of a pass, so its codes are kept for the next, if they are small."""
        cells = self.table.rows * len(self.table.names)
        if (
            values.type != "text"
            or pa.types.is_dictionary(values.data.type)
            or cells > _MOST_CELLS_KEPT_CODED
        ):
            return values
        coded = values.data.dictionary_encode()
        if 4 * len(coded.dictionary) < len(coded):
            self._coded[name] = coded
        return Values("text", coded)

    def _by_parts(
        self, name: str, value_type: ValueType, typed: Callable[[pa.Array], Values]
    ) -> Column:
        return Column(value_type, self.table.rows, lambda: map(typed, self.table.parts(name)))

    def _guess(
        self, name: str, first: Values, special: Special, kind: Kind | None
    ) -> Values | None:
        sure = self.table.delimiter is not None or kind == "continuous" or bool(special)
        if kind not in (None, "continuous") or not (sure or self._may_hold_amounts(name, first)):
            return None
        if kind is None and not special and not self.parser.may_parse(first.data):
            return None
        text = self._text_to_parse(name, first, special)
        guessed = self.parser.guess(name, text.data)
        if guessed is None and kind == "continuous":
            guessed = "number", self.parser.require(name, text.data, "number")
        if guessed is None or (
            not sure and len(pc.unique(guessed[1])) <= _MOST_FRACTIONS_AS_LEVELS
        ):
            return None
        return self._keep(name, Values(*guessed, text.special), special)

    def _may_hold_amounts(self, name: str, first: Values) -> bool:
        """Text in a typed table stays text, unless it looks like amounts or dates that a reader failed to parse."""
        if pa.types.is_dictionary(first.data.type) and first.data.type.ordered:
            return False
        head = Values("text", first.data[:4096].drop_null()[:256]).decoded()
        if pc.match_substring_regex(head, _AMOUNT).true_count:
            return True
        # After words nothing could be parsed, but after whole numbers or markers any row may decide.
        whole = pc.match_substring_regex(head, r"^\W*\d+\W*$").true_count
        if not whole and levels.is_marker(head, ("", *self.parser.markers)).false_count:
            return False
        distinct = (
            as_stored(name, part).dictionary()[1].cast(levels.TEXT)
            for part in self.table.parts(name)
        )
        return any(pc.match_substring_regex(found, _AMOUNT).true_count for found in distinct)

    def _text_to_parse(self, name: str, part: Values, special: Special) -> Values:
        """The whole column as text. A special code such as "no file" is set aside, or it would stop the parse."""
        whole = (
            part if len(part.data) == self.table.rows else as_stored(name, self.table.column(name))
        )
        text = whole.decoded() if whole.type == "text" else levels.spelled(whole.data, whole.type)
        worded = {
            label: [c for c in codes if not numbers.is_number(c)]
            for label, codes in special.items()
        }
        slots = self._with_special(Values("text", text), worded).special
        return Values("text", text if slots is None else pc.if_else(slots != 0, None, text), slots)

    def _keep(self, name: str, values: Values, special: Special) -> Values:
        values = self._with_special(values, special)
        batch = pa.record_batch({name: values.data})
        kept = staged(batch.schema, [batch], _PARSED_BYTES_KEPT_IN_MEMORY).column(0).chunk(0)
        self._parsed[name, values.type] = replace(values, data=kept)
        return self._parsed[name, values.type]

    def _with_special(self, values: Values, special: Special) -> Values:
        """Mark special codes, and blank any number or date that the user named in missing_values."""
        if self._reading.missing_values and values.type in ("number", "datetime"):
            values = replace(
                values,
                data=pc.if_else(values.holding(self._reading.missing_values), None, values.data),
            )
        if not special:
            return values
        slots = (
            np.zeros(len(values.data), np.int16)
            if values.special is None
            else values.special.copy()
        )
        for index, codes in enumerate(special.values()):
            slots[values.holding(codes)] = FIRST_SPECIAL - index
        return replace(values, special=slots)


def _are_region_codes(found: pa.Array) -> bool:
    """ES, FR and NA, or EMEA, APAC and NA; but not YES, NO and NA."""
    capitals = pc.all(pc.match_substring_regex(found, r"^[A-Z]{2,5}$")).as_py()
    return bool(capitals) and not set(found[:4].to_pylist()) <= _ANSWERS
