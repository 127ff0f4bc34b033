"""A Spark DataFrame with its columns renamed c0, c1 and so on, so that no user's name enters its SQL."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

import pyarrow as pa

from entropy_assets.database.sessions import template
from entropy_assets.engines.spark.session import from_arrow
from entropy_assets.errors import DataError
from entropy_assets.export.dialects import SPARK
from entropy_assets.export.locate import case_of, is_numeric, parsed_or_failure
from entropy_assets.model.slots import Slots, ValueType
from entropy_assets.model.spec import Reading
from entropy_assets.model.written import Written
from entropy_assets.tables.table import STAMP, Header

_WHOLE = ("tinyint", "smallint", "int", "bigint")
_TYPES: dict[str, ValueType] = {
    **dict.fromkeys((*_WHOLE, "float", "double", "decimal"), "number"),
    **dict.fromkeys(("date", "timestamp", "timestamp_ntz"), "datetime"),
    **dict.fromkeys(("string", "varchar", "char"), "text"),
    "boolean": "boolean",
    "void": "empty",
}


class SparkTable(Header):
    """It is not counted until `count` is called, so that encoding stays lazy."""

    is_spread = True
    written = Written()  # set where this machine parsed the rows from text

    def __init__(
        self, frame: Any, reading: Reading, origin: str = "the table", paths: Sequence[Any] = ()
    ) -> None:
        super().__init__(frame.columns, -1, origin)
        self.paths = tuple(paths)
        self.markers = reading.markers
        self._fields = frame.schema.fields
        self.frame = frame.toDF(*(f"c{at}" for at in range(len(self.names))))

    def count(self) -> "SparkTable":
        self.rows = self.frame.count() if self.rows < 0 else self.rows
        return self

    def stamp(self) -> dict[str, Any]:
        return next(
            (dict(field.metadata[STAMP]) for field in self._fields if STAMP in field.metadata), {}
        )

    def type_name(self, position: int) -> str:
        return str(self._fields[position].dataType.simpleString())

    def raw(self, name: str) -> str:
        return f"c{self.position(name)}"

    def stored(self, name: str) -> str:
        return self.type_name(self.position(name))

    def value_type(self, name: str) -> ValueType:
        value_type = _TYPES.get(self.stored(name).split("(")[0].split(" ")[0])
        if value_type is None:
            raise DataError(
                f"Column {name!r} holds {self.stored(name)}, which cannot be grouped. Cast it or exclude it."
            )
        return value_type

    def is_whole(self, name: str) -> bool:
        stored = self.stored(name)
        short_decimal = (
            stored.startswith("decimal") and stored.endswith(",0)") and int(stored[8:-3]) <= 18
        )
        return stored in _WHOLE or short_decimal or self.value_type(name) == "datetime"

    def as_text(self, name: str) -> str:
        raw = self.raw(name)
        return (
            f"cast(nanvl({raw}, null) as string)"
            if self.stored(name) in ("float", "double")
            else f"cast({raw} as string)"
        )

    def cleaned(self, slots: Slots) -> str:
        """The column as a bigint, a double or trimmed text, null where it is missing."""
        name, wanted = slots.column, slots.type
        raw, found = self.raw(name), self.value_type(name)
        if wanted not in ("number", "datetime"):
            return SPARK.cleaned_text(self.as_text(name))
        if found == wanted == "datetime":
            return SPARK.microseconds.format(raw)
        if found == "empty" or (wanted == "number" and found in ("number", "boolean")):
            return (
                f"cast({raw} as bigint)"
                if self.is_whole(name)
                else f"nanvl(cast({raw} as double), null)"
            )
        text = SPARK.cleaned_text(raw)
        parsed = (
            f"try_cast({text} as double)"
            if wanted == "number"
            else SPARK.microseconds.format(f"try_cast({text} as timestamp_ntz)")
        )
        return parsed_or_failure(parsed, raw, slots, SPARK, self.markers)

    def located(self, slots: Slots, results: Sequence[object], value: str | None = None) -> str:
        """An expression that gives each row the result of its slot. `value` is the column, if already cleaned."""
        narrow = is_numeric(slots) and self.stored(slots.column) == "float"
        case = case_of(
            slots, value or self.cleaned(slots), results, SPARK, self.markers, narrow=narrow
        )
        return str(template("scan/locate").module.locate(case))  # type: ignore[attr-defined]

    def sql(self, statement: str, frame: Any = None, **context: Any) -> Any:
        """Run a statement on `frame`. Arrow tables in `context` become views, and stand for their names."""
        session = self.frame.sparkSession
        frames = {
            name: from_arrow(session, value)
            for name, value in context.items()
            if isinstance(value, pa.Table)
        }
        with self.views(table=self.frame if frame is None else frame, **frames) as names:
            return session.sql(template(statement).render(context | names, apart=SPARK.apart))

    @contextmanager
    def views(self, **frames: Any) -> Iterator[dict[str, str]]:
        names = {name: f"entropy_{uuid4().hex}" for name in frames}
        for name, frame in frames.items():
            # Dropping a view uncaches any equal plan, so this one must differ from the user's.
            frame.selectExpr("*", f"0 as {names[name]}_mark").createTempView(names[name])
        try:
            yield names
        finally:
            for view in names.values():
                self.frame.sparkSession.catalog.dropTempView(view)


def collected(frame: Any) -> pa.Table:
    """Bring an aggregate to the driver. An error that our own SQL raised there becomes the user's message."""
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            return frame.toArrow()
    except Exception as error:
        if raised := re.search(
            r"\[USER_RAISED_EXCEPTION\] (.*?)(?: SQLSTATE|$)", str(error), re.MULTILINE
        ):
            raise DataError(raised[1]) from None
        raise
