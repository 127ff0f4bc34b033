"""How often the rows on this machine repeat their values, by one sort of a hash of each."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from entropy_assets.columns import Column, Values
from entropy_assets.contract import Repeats
from entropy_assets.database import statistics_session
from entropy_assets.engines.local.arrays import ROWS_IN_CACHE, run_lengths, taken

_CLASS_BITS = np.uint64(9)
_ODD = np.uint64(0x9E3779B97F4A7C15)
_COLUMNS_THAT_CHOOSE = 2  # a share of the rows; the others are read only for those


def repeats_among(
    columns: Sequence[Column],
    parts: np.ndarray | None,
    counted: np.ndarray | None,
    codes: np.ndarray,
    classes: int,
    frequency: np.ndarray | None,
    shares: np.ndarray | None,
) -> Repeats:
    """`parts`, `counted`, the `codes` of the classes and `frequency` have an entry for each row."""
    first = len(columns) if shares is None else _COLUMNS_THAT_CHOOSE
    marks, kept = np.zeros(len(codes), np.uint64), np.zeros(len(codes), bool)
    if parts is not None:
        _mix_into(marks, Values("number", pa.array(parts)))
    for column in columns[:first]:
        for rows, values in column.parts():
            _mix_into(marks[rows], values)
            kept[rows] |= _is_known(values)
    if counted is not None:
        kept &= counted
    if shares is not None:
        # The last is for rows with no class, which are not counted.
        highest = (np.append(shares, 0) * np.iinfo(np.uint32).max).astype(np.uint32)
        kept &= marks.view(np.uint32)[1::2] <= taken(highest, codes)
    if not kept.all():
        marks, codes = marks[at := np.flatnonzero(kept)], codes[at]
    for column in columns[first:]:
        start = 0
        for rows, values in column.parts():
            own = Values(values.type, values.data.filter(pa.array(kept[rows])))
            _mix_into(marks[start : (start := start + len(own.data))], own)

    # With its class in the last bits, a row sorts beside its copies, and they beside the others'.
    marks >>= _CLASS_BITS
    marks <<= _CLASS_BITS
    marks |= codes.view(np.uint16)
    if frequency is not None:
        return _weighed(marks, codes, classes, frequency[kept])
    rows_by_class = np.bincount(codes, minlength=classes)
    marks.sort()
    copies = marks[1:][marks[1:] == marks[:-1]]
    marks >>= _CLASS_BITS
    return Repeats(
        run_lengths(marks),
        rows_by_class,
        rows_by_class - _by_class(copies, classes),
        _by_class(np.append(copies[:1], copies[1:][copies[1:] != copies[:-1]]), classes),
    )


def _weighed(marks: np.ndarray, codes: np.ndarray, classes: int, times: np.ndarray) -> Repeats:
    sizes = np.bincount(np.unique(marks >> _CLASS_BITS, return_inverse=True)[1], times)
    distinct, indices = np.unique(marks, return_inverse=True)
    return Repeats(
        np.array(np.unique(sizes.astype(np.int64), return_counts=True)),
        np.bincount(codes, times, classes).astype(np.int64),
        _by_class(distinct, classes),
        _by_class(distinct[np.bincount(indices, times) > 1], classes),
    )


def _by_class(marks: np.ndarray, classes: int) -> np.ndarray:
    codes = marks & ((np.uint64(1) << _CLASS_BITS) - np.uint64(1))
    return np.bincount(codes.astype(np.int16), minlength=classes)


def _is_known(values: Values) -> np.ndarray | bool:
    if pa.types.is_floating(values.data.type):
        return ~np.isnan(values.floats)
    return np.asarray(values.data.is_valid()) if values.data.null_count else True


def _mix_into(marks: np.ndarray, values: Values) -> None:
    bits = _bits(values)
    for start in range(0, len(marks), ROWS_IN_CACHE):
        part = marks[start : start + ROWS_IN_CACHE]
        part += bits[start : start + ROWS_IN_CACHE]
        for _ in range(2):
            part ^= part >> np.uint64(32)
            part *= _ODD


def _bits(values: Values) -> np.ndarray:
    """64 for each value, the same in every part of its column."""
    data = values.data
    if pa.types.is_floating(data.type):
        return values.floats.astype(np.float64, copy=False).view(np.uint64)
    if pa.types.is_integer(data.type):
        whole = data.cast(pa.int64(), safe=False)
        return (whole.fill_null(-(2**63)) if data.null_count else whole).to_numpy().view(np.uint64)
    if pa.types.is_dictionary(data.type):
        indices, found = values.dictionary()
        return taken(_bits(Values(values.type, found)), indices)
    with statistics_session() as database:
        database.register(cells=pa.table({"cell": data}))
        return np.asarray(database.query("scan/hashes")["hash"])
