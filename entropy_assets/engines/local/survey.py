"""Surveys a column on this machine: numbers by a sort, levels by a count."""

from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.columns import Column, Columns, Values
from entropy_assets.contract import Frequencies, Order, Question, Survey, least_rows_listed
from entropy_assets.database import session
from entropy_assets.engines.local.arrays import locate, unmasked
from entropy_assets.model import MISSING, Slots
from entropy_assets.spelling import spelled
from entropy_assets.tables import contiguous

_EXAMPLES = 10_000
_ROWS_AT_ONCE = 1 << 20


def survey_column(columns: Columns, counted: np.ndarray | None, question: Question) -> Survey:
    column = columns.infer(question.slots, question.kind)
    slots = replace(question.slots, type=column.type)
    if question.ranks is None or not slots.is_numeric:
        found = _levels(column, counted)
        markers = columns.markers_among(spelled(found.values)) if slots.type == "text" else []
        return replace(found, markers=tuple(markers))
    ordered = _sorted(column, replace(slots, edges=()), counted, with_special=question.describes)
    if not len(ordered):
        return Survey(column.type)
    found = Survey(column.type, _order(ordered, question.ranks(len(ordered)), question.room))
    if question.describes:
        return replace(
            found, frequencies=_run_lengths(ordered), markers=tuple(columns.markers_in(slots))
        )
    return found


def _sorted(
    column: Column, slots: Slots, counted: np.ndarray | None, *, with_special: bool
) -> np.ndarray:
    gathered, filled = np.zeros(0, np.int8), 0
    for rows, values in column.parts():
        data, present = unmasked(values.data)
        # NaN sorts last, and is cut off there.
        masks = [
            None if counted is None else counted[rows],
            None if data.dtype.kind == "f" else present,
        ]
        if slots.numbers().named:
            located = locate(values, slots)
            masks.append(located != MISSING if with_special else located > MISSING)
        if kept := [mask for mask in masks if mask is not None]:
            data = data[np.logical_and.reduce(kept)]
        if not filled:
            gathered = np.empty(column.rows, data.dtype)
        elif len(data):
            gathered = gathered.astype(np.result_type(gathered, data), copy=False)
        gathered[filled : filled + len(data)] = data
        filled += len(data)
    ordered = gathered[:filled]
    ordered.sort()
    is_float = ordered.dtype.kind == "f"
    return ordered[: ordered.searchsorted(ordered.dtype.type(np.nan))] if is_float else ordered


def _order(ordered: np.ndarray, ranks: np.ndarray, room: int) -> Order:
    rows, steps = len(ordered), ordered[1:] != ordered[:-1]
    if is_complete := bool(np.count_nonzero(steps) < room):
        values = ordered[np.append(0, 1 + np.flatnonzero(steps))]
    else:
        # The finite ends stand next to any infinities.
        inner = ordered.searchsorted(ordered[0], "right"), ordered.searchsorted(ordered[-1]) - 1
        values = ordered[np.sort(np.r_[0, ranks.ravel(), inner, rows - 1]).clip(0, rows - 1)]
        values = values[np.append(True, values[1:] != values[:-1])]
    below, through = ordered.searchsorted(values), ordered.searchsorted(values, "right")
    beside = (ordered.take(at, mode="clip") for at in (below - 1, through))
    return Order(rows, is_complete, values, below, through, *beside)


def _levels(column: Column, counted: np.ndarray | None) -> Survey:
    parts = ((own, None if counted is None else counted[rows]) for rows, own in column.parts())
    values, keep = next(parts)
    first = _counted(values, keep)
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


def _counted(values: Values, keep: np.ndarray | None) -> pa.RecordBatch:
    indices, found = values.dictionary()
    rows = np.bincount(indices if keep is None else indices[keep], minlength=len(found))[:-1]
    return pa.record_batch({"level": found[:-1], "rows": rows}).filter(rows > 0)


def _run_lengths(ordered: np.ndarray) -> Frequencies:
    """In pieces that end with a value's last row, to spare memory."""
    ends = np.unique(ordered.searchsorted(ordered[_ROWS_AT_ONCE::_ROWS_AT_ONCE], "right"))
    pieces = filter(len, np.split(ordered, ends))
    runs = (
        np.diff(np.flatnonzero(own[1:] != own[:-1]), prepend=-1, append=len(own) - 1)
        for own in pieces
    )
    return np.hstack([np.unique(lengths, return_counts=True) for lengths in runs])
