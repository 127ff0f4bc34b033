"""Gives Spark its own frame, a file or a local frame."""

from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.columns.reader import Columns
from entropy_assets.engines.spark.rows import SparkRows
from entropy_assets.engines.spark.table import SparkTable, from_arrow, spark_path, spark_session
from entropy_assets.errors import DataError
from entropy_assets.files import find_files, is_location
from entropy_assets.model.entropy_map import EntropyMap
from entropy_assets.model.slots import FIRST_SPECIAL, UNSEEN, Slots
from entropy_assets.model.spec import ColumnSpec, Reading, Spec
from entropy_assets.spelling import dates, numbers
from entropy_assets.spelling.levels import TEXT
from entropy_assets.tables.opening import format_of, open_table
from entropy_assets.tables.table import name_key


def open_on_spark(
    data: Any, reading: Reading, emap: EntropyMap | None, *, is_frame: bool
) -> SparkRows:
    """Spark reads Parquet where it lies. Anything else is first read and typed on this machine."""
    if is_frame:
        return SparkRows(SparkTable(data))
    origin, paths = (str(data), find_files(data)[0]) if is_location(data) else ("the table", [])
    if paths and format_of(paths[0]) == "Parquet":
        frame = spark_session().read.parquet(spark_path(data))
        frame = frame.drop(*(name for name in frame.columns if name.startswith("__index_level_")))
        return SparkRows(SparkTable(frame, origin, paths))

    columns = Columns(open_table(data, reading), reading, emap.written if emap else None)
    spec = reading if isinstance(reading, Spec) else Spec()
    options = {name_key(name): own for name, own in spec.columns.items()}
    plan = emap.plan_for(reading) if emap else []
    fitted = {name_key(slots.column): slots for lookup in plan for slots in lookup.axes}
    typed = {}
    for name in columns.table.names:
        if (key := name_key(name)) in map(name_key, spec.exclude):
            typed[name] = pa.nulls(columns.table.rows, pa.string())
            continue
        own = options.get(key, ColumnSpec())
        slots = fitted.get(key, replace(reading.slots(name), special=own.special_codes(name)))
        typed[name] = _typed(columns, slots, None if key in fitted else own)
    frame = from_arrow(spark_session(), pa.table(typed))
    return SparkRows(SparkTable(frame, origin, paths), columns.written())


def _typed(columns: Columns, slots: Slots, options: ColumnSpec | None) -> pa.ChunkedArray:
    """With `options` its type is inferred. A date that is a special code stays a date."""
    codes = [code for own in slots.special.values() for code in own]
    moments = dates.named(pa.array(codes, TEXT))
    words = [
        code
        for code, moment in zip(codes, moments, strict=True)
        if moment is None and numbers.named(code) is None
    ]
    slots = replace(slots, special={word: (word,) for word in words})
    column = columns.infer(slots, options.asked_kind) if options else columns.read(slots)
    parts = []
    for values in column.read():
        if values.type == "text":
            indices, spelled = values.coded()
            is_marker = pc.is_in(spelled, pa.array(columns.markers_among(spelled), TEXT))
            is_code = pa.array(replace(slots, type="text").of_text(spelled) < UNSEEN)
            kept = pc.if_else(pc.and_not(is_marker, is_code), None, spelled)
            parts.append(kept.take(indices).cast(pa.string()))
        elif values.worded is not None and (slot := int(values.worded.min(initial=0))):
            raise DataError(
                f"Column {slots.column!r} holds the special code {words[FIRST_SPECIAL - slot]!r} "
                "among numbers or dates, which Spark cannot store in one column. "
                "Use a number or a date as that code, or the default engine."
            )
        else:
            is_moment = values.type == "datetime"
            parts.append(values.data.cast(pa.timestamp("us", "UTC")) if is_moment else values.data)
    return pa.chunked_array(parts)
