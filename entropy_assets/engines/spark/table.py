"""A Spark DataFrame with its columns renamed c0, c1 and so on, so no user's name enters its SQL."""

import os
import re
import shutil
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import pyarrow as pa

from entropy_assets.contract import View
from entropy_assets.database import template
from entropy_assets.errors import DataError, OptionError
from entropy_assets.export import Locator, Spark, Stored
from entropy_assets.files import as_path, is_remote
from entropy_assets.model import MISSING, STAMP, Slots
from entropy_assets.spelling import ValueType
from entropy_assets.tables import Header, Unchanged, name_key

_WHOLE = re.compile(r"(tiny|small|big)?int|decimal\((1[0-8]|\d),0\)")
_TYPES: dict[str, ValueType] = {
    **dict.fromkeys(("tinyint", "smallint", "int", "bigint"), "number"),
    **dict.fromkeys(("float", "double", "decimal"), "number"),
    **dict.fromkeys(("date", "timestamp", "timestamp_ntz"), "datetime"),
    **dict.fromkeys(("string", "varchar", "char"), "text"),
    "boolean": "boolean",
    "void": "empty",
}


class SparkTable(Header):
    is_spread = True

    def __init__(
        self,
        frame: Any,
        origin: str = "the table",
        paths: Sequence[Path] = (),
        unchanged: Unchanged | None = None,
        names: Sequence[str] | None = None,
        copies: Sequence[str] = (),
    ) -> None:
        """After the columns of `names` come the `copies` that pass through in their place."""
        super().__init__(frame.columns if names is None else names, origin, paths)
        self.unchanged, self._copies = unchanged or Unchanged([]), list(copies)
        self._fields = frame.schema.fields
        self.frame = frame.toDF(*(f"c{at}" for at in range(len(self._fields))))
        self.dialect = _KnownTypes(self)

    def with_rows(self, frame: Any) -> SparkTable:
        return SparkTable(frame, self.origin, self.paths, self.unchanged, self.names, self._copies)

    def carried_position(self, name: str) -> int:
        is_copied = name in self._copies
        return len(self.names) + self._copies.index(name) if is_copied else self.position(name)

    def carried_type(self, name: str) -> pa.DataType:
        from pyspark.sql.pandas.types import to_arrow_type
        from pyspark.sql.types import AtomicType, TimestampType

        stored = self._fields[self.carried_position(name)].dataType
        is_zoned = stored == TimestampType()
        if is_zoned or not isinstance(stored, AtomicType):
            return pa.string()  # a map fixes neither
        return to_arrow_type(stored)

    @cached_property
    def rows(self) -> int:  # type: ignore[override]
        """Counted only when it is asked for, so that encoding stays lazy."""
        return int(self.frame.count())

    def stamp(self) -> dict[str, Any]:
        stamps = (dict(field.metadata[STAMP]) for field in self._fields if STAMP in field.metadata)
        return next(stamps, {})

    def type_name(self, position: int) -> str:
        return str(self._fields[position].dataType.simpleString())

    def stored(self, name: str) -> str:
        return self.type_name(self.position(name))

    def value_type(self, name: str) -> ValueType:
        value_type = _TYPES.get(re.split("[( ]", self.stored(name))[0])
        if value_type is None:
            raise DataError(
                f"Column {name!r} holds {self.stored(name)}, which cannot be grouped. "
                "Cast it or exclude it."
            )
        return value_type

    def is_whole(self, name: str) -> bool:
        return bool(_WHOLE.fullmatch(self.stored(name))) or self.value_type(name) == "datetime"

    def in_stored_width(self, name: str, values: np.ndarray) -> np.ndarray:
        """Floats travel as doubles."""
        return values.astype(np.float32) if self.stored(name) == "float" else values

    def sql(self, statement: str, frame: Any, **context: Any) -> Any:
        """Run a statement on `frame`. Arrow tables in `context` become frames."""
        self.unchanged.verify()
        session = self.frame.sparkSession
        tables = {name: own for name, own in context.items() if isinstance(own, pa.Table)}
        frames = {name: from_arrow(session, own) for name, own in tables.items()}
        return self.query(
            lambda names: template(statement).render(context | names, apart=Spark.apart),
            table=frame,
            **frames,
        )

    def query(self, write: Callable[[dict[str, str]], str], **frames: Any) -> Any:
        """`write` is given the name that stands for each frame, and gives the SQL.

        The frames go with the query. Spark Connect would look a view up only once the query runs.
        """
        names = {name: f"entropy_{uuid4().hex}" for name in frames}
        text = write(names).replace("{", "{{").replace("}", "}}")
        for name, stand_in in names.items():
            text = text.replace(stand_in, f"{{{name}}}")
        # Classic Spark drops a view of each, and so uncaches any equal plan, such as the user's.
        own = {name: frame.selectExpr("*", f"0 as {names[name]}") for name, frame in frames.items()}
        return self.frame.sparkSession.sql(text, **own)


class _KnownTypes(Spark):
    """The dialect of exported SQL, with its tests of a column's type answered beforehand."""

    exact_number = None

    def __init__(self, table: SparkTable) -> None:
        self._table = table
        self._aliases: dict[str, str] = {}

    def column(self, name: str) -> str:
        return f"c{self._table.position(name)}"

    def carried(self, name: str) -> str:
        return f"c{self._table.carried_position(name)}"

    def name(self, name: str) -> str:
        return self._aliases.setdefault(name, f"a{len(self._aliases)}")

    def stored_as(self, column: str, stored: Stored) -> bool:
        name = self._name_of(column)
        value_type = self._table.value_type(name)
        return {
            "number": value_type in ("number", "boolean", "empty"),
            "datetime": value_type == "datetime",
            "timestamp": self._table.stored(name).startswith("timestamp"),
            "zoned": self._table.stored(name) == "timestamp",
            "float32": self._table.stored(name) == "float",
            "fraction": value_type == "number"
            and not self._table.stored(name).endswith(("int", ",0)")),
        }[stored]

    def as_number(self, column: str) -> str:
        is_whole = self._table.is_whole(self._name_of(column))
        return f"cast({column} as bigint)" if is_whole else super().as_number(column)

    def _name_of(self, column: str) -> str:
        return self._table.names[int(column[1:])]


def extended(frame: Any, locator: Locator, expressions: Mapping[str, str]) -> Any:
    """The frame with more columns, which may use the steps that `locator` has gathered."""
    kept = frame.columns
    for step in filter(None, (*locator.steps.values(), expressions)):
        frame = frame.selectExpr("*", *(f"{own} as {name}" for name, own in step.items()))
    return frame.select(*kept, *expressions)


def inside(within: View, table: SparkTable) -> Any:
    """The rows at position 1."""
    locator = Locator(table.dialect)
    own = {"place": locator.locate(within.slots, within.results)}
    return extended(table.frame, locator, own).where("place = 1").drop("place")


def ordinary(slots: Slots, locator: Locator, *, with_special: bool = False) -> str:
    """A column's numbers, null where one means missing or, unless `with_special`, is a code."""
    value, slots = locator.value(slots), replace(slots, edges=())
    if not slots.numbers().named:
        return value
    kept = (slot != MISSING if with_special else slot > MISSING for slot in slots.every)
    return locator.locate(slots, [value if is_kept else "null" for is_kept in kept])


def collected(frame: Any) -> pa.Table:
    """Bring an aggregate to the driver. An error that our own SQL raised is the user's message."""
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            return frame.toArrow()
    except Exception as error:
        own = r"\[USER_RAISED_EXCEPTION\] (.*?)(?: SQLSTATE|$)"
        if raised := re.search(own, str(error), re.MULTILINE):
            raise DataError(raised[1]) from None
        raise


def spark_session() -> Any:
    try:
        from pyspark.sql import SparkSession
    except ImportError as error:
        raise OptionError(
            "The Spark engine needs PySpark. Install the extra spark, and Java 17."
        ) from error
    if session := SparkSession.getActiveSession():
        return session
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        raise OptionError("The Spark engine needs Java 17 or later. Install it, or set JAVA_HOME.")
    return (
        SparkSession.builder.appName("entropy-assets")
        .config("spark.ui.showConsoleProgress", "false")
        .getOrCreate()
    )


def from_arrow(session: Any, table: pa.Table) -> Any:
    # The warning is about pandas, which this does not use.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return session.createDataFrame(table)


def blanked(frame: Any, names: Sequence[str]) -> Any:
    """The frame with nothing but nulls in the named columns."""
    from pyspark.sql.functions import lit

    private = (name for name in frame.columns if name_key(name) in map(name_key, names))
    return frame.withColumns(dict.fromkeys(private, lit(None).cast("string")))


def spark_path(location: Any) -> str:
    path = as_path(location)
    return str(path).replace("s3://", "s3a://", 1) if is_remote(path) else str(path.absolute())
