"""DuckDB sessions that run the statements in `sql/`."""

from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import duckdb
import duckdb.func
import numpy as np
import pyarrow as pa
import scipy

from entropy_assets import settings
from entropy_assets.database.templates import template

_QUIET = "set enable_progress_bar = false"
# Opening a database is a fifth of a small fit, so one is kept, emptied, for the next. It has no
# thread and no file of its own, and so is safe to fork and to leave open.
_KEPT: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "threads": 1,
    "async_threads": 0,
    "temp_directory": "",
}
_spare: deque[duckdb.DuckDBPyConnection] = deque(maxlen=1)


@dataclass
class _Rendered:
    text: str
    parsed: list[duckdb.Statement] | None = None  # on its first run


@lru_cache(maxsize=256)
def render(statement: str, **shape: Any) -> _Rendered:
    """Fill in a statement's shape, such as the number of classes. Users' text is only bound."""
    return _Rendered(template(statement).render(**shape))


class Session:
    def __init__(self, connection: duckdb.DuckDBPyConnection, shape: dict[str, Any]) -> None:
        self.connection = connection
        self._shape = shape
        self._registered: dict[str, Any] = {}

    def register(self, **tables: pa.Table | pa.RecordBatchReader) -> None:
        self._registered |= tables
        for name, table in tables.items():
            self.connection.register(name, table)

    def shaped(self, **shape: Any) -> Session:
        """The same connection, with more of the statements' shape filled in."""
        return Session(self.connection, self._shape | shape)

    @contextmanager
    def twin(self) -> Iterator[Session]:
        """Another connection to the same tables. What it registers goes when it closes."""
        with self.connection.cursor() as cursor:
            twin = Session(cursor.execute(_QUIET), self._shape)
            twin.register(**self._registered)
            yield twin

    def run(self, statement: str, **parameters: Any) -> None:
        rendered = render(statement, **self._shape)
        with _naming(statement):
            rendered.parsed = rendered.parsed or self.connection.extract_statements(rendered.text)
            for part in rendered.parsed:
                self.connection.execute(part, parameters or None)

    def query(self, statement: str, **parameters: Any) -> pa.Table:
        with _naming(statement):
            return self.relation(statement, **parameters).to_arrow_table()

    def relation(self, statement: str, **parameters: Any) -> duckdb.DuckDBPyRelation:
        return self.connection.sql(render(statement, **self._shape).text, params=parameters or None)

    def table(self, name: str) -> pa.Table:
        return self.connection.table(name).to_arrow_table()


@contextmanager
def _naming(statement: str) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        error.add_note(f"In sql/{statement}.sql")
        raise


@contextmanager
def session(**shape: Any) -> Iterator[Session]:
    """A new database in memory, which downloads nothing and spills to a folder of its own."""
    with settings.scratch_folder() as spill:
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "temp_directory": str(spill),
            "threads": settings.threads(),
        }
        if limit := settings.memory_bytes():
            config["memory_limit"] = f"{limit // 2}B"  # the rest is for the columns being read
        with (
            settings.within_memory(duckdb.OutOfMemoryException),
            duckdb.connect(config=config) as connection,
        ):
            yield Session(connection.execute(_QUIET), shape)


@contextmanager
def statistics_session(*, small: bool = True, **shape: Any) -> Iterator[Session]:
    """`small` work gains nothing from DuckDB's threads, and never spills."""
    if small and not settings.memory_bytes():
        with _kept_database() as connection, Session(connection, shape).twin() as database:
            yield database
    else:
        with session(**shape) as database:
            _with_statistics(database.connection)
            yield database


def lists(matrix: np.ndarray) -> pa.Array:
    """Each row of counts as one list, which is how the statements take them."""
    return pa.ListArray.from_arrays(np.arange(len(matrix) + 1) * matrix.shape[1], matrix.ravel())


@contextmanager
def _kept_database() -> Iterator[duckdb.DuckDBPyConnection]:
    try:
        connection = _spare.pop()
    except IndexError:
        connection = _with_statistics(duckdb.connect(config=_KEPT))
    with ExitStack() as on_failure:
        on_failure.enter_context(connection)
        yield connection
        tables = connection.execute("select table_name from duckdb_tables()").fetchall()
        drops = "".join(f"drop table {name};" for (name,) in tables)
        connection.execute(f"{drops} reset disabled_optimizers")
        on_failure.pop_all()
    _spare.append(connection)


def _with_statistics(connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
    tails: dict[str, Any] = {"chi_square_tail": (_chi_square_tail, 2), "f_tail": (_f_tail, 3)}
    for name, (tail, arguments) in tails.items():
        connection.create_function(
            name, tail, ["double"] * arguments, "double", type=duckdb.func.ARROW
        )
    Session(connection, {}).run("statistics")
    return connection


def _f_tail(ratio: pa.ChunkedArray, above: pa.ChunkedArray, below: pa.ChunkedArray) -> pa.Array:
    return pa.array(scipy.special.fdtrc(above.to_numpy(), below.to_numpy(), ratio.to_numpy()))


def _chi_square_tail(statistic: pa.ChunkedArray, freedom: pa.ChunkedArray) -> pa.Array:
    return pa.array(scipy.special.chdtrc(freedom.to_numpy(), statistic.to_numpy()))
