"""Sessions that know entropy, chi-square and the other functions of class counts."""

from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import duckdb
import duckdb.func
import numpy as np
import pyarrow as pa
import scipy

from entropy_assets import settings
from entropy_assets.database.sessions import Session, session

# Opening a database is a fifth of a small fit, so one is kept, emptied, for the next. It has no
# thread and no file of its own, and so is safe to fork and to leave open.
_KEPT: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "threads": 1,
    "async_threads": 0,
    "temp_directory": "",
}
_spare: deque[duckdb.DuckDBPyConnection] = deque(maxlen=1)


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
    connection.create_function(
        "chi_square_tail", _chi_square_tail, ["double", "double"], "double", type=duckdb.func.ARROW
    )
    Session(connection, {}).run("statistics")
    return connection


def _chi_square_tail(statistic: pa.ChunkedArray, freedom: pa.ChunkedArray) -> pa.Array:
    return pa.array(scipy.special.chdtrc(freedom.to_numpy(), statistic.to_numpy()))
