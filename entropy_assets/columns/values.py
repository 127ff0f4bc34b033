"""A typed run of one column's values."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.errors import DataError
from entropy_assets.spelling import ValueType, levels

_WIDEST_RANGE_UNHASHED = 100  # such integers serve as their own indices
_ROWS_THAT_SHOW_THE_LEVELS = 16_384
_TICKS_IN_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}


@dataclass(frozen=True)
class Values:
    """`data` holds numbers, microseconds or text.

    Among numbers, a special code in words is null there, and `worded` has its slot; elsewhere 0.
    """

    type: ValueType
    data: pa.Array
    worded: np.ndarray | None = None

    def slice(self, start: int, length: int) -> Values:
        worded = None if self.worded is None else self.worded[start : start + length]
        return Values(self.type, self.data.slice(start, length), worded)

    @cached_property
    def floats(self) -> np.ndarray:
        """Of data that is stored as floats, with NaN for null."""
        return self.data.to_numpy(zero_copy_only=False)

    def dictionary(self) -> tuple[np.ndarray, pa.Array]:
        """Each row's index into an array of values, of which the last is null and some unused."""
        if (
            pa.types.is_signed_integer(self.data.type)
            and len(self.data)
            and not self.data.null_count
        ):
            whole = self.data.to_numpy()
            least, greatest = int(whole.min()), int(whole.max())
            if greatest - least < _WIDEST_RANGE_UNHASHED:
                return whole - least, pa.array([*range(least, greatest + 1), None], self.data.type)
        coded = self.data if pa.types.is_dictionary(self.data.type) else with_codes(self.data)
        found, indices = coded.dictionary, coded.indices
        if indices.null_count:
            indices = indices.cast(pa.int32()).fill_null(len(found))
        return indices.to_numpy(), pa.concat_arrays([found, pa.nulls(1, found.type)])

    def coded(self) -> tuple[np.ndarray, pa.Array]:
        """Each row's index into an array of spelled levels, in which null stands for missing."""
        indices, found = self.dictionary()
        return indices, levels.spelled(found, self.type)

    def decoded(self) -> pa.Array:
        return (
            self.data.dictionary_decode() if pa.types.is_dictionary(self.data.type) else self.data
        )


@dataclass(frozen=True)
class Column:
    """A whole column, which a long table yields in parts, so that it need not fit in memory."""

    type: ValueType
    rows: int
    read: Callable[[], Iterable[Values]]

    def parts(self) -> Iterator[tuple[slice, Values]]:
        start = 0
        for values in self.read():
            yield slice(start, start := start + len(values.data)), values

    def mapped(self, work: Callable[[Values], np.ndarray]) -> np.ndarray:
        first, *others = map(work, self.read())
        return np.concatenate([first, *others]) if others else first


def with_codes(values: pa.Array) -> pa.DictionaryArray:
    """What `dictionary_encode` gives. A long column looks its first rows' values up, for speed."""
    if len(values) < 4 * _ROWS_THAT_SHOW_THE_LEVELS:
        return values.dictionary_encode()
    found = pc.unique(values[:_ROWS_THAT_SHOW_THE_LEVELS]).drop_null()
    if 8 * len(found) > _ROWS_THAT_SHOW_THE_LEVELS:
        return values.dictionary_encode()
    codes = levels.places_in(values, found)
    if codes.null_count > values.null_count:
        is_new = codes.is_null()
        new = values.filter(is_new).dictionary_encode()
        later = pc.add(new.indices, pa.scalar(len(found), codes.type))
        codes = pc.replace_with_mask(codes, is_new, later)
        found = pa.concat_arrays([found, new.dictionary])
    return pa.DictionaryArray.from_arrays(codes, found, safe=False)


def as_stored(name: str, raw: pa.Array) -> Values:
    """Values in the type that their table gives them."""
    stored = raw.type
    if pa.types.is_dictionary(stored):
        inner = as_stored(name, raw.dictionary)
        if inner.type != "text":
            return Values(inner.type, inner.data.take(raw.indices))
        return Values(
            "text",
            pa.DictionaryArray.from_arrays(
                raw.indices, inner.data, ordered=stored.ordered, safe=False
            ),
        )
    if pa.types.is_null(stored) or pa.types.is_string_view(stored):
        return Values("empty" if pa.types.is_null(stored) else "text", raw.cast(levels.TEXT))
    if pa.types.is_boolean(stored):
        return Values("boolean", raw)
    if pa.types.is_string(stored) or pa.types.is_large_string(stored):
        return Values("text", raw)
    if pa.types.is_integer(stored) or pa.types.is_floating(stored):
        return Values("number", raw.cast(pa.float32()) if pa.types.is_float16(stored) else raw)
    if pa.types.is_decimal(stored):
        if not stored.scale:
            with suppress(pa.ArrowInvalid):
                return Values("number", raw.cast(pa.int64()))
            return Values("text", raw.cast(levels.TEXT))  # a double would merge such codes
        # Through text, 0.1 becomes the double that "0.1" does.
        return Values("number", raw.cast(pa.string()).cast(pa.float64()))
    if pa.types.is_timestamp(stored) or pa.types.is_date(stored):
        moments = raw.cast(pa.timestamp("us", getattr(stored, "tz", None)), safe=False)
        return Values("datetime", moments.cast(pa.int64()))
    if pa.types.is_time(stored) or pa.types.is_duration(stored):
        ticks = raw.cast(pa.int32() if stored.bit_width == 32 else pa.int64()).cast(
            pa.float64(), safe=False
        )
        return Values("number", pc.divide(ticks, _TICKS_IN_SECOND[stored.unit]))
    if pa.types.is_interval(stored):
        return Values("number", pa.array(map(_seconds_in, raw.to_pylist()), pa.float64()))
    if isinstance(stored, pa.UuidType):
        return Values(
            "text", pa.array([value and str(value) for value in raw.to_pylist()], levels.TEXT)
        )
    raise DataError(
        f"Column {name!r} holds {stored}, which cannot be grouped. Flatten it or exclude it."
    )


def _seconds_in(interval: pa.MonthDayNano | None) -> float | None:
    """A month is 30 days, as where DuckDB and PostgreSQL compare intervals."""
    if interval is None:
        return None
    return (30 * interval.months + interval.days) * 86_400 + interval.nanoseconds / 1e9
