"""Row work on NumPy arrays: looking values up in slots, and sharing columns among threads."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets import settings
from entropy_assets.columns import Columns, Values
from entropy_assets.contract import Frequencies, View
from entropy_assets.model import MISSING, Slots
from entropy_assets.spelling import Number, places_in
from entropy_assets.tables import TEXT_TYPES

ROWS_IN_CACHE = 1 << 16
_ROWS_WORTH_THREADS = 50_000  # on fewer, threads mostly wait for the interpreter
_ROWS_WORTH_ARROW = 20_000  # its call costs as much as NumPy takes for these
_BYTES_A_ROW_AT_WORK = 12
_MOST_EDGES_COMPARED = 250  # their count must fit a byte
_COMPARISONS_IN_CACHE = 1 << 20
_ROWS_IN_A_PIECE = 1 << 20


def in_parallel[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], rows: int
) -> Iterator[Result]:
    """`map`, on threads where the columns are long enough to repay them."""
    threads = settings.threads()
    if limit := settings.memory_bytes():
        threads = min(threads, limit // max(_BYTES_A_ROW_AT_WORK * rows, 1))
    if rows < _ROWS_WORTH_THREADS or threads < 2:
        yield from map(work, items)
    else:
        with ThreadPoolExecutor(threads) as pool:
            yield from pool.map(work, items)


def unmasked(values: Values) -> tuple[np.ndarray, np.ndarray | None]:
    """The numbers in their own width; and, of integers with a null, which are present."""
    if pa.types.is_floating((numbers := values.data).type):
        return values.floats, None
    if numbers.null_count:
        return numbers.fill_null(0).to_numpy(), numbers.is_valid().to_numpy(zero_copy_only=False)
    return numbers.to_numpy(), None


def taken(table: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """`table[indices]`, unchecked. Arrow reads narrow indices as they are; NumPy widens them."""
    if len(indices) < _ROWS_WORTH_ARROW:
        return table.take(indices)
    found = pc.take(table, indices, boundscheck=False)
    return np.frombuffer(found.buffers()[1], table.dtype, len(indices))


def interval_numbers(values: np.ndarray, edges: Sequence[Number]) -> np.ndarray:
    """For each value, 1 + the number of edges below it; and 0 for NaN."""
    # In the column's own type, edges compare faster, and large integers stay exact.
    within = edges
    if values.dtype.kind != "f":
        limits = np.iinfo(values.dtype)
        within = [min(math.floor(edge), limits.max) for edge in edges if edge >= limits.min]
    always_below, comparable = len(edges) - len(within), np.array(within, values.dtype)
    if len(edges) > _MOST_EDGES_COMPARED:
        numbers = np.searchsorted(comparable, values) + (1 + always_below)
        return (numbers * (values == values)).astype(np.int32)
    # Comparing with every edge has no branch to mispredict, and far outruns a binary search.
    numbers = np.empty(len(values), np.uint8)
    step = _COMPARISONS_IN_CACHE // max(len(edges), 16)
    for start in range(0, len(values), step):
        part, found = values[start : start + step], numbers[start : start + step]
        np.add.reduce((part > comparable[:, None]).view(np.uint8), axis=0, out=found)
        found += (part == part).view(np.uint8)
    return numbers + always_below if always_below else numbers


def counts_of(indices: np.ndarray, size: int, times: np.ndarray | None = None) -> np.ndarray:
    """How often each index below `size` occurs, with each row counted `times`."""
    totals = np.zeros(size, np.int64)
    # NumPy widens the indices first, which is quick while they fit the cache.
    for start in range(0, len(indices), ROWS_IN_CACHE):
        part = slice(start, start + ROWS_IN_CACHE)
        np.add.at(totals, indices[part].astype(np.intp), 1 if times is None else times[part])
    return totals


def position_hashes(start: int, rows: int) -> np.ndarray:
    """SplitMix64 of each row's position."""
    mixed = np.arange(start + 1, start + rows + 1, dtype=np.uint64)
    mixed *= np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    mixed ^= mixed >> np.uint64(31)
    return mixed


def run_lengths(ordered: np.ndarray) -> Frequencies:
    """In pieces that end with a value's last row, to spare memory."""
    ends = np.unique(ordered.searchsorted(ordered[_ROWS_IN_A_PIECE::_ROWS_IN_A_PIECE], "right"))
    found = [np.zeros((2, 0), np.int64)]
    for piece in filter(len, np.split(ordered, ends)):
        steps = piece[1:] != piece[:-1]
        if steps.all():
            found.append(np.array([[1], [len(piece)]]))
        else:
            runs = np.diff(np.flatnonzero(steps), prepend=-1, append=len(piece) - 1)
            found.append(np.array(np.unique(runs, return_counts=True)))
    return np.hstack(found)


def positions_in(view: View, columns: Columns) -> np.ndarray:
    """For each row of the table."""
    slots, width = view.slots, np.min_scalar_type(-view.slots.size)
    remap = None if view.remap is None else view.remap.astype(np.min_scalar_type(view.size))

    def of_part(values: Values) -> np.ndarray:
        positions = np.subtract(locate(values, slots), slots.lowest, dtype=width, casting="unsafe")
        return positions if remap is None else taken(remap, positions)

    return columns.read(slots).mapped(of_part)


def locate(values: Values, slots: Slots) -> np.ndarray:
    if slots.edges is not None:
        located = _among_intervals(values, slots)
    elif values.data.type in TEXT_TYPES and not slots.is_numeric:
        located = _among_listed(values.data, slots)
    else:
        located = _by_distinct_value(values, slots)
    return located if values.worded is None else np.where(values.worded, values.worded, located)


def _among_intervals(values: Values, slots: Slots) -> np.ndarray:
    named, edges = slots.numbers(narrow=pa.types.is_float32(values.data.type))
    data, present = unmasked(values)
    located = interval_numbers(data, edges or ())
    for number, slot in named.items():
        located = np.where(data == number, np.int32(slot), located)
    if present is not None:
        located *= present  # missing is slot 0
    return located


def _among_listed(texts: pa.Array, slots: Slots) -> np.ndarray:
    """Most are written as the map lists them, so only the others are cleaned."""
    listed, own, _ = slots.as_listed
    places = places_in(texts, listed if listed.type == texts.type else listed.cast(texts.type))
    by_place = np.append(own, MISSING).astype(np.min_scalar_type(-slots.size))
    if not places.null_count:
        return taken(by_place, places.to_numpy())
    located = taken(by_place, places.fill_null(len(own)).to_numpy())
    if places.null_count > texts.null_count:
        others = pc.and_not(places.is_null(), texts.is_null())
        located[np.asarray(others)] = _by_distinct_value(
            Values("text", texts.filter(others)), slots
        )
    return located


def _by_distinct_value(values: Values, slots: Slots) -> np.ndarray:
    indices, found = values.dictionary()
    by_value = slots.of_values(found, values.type)
    return taken(by_value.astype(np.min_scalar_type(-slots.size)), indices)


def as_floats(values: Values, slots: Slots) -> np.ndarray:
    """With NaN for missing."""
    floats = values.data.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    return np.where(locate(values, replace(slots, edges=())) == MISSING, np.nan, floats)
