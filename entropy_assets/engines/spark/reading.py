"""Gives Spark a file or a local frame."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.columns.reader import Columns
from entropy_assets.engines.spark.session import from_arrow, spark_path, spark_session
from entropy_assets.engines.spark.table import SparkTable
from entropy_assets.errors import DataError
from entropy_assets.files import is_location
from entropy_assets.fitting.layout import asked_kind, special_codes
from entropy_assets.model.entropy_map import EntropyMap
from entropy_assets.model.slots import FIRST_SPECIAL, Slots
from entropy_assets.model.spec import ColumnSpec, Reading, Spec
from entropy_assets.spelling import dates, levels, numbers
from entropy_assets.tables.opening import find_files, format_of, open_table
from entropy_assets.tables.table import name_key


def read_with_spark(data: Any, reading: Reading, emap: EntropyMap | None) -> SparkTable:
    """Spark reads Parquet where it lies. Anything else is read and typed here first, and must fit on this machine."""
    origin, paths = (str(data), find_files(data)[0]) if is_location(data) else ("the table", [])
    if paths and format_of(paths[0]) == "Parquet":
        frame = spark_session().read.parquet(spark_path(data))
        frame = frame.drop(*(name for name in frame.columns if name.startswith("__index_level_")))
        return SparkTable(frame, reading, origin, paths)

    columns = Columns(open_table(data, reading), reading, emap.written if emap else None)
    spec = reading if isinstance(reading, Spec) else Spec()
    options = {name_key(name): own for name, own in spec.columns.items()}
    fitted = {
        name_key(slots.column): slots
        for lookup in (emap.plan if emap else ())
        for slots in lookup.axes
    }
    excluded = set(map(name_key, spec.exclude))
    typed = {
        name: pa.nulls(columns.table.rows, pa.string())
        if (key := name_key(name)) in excluded
        else _typed(columns, name, fitted.get(key), options.get(key, ColumnSpec()))
        for name in columns.table.names
    }
    table = SparkTable(from_arrow(spark_session(), pa.table(typed)), reading, origin, paths)
    table.written = columns.parser.written(typed)
    return table


def _typed(
    columns: Columns, name: str, fitted: Slots | None, options: ColumnSpec
) -> pa.ChunkedArray:
    special = fitted.special if fitted else special_codes(name, options)
    words = [code for codes in special.values() for code in codes if _is_word(code)]
    worded = {word: [word] for word in words}
    column = (
        columns.read(fitted.column, fitted.type, worded)
        if fitted
        else columns.infer(name, worded, asked_kind(options))
    )
    parts = []
    for values in column.read():
        if fitted:
            columns.parser.refuse_other_scale(fitted, values)
        if values.type == "text":
            indices, spelled = values.coded()
            is_code = levels.match(spelled, pa.array(words, levels.TEXT)) > 0
            missing = pc.and_not(columns.markers_among(spelled), pa.array(is_code))
            parts.append(pc.if_else(missing, None, spelled).take(indices).cast(pa.string()))
            continue
        if values.special is not None and (slot := int(values.special.min(initial=0))):
            raise DataError(
                f"Column {name!r} holds the special code {words[FIRST_SPECIAL - slot]!r} among numbers or dates, which "
                "Spark cannot store in one column. Use a number or a date as that code, or the default engine."
            )
        parts.append(
            values.data.cast(pa.timestamp("us", "UTC"))
            if values.type == "datetime"
            else values.data
        )
    return pa.chunked_array(parts)


def _is_word(code: str) -> bool:
    return not numbers.is_number(code) and dates.readings(pa.array([code]))["dmy"].null_count == 1
