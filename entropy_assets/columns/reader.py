"""Gives raw columns their types: from the data at fit, from the map at scoring."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.columns import carried, guessing, scales
from entropy_assets.columns.parsing import PLURAL, Amounts, Parsed, Parser
from entropy_assets.columns.values import Column, Values, as_stored, with_codes
from entropy_assets.errors import DataError
from entropy_assets.model import UNSEEN, Kind, Reading, Slots, Written, are_amounts
from entropy_assets.spelling import NUMERIC, TEXT, ValueType, numbers, spelled
from entropy_assets.tables import Table, staged

_PARSED_BYTES_KEPT_IN_MEMORY = 1 << 24
_MOST_CELLS_KEPT_CODED = 100_000_000


class Columns:
    """The typed columns of one table. Its two caches save work, and change no result."""

    def __init__(self, table: Table, reading: Reading, at_fit: Written | None = None) -> None:
        self.table = table
        self._reading, self._at_fit = reading, at_fit
        self._parser = Parser(table, reading, at_fit)
        self._coded: dict[str, pa.Array] = {}
        self._clocks: set[str] = set()
        self._parsed: dict[tuple, tuple[Parsed, Values]] = {}

    def infer(self, slots: Slots, kind: Kind | None = None, *, is_label: bool = False) -> Column:
        """The column in the type that its values and the user's `kind` suggest.

        A label, such as a class or a key, may be any text, and a typed table's stays text.
        """
        name = slots.column
        first = as_stored(name, raw := next(self.table.parts(name)))
        if pa.types.is_time(raw.type):
            self._clocks.add(name)
        value_type = first.type
        if value_type == "text" and (
            kind == "categorical" or (is_label and not self.table.is_text)
        ):
            first = self._coded_once(name, first)
        elif value_type == "text":
            value_type, first = self._guess(slots, first, kind, is_label=is_label)
        if kind == "continuous" and value_type not in NUMERIC:
            value_type = "number"
        if value_type != first.type or len(first.data) < self.table.rows:
            return self.read(replace(slots, type=value_type))
        return Column(value_type, self.table.rows, lambda: [first])

    def label(self, slots: Slots) -> Slots:
        """With the type by which a key is told from others: text, unless it surely is more."""
        with suppress(DataError):  # such as 02-01-11, which may or may not be a date
            column = self.infer(slots, is_label=True)
            # As floats, 1.1 and 1.10 would be one key.
            is_parsed = self.table.is_text and self.table.expected.is_key(slots.column)
            if not (is_parsed and pa.types.is_floating(next(iter(column.read())).data.type)):
                return replace(slots, type=column.type)
        return replace(slots, type="text")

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
        if self._at_fit and values.type == "number":
            scales.refuse_numbers_for_clocks(name, raw, self._at_fit)
        if not slots.is_numeric or values.type == slots.type:
            is_time = slots.type == values.type == "datetime"
            return self._as_at_fit(
                slots, values, self.table.zone_of(name, raw) if is_time else None
            )
        if slots.type == "number" and values.type == "boolean":
            return Values("number", values.data.cast(pa.int8()))
        if _key(slots) not in self._parsed:
            if not values.data.is_null(nan_is_null=True).false_count:
                return Values(slots.type, pa.nulls(len(raw), pa.int64()))
            text = self._text_to_parse(slots, values)
            self._keep(slots, self._parser.require(name, text.data, slots.type), text)  # type: ignore[arg-type]
        return self._parsed[_key(slots)][1].slice(start, len(raw))

    def carried(self, name: str) -> pa.Array:
        """A column that passes through: as it is stored or, from text, in the type of the fit."""
        raw, expected = self.table.column(name), self.table.expected
        if not self.table.is_text:
            return self.table.as_stored(name, raw)
        if expected.is_target(name) and (amounts := self._as_amounts(name)) is not None:
            return amounts
        if expected.is_counted(name):
            indices, found = Values("text", raw).coded()
            absent = pc.is_in(found, pa.array(self.markers_among(found), TEXT))
            raw = pc.if_else(absent, None, found).take(indices)
        if self._at_fit and expected.fixes_types:
            fitted = self._at_fit.carried.get(name)
            return carried.as_fitted(name, raw, fitted, is_key=expected.is_key(name))
        return carried.as_found(raw, is_key=expected.is_key(name))

    def written(self) -> Written:
        parsed = {key[0]: own for key, (own, _) in self._parsed.items()}
        return Written(
            delimiter=self.table.delimiter,
            conventions={name: own.convention for name, own in parsed.items() if own.convention},
            percentages=tuple(name for name, own in parsed.items() if own.is_percentage),
            clocks=tuple(self._clocks | {name for name, own in parsed.items() if own.is_clock}),
            zones={name: own.zone for name, own in parsed.items() if own.zone is not None},
            labels=self.table.labels,
        )

    def markers_in(self, slots: Slots) -> list[str]:
        """The texts that were taken as missing among numbers or dates."""
        if _key(slots) not in self._parsed:
            return []
        absent = self._parsed[_key(slots)][1].data.is_null(nan_is_null=True)
        text = as_stored(slots.column, self.table.column(slots.column).filter(absent))
        return self._parser.markers_in(text.decoded()) if text.type == "text" else []

    def markers_among(self, found: pa.Array) -> list[str]:
        """Which of a column's levels mean missing at fit. A typed table has nulls of its own."""
        if self._reading.missing_values is None and not self.table.is_text:
            return []
        marked = pc.is_in(found, self._reading.slots("").markers)
        markers = sorted(set(found.filter(marked).to_pylist()))
        if self._reading.missing_values:
            return markers
        others = found.filter(pc.invert(marked)).drop_null()
        return [marker for marker in markers if not guessing.is_level(marker, others)]

    def _as_amounts(self, name: str) -> pa.Array | None:
        """A continuous target comes back as numbers, however they were written, to train on."""
        emap, slots = self.table.expected.emap, self._reading.slots(name)
        kind = (emap or self.table.expected).spec.target_kind
        if kind == "classes" or (emap and not emap.continuous):
            return None
        try:
            if kind == "auto" and self.infer(slots, is_label=True).type != "number":
                return None
            amounts = self.read_part(replace(slots, type="number"), None).data
        except DataError:  # as in a batch, whose target encoding does not need
            return None
        if kind == "auto" and not are_amounts(pc.unique(amounts).drop_null()):
            return None
        was_fraction = emap and emap.written.carried.get(name) in ("float", "double")
        return amounts.cast(pa.float64(), safe=False) if was_fraction else amounts

    def _coded_once(self, name: str, values: Values) -> Values:
        """Hashing text is the dearest part of a pass, so small codes are kept for the next."""
        if pa.types.is_dictionary(values.data.type):
            return values
        coded, cells = with_codes(values.data), self.table.rows * len(self.table.names)
        is_whole = len(coded) == self.table.rows
        if is_whole and cells <= _MOST_CELLS_KEPT_CODED and 4 * len(coded.dictionary) < len(coded):
            self._coded[name] = coded
        return Values("text", coded)

    def _guess(
        self, slots: Slots, first: Values, kind: Kind | None, *, is_label: bool
    ) -> tuple[ValueType, Values]:
        """The type of a column of text, and its `first` part, which is coded if it is levels."""
        name = slots.column
        for value_type in ("number", "datetime"):
            if _key(replace(slots, type=value_type)) in self._parsed:
                return value_type, first
        is_steered = kind == "continuous" or bool(slots.special)
        is_ordered = pa.types.is_dictionary(first.data.type) and first.data.type.ordered
        if name in self.table.labels or (is_ordered and not is_steered):
            return "text", first
        kinds: list[Amounts] = list(self._parser.likely_kinds(first.data))
        if is_steered or first.data.null_count == len(first.data):
            kinds = list(PLURAL)
        if not kinds:
            # Most rows may hold one word, and the others amounts.
            first = self._coded_once(name, first)
            kinds = list(self._parser.likely_kinds(first.data.dictionary))
        if not kinds:
            return "text", first
        text = self._text_to_parse(slots, first)
        parsed = guessing.guess(self._parser, name, text.data, kinds, is_label=is_label)
        may_be_codes = not (is_steered or self.table.is_text)
        if not parsed or (may_be_codes and guessing.is_text_by_choice(name, text.data, parsed)):
            return "text", self._coded_once(name, first)
        self._keep(replace(slots, type=parsed.type), parsed, text)
        return parsed.type, first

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
        values = Values(parsed.type, parsed.data, text.worded)
        values = self._as_at_fit(slots, values, parsed.zone, is_percentage=parsed.is_percentage)
        batch = pa.record_batch({"data": values.data})
        data = staged(batch.schema, [batch], _PARSED_BYTES_KEPT_IN_MEMORY).column(0).chunk(0)
        self._parsed[_key(slots)] = replace(parsed, data=data), replace(values, data=data)

    def _as_at_fit(
        self, slots: Slots, values: Values, zone: str | None, *, is_percentage: bool = False
    ) -> Values:
        """Times come with their `zone`."""
        if self._at_fit is None:
            return values
        if zone is not None:
            moments = scales.in_fitted_zone(slots.column, values.data, zone, self._at_fit)
            return replace(values, data=moments)
        scales.refuse_other_scale(slots, values.data, self._at_fit, is_percentage=is_percentage)
        return values


def _key(slots: Slots) -> tuple:
    """All that the parse of a column depends on."""
    return slots.column, slots.type, *slots.special.values()
