"""Gives raw columns their types: from the data at fit, from the map at scoring."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.engines.arrays import unmasked
from entropy_assets.errors import DataError
from entropy_assets.model.slots import FIRST_SPECIAL, ValueType
from entropy_assets.model.spec import Kind, Reading
from entropy_assets.sources import levels, numbers
from entropy_assets.sources.parsing import Parser
from entropy_assets.sources.staging import staged
from entropy_assets.sources.table import Table

Special = Mapping[str, Sequence[str]]

_MOST_FRACTIONS_AS_LEVELS = 50
_PARSED_BYTES_KEPT_IN_MEMORY = 1 << 24


@dataclass(frozen=True)
class Values:
    """`data` holds numbers, microseconds or text. `special` is the slot of a row's special code, or 0."""

    type: ValueType
    data: pa.Array
    special: np.ndarray | None = None

    def slice(self, start: int, length: int) -> "Values":
        special = None if self.special is None else self.special[start : start + length]
        return Values(self.type, self.data.slice(start, length), special)

    def coded(self) -> tuple[np.ndarray, pa.Array]:
        """Each row's index into an array of spelled levels, in which null stands for missing."""
        coded = self.data if pa.types.is_dictionary(self.data.type) else self.data.dictionary_encode()
        spelled = levels.spelled(coded.dictionary, self.type)
        indices = coded.indices
        if indices.null_count:
            indices = indices.cast(pa.int32()).fill_null(len(spelled))
        return indices.to_numpy(), pa.concat_arrays([spelled, pa.nulls(1, levels.TEXT)])


class Columns:
    """The typed columns of one table. Text that holds numbers or dates is parsed once and kept."""

    def __init__(self, table: Table, reading: Reading) -> None:
        self.table = table
        self.parser = Parser(table, reading)
        self._reading = reading
        self._parsed: dict[tuple[str, ValueType], Values] = {}

    def infer(self, name: str, special: Special | None = None, kind: Kind | None = None) -> Values:
        values = _native(name, self.table.column(name))
        parsed = self._guess(name, values, special or {}, kind) if values.type == "text" else None
        return parsed or self._with_special(values, special or {})

    def read(
        self, name: str, value_type: ValueType, special: Special, part: pa.Array | None = None, start: int = 0
    ) -> Values:
        """The column in the type that it had at fit: all of it, or the `part` that begins at row `start`."""
        if (name, value_type) not in self._parsed:
            raw = self.table.column(name) if part is None else part
            values = _native(name, raw)
            if value_type not in ("number", "datetime") or values.type == value_type:
                return self._with_special(values, special)
            if values.type == "empty" or raw.null_count == len(raw) or _all_nan(values.data):
                return Values(value_type, pa.nulls(len(raw), pa.int64()))
            if value_type == "number" and values.type == "boolean":
                return self._with_special(Values("number", values.data.cast(pa.int8())), special)
            whole = values if part is None else _native(name, self.table.column(name))
            text = self._without_worded_codes(_as_text(whole), special)
            data = self.parser.require(name, text.data, value_type)
            self._keep(name, Values(value_type, data, text.special), special)
        parsed = self._parsed[name, value_type]
        return parsed if part is None else parsed.slice(start, len(part))

    def carried(self, name: str) -> pa.Array:
        """A key or the target as it came. From a text file, plain numbers are numbers and markers are null."""
        raw = self.table.column(name)
        if self.table.delimiter is None:
            return self.table.as_stored(name, raw)
        values = self.infer(name)
        if values.type == "number":
            return values.data
        indices, spelled = Values("text", raw).coded()
        return pc.if_else(self.markers_among(spelled), None, spelled).take(indices)

    def markers_in(self, name: str) -> list[str]:
        """The texts that were taken as missing when a column was parsed."""
        parsed = (name, "number") in self._parsed or (name, "datetime") in self._parsed
        return (
            self.parser.markers_in(_plain(self.table.column(name))) if parsed and self.table.delimiter else []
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

    def _guess(self, name: str, values: Values, special: Special, kind: Kind | None) -> Values | None:
        if kind not in (None, "continuous"):
            return None
        sure = self.table.delimiter is not None or kind == "continuous" or bool(special)
        if not sure and not _may_hold_amounts(values.data):
            return None
        text = self._without_worded_codes(values, special)
        guessed = self.parser.guess(name, text.data)
        if guessed is None and kind == "continuous":
            guessed = "number", self.parser.require(name, text.data, "number")
        if guessed is None or (not sure and len(pc.unique(guessed[1])) <= _MOST_FRACTIONS_AS_LEVELS):
            return None
        return self._keep(name, Values(*guessed, text.special), special)

    def _keep(self, name: str, values: Values, special: Special) -> Values:
        values = self._with_special(values, special)
        batch = pa.record_batch({name: values.data})
        kept = staged(batch.schema, [batch], _PARSED_BYTES_KEPT_IN_MEMORY).column(0).chunk(0)
        self._parsed[name, values.type] = replace(values, data=kept)
        return self._parsed[name, values.type]

    def _without_worded_codes(self, text: Values, special: Special) -> Values:
        """A special code such as "no file" must not stop the rest from being numbers."""
        worded = {name: [c for c in codes if not numbers.is_number(c)] for name, codes in special.items()}
        slots = self._with_special(text, worded).special
        data = _plain(text.data)
        return Values("text", data if slots is None else pc.if_else(slots != 0, None, data), slots)

    def _with_special(self, values: Values, special: Special) -> Values:
        """Mark special codes, and blank any number or date that the user named in missing_values."""
        if self._reading.missing_values and values.type in ("number", "datetime"):
            values = replace(
                values, data=pc.if_else(_holding(values, self._reading.missing_values), None, values.data)
            )
        if not special:
            return values
        slots = np.zeros(len(values.data), np.int16) if values.special is None else values.special.copy()
        for index, codes in enumerate(special.values()):
            slots[_holding(values, codes)] = FIRST_SPECIAL - index
        return replace(values, special=slots)


def _holding(values: Values, codes: Sequence[str]) -> np.ndarray:
    if values.type != "number":
        indices, found = values.coded()
        return (levels.match(found, pa.array(list(codes), levels.TEXT)) > 0)[indices]
    data, present = unmasked(values.data)
    held = np.zeros(len(data), bool)
    for code in filter(numbers.is_number, codes):
        held |= data == numbers.parse(pa.array([code]), ".")[0].as_py()
    return held if present is None else held & present


def _native(name: str, raw: pa.Array) -> Values:
    stored = raw.type
    if pa.types.is_dictionary(stored):
        inner = _native(name, raw.dictionary)
        if inner.type == "text":
            return Values(
                "text",
                pa.DictionaryArray.from_arrays(raw.indices, inner.data, ordered=stored.ordered, safe=False),
            )
        return Values(inner.type, inner.data.take(raw.indices))
    if pa.types.is_null(stored):
        return Values("empty", raw.cast(levels.TEXT))
    if pa.types.is_boolean(stored):
        return Values("boolean", raw)
    if pa.types.is_string(stored) or pa.types.is_large_string(stored):
        return Values("text", raw)
    if pa.types.is_string_view(stored):
        return Values("text", raw.cast(levels.TEXT))
    if pa.types.is_integer(stored) or pa.types.is_floating(stored):
        return Values("number", raw.cast(pa.float32()) if pa.types.is_float16(stored) else raw)
    if pa.types.is_decimal(stored):
        # Through text, 0.1 becomes the double that "0.1" does.
        return Values("number", numbers.parse(raw.cast(pa.string()), "."))
    if pa.types.is_timestamp(stored) or pa.types.is_date(stored):
        moments = raw.cast(pa.timestamp("us", getattr(stored, "tz", None)), safe=False)
        return Values("datetime", moments.cast(pa.int64()))
    if pa.types.is_time(stored) or pa.types.is_duration(stored):
        ticks = raw.cast(pa.int32() if stored.bit_width == 32 else pa.int64()).cast(pa.float64(), safe=False)
        return Values("number", pc.divide(ticks, {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[stored.unit]))
    if isinstance(stored, pa.UuidType):
        return Values("text", pa.array([value and str(value) for value in raw.to_pylist()], levels.TEXT))
    raise DataError(f"Column {name!r} holds {stored}, which cannot be grouped. Flatten it or exclude it.")


def _as_text(values: Values) -> Values:
    if values.type == "text":
        return values
    indices, found = values.coded()
    return Values("text", found.take(indices))


def _plain(text: pa.Array) -> pa.Array:
    return text.dictionary_decode() if pa.types.is_dictionary(text.type) else text


def _all_nan(data: pa.Array) -> bool:
    return pa.types.is_floating(data.type) and bool(pc.all(data.is_null(nan_is_null=True)).as_py())


def _may_hold_amounts(text: pa.Array) -> bool:
    """Text in a typed table stays text, unless it looks like amounts or dates that a reader failed to parse."""
    if pa.types.is_dictionary(text.type) and text.type.ordered:
        return False
    head = _plain(text[:4096].drop_null()[:256])
    return bool(pc.any(pc.match_substring_regex(head, r"\d[.,]\d|\d[-/]\w+[-/]\d")).as_py())


def _are_region_codes(found: pa.Array) -> bool:
    """ES, FR and NA, or EMEA, APAC and NA; but not YES, NO and NA."""
    capitals = pc.all(pc.match_substring_regex(found, r"^[A-Z]{2,5}$")).as_py()
    return bool(capitals) and not set(found[:4].to_pylist()) <= {
        "YES",
        "SI",
        "NO",
        "TRUE",
        "FALSE",
        "GOOD",
        "BAD",
    }
