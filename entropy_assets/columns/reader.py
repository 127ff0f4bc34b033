"""Gives raw columns their types: from the data at fit, from the map at scoring."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.columns.parsing import Parsed, Parser
from entropy_assets.columns.values import Column, Values, as_stored
from entropy_assets.errors import DataError
from entropy_assets.model import UNSEEN, Kind, Reading, Slots, Written
from entropy_assets.spelling import NUMERIC, TEXT, ValueType, numbers, spelled
from entropy_assets.tables import Table, staged

_MOST_FRACTIONS_AS_LEVELS = 50
_PARSED_BYTES_KEPT_IN_MEMORY = 1 << 24
_MOST_CELLS_KEPT_CODED = 100_000_000
_AMOUNT = r"\d[.,]\d|\d[-/]\w+[-/]\d"
_ANSWERS = {"YES", "SI", "NO", "TRUE", "FALSE", "GOOD", "BAD"}


class Columns:
    """The typed columns of one table. Its two caches save work, and change no result."""

    def __init__(self, table: Table, reading: Reading, at_fit: Written | None = None) -> None:
        self.table = table
        self._reading, self._at_fit = reading, at_fit
        self._parser = Parser(table, reading, at_fit or Written())
        self._coded: dict[str, pa.Array] = {}
        self._parsed: dict[tuple, tuple[Parsed, Values]] = {}

    def infer(self, slots: Slots, kind: Kind | None = None) -> Column:
        """The column in the type that its values and the user's `kind` suggest."""
        name = slots.column
        first = as_stored(name, next(self.table.parts(name)))
        value_type = self._guess(slots, first, kind) if first.type == "text" else first.type
        if kind == "continuous" and value_type not in NUMERIC:
            value_type = "number"
        if value_type != first.type or len(first.data) < self.table.rows:
            return self.read(replace(slots, type=value_type))
        whole = [self._coded_once(name, first)]
        return Column(value_type, self.table.rows, lambda: whole)

    def read(self, slots: Slots) -> Column:
        """The column in the type of `slots`."""

        def parts() -> Iterator[Values]:
            if parsed := self._parsed.get(_key(slots)):
                yield parsed[1]
                return
            start, name = 0, slots.column
            for raw in [self._coded[name]] if name in self._coded else self.table.parts(name):
                yield self.read_part(slots, raw, start)
                start += len(raw)

        return Column(slots.type, self.table.rows, parts)

    def read_part(self, slots: Slots, raw: pa.Array | None, start: int = 0) -> Values:
        """As `read`, for the `raw` values that begin at row `start`; with none, for all rows."""
        name = slots.column
        if raw is None:
            raw = self._coded[name] if name in self._coded else self.table.column(name)
        values = as_stored(name, raw)
        if not slots.is_numeric or values.type == slots.type:
            self._refuse_other_scale(slots, values, is_percentage=False)
            return values
        if slots.type == "number" and values.type == "boolean":
            return Values("number", values.data.cast(pa.int8()))
        if _key(slots) not in self._parsed:
            if not values.data.is_null(nan_is_null=True).false_count:
                return Values(slots.type, pa.nulls(len(raw), pa.int64()))
            text = self._text_to_parse(slots, values)
            self._keep(slots, self._parser.require(name, text.data, slots.type), text)  # type: ignore[arg-type]
        return self._parsed[_key(slots)][1].slice(start, len(raw))

    def carried(self, name: str) -> pa.Array:
        """A key or the target as it came. From text, plain numbers are numbers and markers null."""
        raw = self.table.column(name)
        if not self.table.is_text:
            return self.table.as_stored(name, raw)
        indices, found = Values("text", raw).coded()
        absent = pc.is_in(found, pa.array(self.markers_among(found), TEXT))
        return numbers.if_plain(pc.if_else(absent, None, found)).take(indices)

    def written(self) -> Written:
        parsed = {key[0]: own for key, (own, _) in self._parsed.items()}
        return Written(
            delimiter=self.table.delimiter,
            conventions={name: own.convention for name, own in parsed.items() if own.convention},
            percentages=tuple(name for name, own in parsed.items() if own.is_percentage),
        )

    def markers_in(self, slots: Slots) -> list[str]:
        """The texts that were taken as missing among a text file's numbers or dates."""
        if not self.table.is_text or _key(slots) not in self._parsed:
            return []
        absent = self._parsed[_key(slots)][1].data.is_null(nan_is_null=True)
        return self._parser.markers_in(self.table.column(slots.column).filter(absent))

    def markers_among(self, found: pa.Array) -> list[str]:
        """Which of a column's levels mean missing at fit. A typed table has nulls of its own."""
        if self._reading.missing_values is None and not self.table.is_text:
            return []
        marked = pc.is_in(found, self._reading.slots("").markers)

        def is_level(marker: str) -> bool:
            plausible = marker.lower() == "none" or (
                marker == "NA" and _are_region_codes(found.filter(pc.invert(marked)).drop_null())
            )
            return plausible and not self._parser.marks_missing_numbers(marker)

        markers = sorted(set(found.filter(marked).to_pylist()))
        return markers if self._reading.missing_values else [m for m in markers if not is_level(m)]

    def _coded_once(self, name: str, values: Values) -> Values:
        """Hashing text is the dearest part of a pass, so small codes are kept for the next."""
        is_coded = pa.types.is_dictionary(values.data.type)
        cells = self.table.rows * len(self.table.names)
        if values.type != "text" or is_coded or cells > _MOST_CELLS_KEPT_CODED:
            return values
        coded = values.data.dictionary_encode()
        if 4 * len(coded.dictionary) < len(coded):
            self._coded[name] = coded
        return Values("text", coded)

    def _guess(self, slots: Slots, first: Values, kind: Kind | None) -> ValueType:
        """Whether a column of text holds numbers or dates."""
        steered = kind == "continuous" or bool(slots.special)
        sure = steered or self.table.is_text
        if kind == "categorical" or not (sure or self._may_hold_amounts(slots, first)):
            return "text"
        if not (steered or any(self._parser.likely_kinds(first.data))):
            return "text"
        text = self._text_to_parse(slots, first)
        parsed = self._parser.guess(slots.column, text.data)
        if not parsed or (not sure and len(pc.unique(parsed.data)) <= _MOST_FRACTIONS_AS_LEVELS):
            return "text"
        self._keep(replace(slots, type=parsed.type), parsed, text)
        return parsed.type

    def _may_hold_amounts(self, slots: Slots, first: Values) -> bool:
        """Text in a typed table stays text, unless a reader seems to have failed to parse it."""
        if pa.types.is_dictionary(first.data.type) and first.data.type.ordered:
            return False
        head = Values("text", first.data[:4096].drop_null()[:256]).decoded()
        if pc.match_substring_regex(head, _AMOUNT).true_count:
            return True
        # After words nothing could be parsed, but after whole numbers or markers any row may tell.
        whole = pc.match_substring_regex(head, r"^\W*\d+\W*$").true_count
        if not whole and pc.is_in(spelled(head).drop_null(), slots.markers).false_count:
            return False
        parts = (as_stored(slots.column, part) for part in self.table.parts(slots.column))
        distinct = (part.dictionary()[1].cast(TEXT) for part in parts)
        return any(pc.match_substring_regex(found, _AMOUNT).true_count for found in distinct)

    def _text_to_parse(self, slots: Slots, part: Values) -> Values:
        """The whole column as text, with special codes such as "no file" set aside."""
        name = slots.column
        is_whole = len(part.data) == self.table.rows
        whole = part if is_whole else as_stored(name, self.table.column(name))
        text = whole.decoded() if whole.type == "text" else spelled(whole.data, whole.type)
        if not slots.special:
            return Values("text", text)
        words = {
            label: tuple(code for code in codes if numbers.named(code) is None)
            for label, codes in slots.special.items()
        }
        indices, found = Values("text", text).coded()
        located = Slots(name, special=words).of_text(found)
        worded = np.where(located < UNSEEN, located, 0).astype(np.int16)[indices]
        return Values("text", found.take(pa.array(indices, mask=worded != 0)), worded)

    def _keep(self, slots: Slots, parsed: Parsed, text: Values) -> None:
        batch = pa.record_batch({"data": parsed.data})
        data = staged(batch.schema, [batch], _PARSED_BYTES_KEPT_IN_MEMORY).column(0).chunk(0)
        values = Values(parsed.type, data, text.worded)
        self._refuse_other_scale(slots, values, is_percentage=parsed.is_percentage)
        self._parsed[_key(slots)] = replace(parsed, data=data), values

    def _refuse_other_scale(self, slots: Slots, values: Values, *, is_percentage: bool) -> None:
        """The text 12% reads as 12, but a spreadsheet stores that cell as 0.12."""
        if not self._at_fit or not slots.edges:
            return
        if (slots.column in self._at_fit.percentages) == is_percentage:
            return
        then = max(map(abs, slots.edges))
        now = pc.max(pc.abs(values.data.cast(pa.float64(), safe=False))).as_py() or 0
        if (now > 1 >= then) if is_percentage else (then > 1 >= now > 0):
            scales = ("fractions", "percentages") if is_percentage else ("percentages", "fractions")
            raise DataError(
                f"Column {slots.column!r} was fitted on {scales[0]} and now holds {scales[1]}. "
                "Write it as at fit."
            )


def _key(slots: Slots) -> tuple:
    """All that the parse of a column depends on."""
    return slots.column, slots.type, *slots.special.values()


def _are_region_codes(found: pa.Array) -> bool:
    """ES, FR and NA, or EMEA, APAC and NA; but not YES, NO and NA."""
    capitals = pc.all(pc.match_substring_regex(found, r"^[A-Z]{2,5}$")).as_py()
    return bool(capitals) and not set(found[:4].to_pylist()) <= _ANSWERS
