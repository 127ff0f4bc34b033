"""Surveys a column on this machine: numbers by a sort, levels by a count."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.columns import Column, Columns, Values
from entropy_assets.contract import Order, Question, Survey, least_rows_listed
from entropy_assets.database import session
from entropy_assets.engines.local.arrays import counts_of, locate, run_lengths, unmasked
from entropy_assets.model import MISSING, Slots
from entropy_assets.spelling import spelled
from entropy_assets.tables import contiguous

_EXAMPLES = 10_000
# Some values, the rows that they were taken from, and which of those.
_Part = tuple[np.ndarray, slice, np.ndarray | slice]


def survey_column(
    columns: Columns, counted: np.ndarray | None, frequency: np.ndarray | None, question: Question
) -> Survey:
    """`counted` and `frequency` have an entry for each row of the table."""
    column = columns.infer(question.slots, question.kind, is_label=question.is_target)
    slots = replace(question.slots, type=column.type)
    if question.ranks is None or not slots.is_numeric:
        found = _levels(column, counted, frequency)
        markers = columns.markers_among(spelled(found.values)) if slots.type == "text" else []
        return replace(found, markers=tuple(markers))
    parts = _ordinary(column, replace(slots, edges=()), counted, with_special=question.describes)
    ordered, reach = (
        (_sorted(parts, column.rows), None) if frequency is None else _weighed(parts, frequency)
    )
    if not len(ordered):
        return Survey(column.type)
    found = Survey(column.type, _order(ordered, reach, question.ranks, question.room))
    if question.describes or question.is_target:
        found = replace(found, markers=tuple(columns.markers_in(slots)))
    if question.describes:
        frequencies = (
            run_lengths(ordered)
            if reach is None
            else np.array(np.unique(np.diff(reach), return_counts=True))
        )
        return replace(found, frequencies=frequencies)
    return found


def _ordinary(
    column: Column, slots: Slots, counted: np.ndarray | None, *, with_special: bool
) -> Iterator[_Part]:
    for rows, values in column.parts():
        data, present = unmasked(values)  # NaN sorts last, and is cut off there
        masks = [_slice(counted, rows), present]
        if slots.numbers().named:
            located = locate(values, slots)
            masks.append(located != MISSING if with_special else located > MISSING)
        given = [mask for mask in masks if mask is not None]
        kept = np.logical_and.reduce(given) if given else slice(None)
        yield data[kept], rows, kept


def _sorted(parts: Iterator[_Part], rows: int) -> np.ndarray:
    gathered, filled = np.zeros(0, np.int8), 0
    for data, _, _ in parts:
        if not filled:
            gathered = np.empty(rows, data.dtype)
        elif len(data):
            gathered = gathered.astype(np.result_type(gathered, data), copy=False)
        gathered[filled : filled + len(data)] = data
        filled += len(data)
    ordered = gathered[:filled]
    ordered.sort()
    is_float = ordered.dtype.kind == "f"
    return ordered[: ordered.searchsorted(ordered.dtype.type(np.nan))] if is_float else ordered


def _weighed(parts: Iterator[_Part], frequency: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values, rising, and the rows below each and in all."""
    pairs = [(data, frequency[rows][kept]) for data, rows, kept in parts]
    data, times = map(np.concatenate, zip(*pairs, strict=True))
    values, indices = np.unique(data[data == data], return_inverse=True)
    return values, np.append(0, np.bincount(indices, times[data == data]).astype(np.int64).cumsum())


def _order(
    ordered: np.ndarray, reach: np.ndarray | None, wanted: Callable[[int], np.ndarray], room: int
) -> Order:
    """With `reach`, each value stands for the rows from its own entry there up to the next."""
    size, steps = len(ordered), ordered[1:] != ordered[:-1]
    rows = size if reach is None else int(reach[-1])
    if is_complete := bool(np.count_nonzero(steps) < room):
        values = ordered[np.append(0, 1 + np.flatnonzero(steps))]
    else:
        ranks = wanted(rows).ravel()
        places = ranks if reach is None else reach.searchsorted(ranks, "right") - 1
        # The finite ends stand next to any infinities.
        inner = ordered.searchsorted(ordered[0], "right"), ordered.searchsorted(ordered[-1]) - 1
        values = ordered[np.sort(np.r_[0, places, inner, size - 1]).clip(0, size - 1)]
        values = values[np.append(True, values[1:] != values[:-1])]
    below, through = ordered.searchsorted(values), ordered.searchsorted(values, "right")
    beside = [ordered.take(at, mode="clip") for at in (below - 1, through)]
    if reach is not None:
        below, through = reach[below], reach[through]
    return Order(rows, is_complete, values, below, through, *beside)


def _levels(column: Column, counted: np.ndarray | None, frequency: np.ndarray | None) -> Survey:
    parts = ((own, _slice(counted, rows), _slice(frequency, rows)) for rows, own in column.parts())
    values, keep, times = next(parts)
    first = _counted(values, keep, times)
    is_ordered = pa.types.is_dictionary(values.data.type) and values.data.type.ordered
    if len(values.data) == column.rows:
        frequencies = np.array(np.unique(first["rows"].to_numpy(), return_counts=True))
        least = least_rows_listed(frequencies)
        listed = first.filter(first["rows"].to_numpy() >= least)
    else:
        with session() as database:
            batches = chain([first], (_counted(*part).cast(first.schema) for part in parts))
            database.register(partial=pa.RecordBatchReader.from_batches(first.schema, batches))
            database.run("scan/levels")
            frequencies = database.query("scan/frequencies").to_pandas().to_numpy().T
            least = least_rows_listed(frequencies)
            listed = database.query("scan/commonest", least=least)
        if is_ordered:
            listed = listed.take(
                pc.sort_indices(pc.index_in(listed["level"], values.data.dictionary))
            )
    return Survey(
        column.type,
        values=contiguous(listed["level"]).cast(first["level"].type),
        counts=listed["rows"].to_numpy(),
        is_ordered=is_ordered,
        frequencies=frequencies[:, frequencies[0] < least],
        examples=first["level"][:_EXAMPLES] if least > 1 else None,
    )


def _slice(per_row: np.ndarray | None, rows: slice) -> np.ndarray | None:
    return None if per_row is None else per_row[rows]


def _counted(values: Values, keep: np.ndarray | None, times: np.ndarray | None) -> pa.RecordBatch:
    indices, found = values.dictionary()
    if keep is not None:
        indices, times = indices[keep], None if times is None else times[keep]
    rows = counts_of(indices, len(found), times)[:-1]
    return pa.record_batch({"level": found[:-1], "rows": rows}).filter(rows > 0)
