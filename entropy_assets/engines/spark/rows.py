"""A table on Spark, from its own frame, a file or a local frame."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import batched
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.columns import Columns, refuse_new_zone
from entropy_assets.contract import EXAMPLES, Audit, Encoding, Folds, Strata, View
from entropy_assets.database import macros
from entropy_assets.engines.spark.sample import SparkSample
from entropy_assets.engines.spark.table import (
    SparkTable,
    collected,
    from_arrow,
    inside,
    spark_path,
    spark_session,
)
from entropy_assets.errors import DataError, OptionError
from entropy_assets.export import select_of, value_of
from entropy_assets.files import Files, find_files, is_location
from entropy_assets.model import (
    FIRST_SPECIAL,
    STAMP,
    STAMP_BESIDE_FILES,
    UNSEEN,
    ColumnSpec,
    EncodeReport,
    EntropyMap,
    Reading,
    Slots,
    Spec,
    Written,
)
from entropy_assets.spelling import TEXT, dates, numbers
from entropy_assets.tables import Table, Unchanged, contiguous, format_of, name_key, open_table

_COLUMNS_IN_AN_AUDIT = 500


class SparkRows:
    """`source` opens the table on this machine, if it came from there, for what Spark forgets."""

    def __init__(
        self,
        table: SparkTable,
        written: Written | None = None,
        source: Callable[[], Table] | None = None,
    ) -> None:
        self.table, self._written, self._source = table, written or Written(), source

    def sample(self, strata: Strata) -> SparkSample:
        return SparkSample(self.table, strata, self._fold(strata.folds))

    def where(self, within: View, columns: Sequence[str]) -> SparkRows:
        table = self.table
        return SparkRows(table.with_rows(inside(within, table)), self._written, self._source)

    def examples(self, name: str) -> pa.Array:
        if self._source:
            return next(self._source().batches([name], EXAMPLES))[name]
        first = self.table.frame.select(self.table.dialect.column(name)).limit(EXAMPLES)
        return contiguous(collected(first).column(0))

    def zone(self, name: str) -> str | None:
        if self.table.stored(name) != "timestamp":
            return None
        if self._source:
            return self._source().zone(name)
        return str(self.table.frame.sparkSession.conf.get("spark.sql.session.timeZone"))

    def written(self) -> Written:
        self.table.unchanged.verify()  # a fit asks this last
        return self._written

    def carried_type(self, name: str) -> pa.DataType:
        return self.table.carried_type(name)

    def encode(self, encoding: Encoding) -> Any:
        """Lazy: no row is read here, so the stamp has the rows only if they were counted."""
        table, fold = self.table, self._fold(encoding.folds)
        frame = table.query(
            lambda names: select_of(encoding, names["table"], table.dialect, fold),
            table=table.frame,
        )
        stamp = {"version": encoding.version, "out_of_fold": encoding.folds is not None}
        counted = {"rows": table.rows} if "rows" in vars(table) else {}
        stamped = frame.withMetadata(frame.columns[-1], {STAMP: stamp | counted})
        return stamped.toDF(*encoding.names)

    def write(self, encoding: Encoding, path: Path) -> EncodeReport:
        """A folder of Parquet files, which every worker must be able to reach."""
        report = EncodeReport(
            encoding.version, self.table.rows, encoding.folds is not None, has_counts=False
        )
        with self.table.unchanged.throughout():
            self.encode(encoding).write.parquet(spark_path(path))
        (path / STAMP_BESIDE_FILES).write_text(json.dumps(report.in_advance()), encoding="utf-8")
        return report

    def audit(self, is_numeric: Mapping[str, bool]) -> dict[str, Audit]:
        table, found = self.table, dict[str, Audit]()
        for names in batched(is_numeric, _COLUMNS_IN_AN_AUDIT, strict=False):
            columns = [(table.dialect.column(name), is_numeric[name]) for name in names]
            *figures, table.rows = table.sql("spark/audit", table.frame, columns=columns).first()
            for at, name in enumerate(names):
                found[name] = Audit(*figures[3 * at : 3 * at + 3])
        return found

    def _fold(self, folds: Folds | None) -> str:
        if folds is None:
            return "0"
        if not folds.keys:
            raise OptionError(
                "Encoding out of fold on Spark needs keys, because its rows have no position. "
                "Set keys to the columns that identify a row, "
                "or entity; or, with no model, folds=0."
            )
        texts = []
        for name in folds.keys:
            slots = Slots(name, self.table.value_type(name))
            value = value_of(slots, self.table.dialect)
            if folds.by_value and slots.is_numeric:
                texts.append(macros("scan/parts").key_of(f"cast({value} as double)"))
            elif slots.type == "number" and not self.table.is_whole(name):
                raise DataError(
                    f"The key {name!r} holds {self.table.stored(name)}. "
                    "For Spark, cast it to text or integers."
                )
            else:
                texts.append(f"cast({value} as string)")
        hashed = macros("scan/parts").hash_of(texts, "conv({}, 16, 10)")
        return f"cast({hashed} % {folds.number} as int)"


def open_on_spark(
    data: Any, reading: Reading, emap: EntropyMap | None, *, is_frame: bool
) -> SparkRows:
    """Spark reads Parquet where it lies. Anything else is first read and typed on this machine."""
    if is_frame:
        return _in_fitted_zones(SparkRows(SparkTable(data)), emap)
    origin, paths = (str(data), find_files(data)[0]) if is_location(data) else ("the table", [])
    if paths and format_of(paths[0]) == "Parquet":
        locations = data if isinstance(data, Files) else [data]
        unchanged = Unchanged(paths)
        frame = spark_session().read.parquet(*map(spark_path, locations))
        frame = frame.drop(*(name for name in frame.columns if name.startswith("__index_level_")))
        table = SparkTable(frame, origin, paths, unchanged)
        return _in_fitted_zones(SparkRows(table, source=lambda: open_table(data)), emap)

    columns = Columns(open_table(data, reading, emap), reading, emap.at_fit if emap else None)
    spec = emap.spec if emap else reading if isinstance(reading, Spec) else Spec()
    options = {name_key(name): own for name, own in spec.columns.items()}
    plan = emap.plan_for(reading, {}) if emap else []
    fitted = {name_key(slots.column): slots for lookup in plan for slots in lookup.axes}
    labels = {name_key(name) for name in spec.carried}
    needed = fitted.keys() | {name_key(name) for _, name in spec.roles()}
    typed = {}
    for name in columns.table.names:
        if (key := name_key(name)) in map(name_key, spec.unread) or (emap and key not in needed):
            typed[name] = pa.nulls(columns.table.rows, pa.string())
            continue
        own = options.get(key, ColumnSpec())
        slots = fitted.get(key, replace(reading.slots(name), special=own.special_codes(name)))
        typed[name] = _typed(columns, slots, None if key in fitted else own, key in labels)
    # What passes through goes a second time, uninterpreted.
    carried = [name for name in spec.carried if name in columns.table]
    copies = [_for_spark(columns.carried(name)) for name in carried]
    data = pa.table(
        [*typed.values(), *copies], [f"c{at}" for at in range(len(typed) + len(copies))]
    )
    table = SparkTable(
        from_arrow(spark_session(), data), origin, paths, names=list(typed), copies=carried
    )
    return SparkRows(table, columns.written(), lambda: columns.table)


def _in_fitted_zones(rows: SparkRows, emap: EntropyMap | None) -> SparkRows:
    """Times that have lost their zone stop the query itself."""
    at_fit = emap.written if emap else Written()
    for name in filter(rows.table.__contains__, at_fit.zones):
        refuse_new_zone(name, dates.zone_named(rows.zone(name)), at_fit)
    return rows


def _for_spark(carried: pa.Array) -> pa.Array:
    """In the nearest type that Spark has."""
    if pa.types.is_dictionary(carried.type):
        return _for_spark(carried.dictionary_decode())
    if pa.types.is_unsigned_integer(carried.type):
        return carried.cast(pa.decimal128(20) if carried.type == pa.uint64() else pa.int64())
    is_text = carried.type in (TEXT, pa.string_view(), pa.null())
    return carried.cast(pa.string()) if is_text else carried


def _typed(
    columns: Columns, slots: Slots, options: ColumnSpec | None, is_label: bool
) -> pa.ChunkedArray:
    """With `options` its type is inferred. A date that is a special code stays a date."""
    codes = [code for own in slots.special.values() for code in own]
    moments = dates.named(pa.array(codes, TEXT))
    words = [
        code
        for code, moment in zip(codes, moments, strict=True)
        if moment is None and numbers.named(code) is None
    ]
    slots = replace(slots, special={word: (word,) for word in words})
    if is_label:
        slots, options = columns.label(slots), None
    column = columns.infer(slots, options.asked_kind) if options else columns.read(slots)
    parts = []
    for values in column.read():
        if values.type == "text":
            indices, spelled = values.coded()
            is_marker = pc.is_in(spelled, pa.array(columns.markers_among(spelled), TEXT))
            is_code = pa.array(replace(slots, type="text").of_text(spelled) < UNSEEN)
            is_kept = is_label and not columns.table.expected.is_counted(slots.column)
            kept = spelled if is_kept else pc.if_else(pc.and_not(is_marker, is_code), None, spelled)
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
