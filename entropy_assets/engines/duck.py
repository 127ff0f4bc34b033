"""DuckDB sessions that run the statements in `sql/`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib.resources import files
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import jinja2
import pyarrow as pa
from scipy.special import chdtrc

_ROWS_IN_BATCH = 1 << 17


@cache
def _templates() -> jinja2.Environment:
    folder = files("entropy_assets.sql")
    loader = jinja2.FunctionLoader(lambda name: folder.joinpath(name).read_text(encoding="utf-8"))
    return jinja2.Environment(loader=loader, undefined=jinja2.StrictUndefined, trim_blocks=True)


@lru_cache(maxsize=256)
def render(statement: str, **shape: Any) -> str:
    """Fill in a statement's shape, such as the number of classes. Users' text is bound, never rendered."""
    return _templates().get_template(f"{statement}.sql").render(**shape)


class Session:
    def __init__(self, connection: duckdb.DuckDBPyConnection, shape: dict[str, Any]) -> None:
        self._connection = connection
        self._shape = shape

    def register(self, **tables: pa.Table | pa.RecordBatchReader) -> None:
        for name, table in tables.items():
            self._connection.register(name, table)

    def run(self, statement: str, **parameters: Any) -> None:
        with _naming(statement):
            self._connection.execute(render(statement, **self._shape), parameters or None)

    def query(self, statement: str, **parameters: Any) -> pa.Table:
        with _naming(statement):
            return self._relation(statement, parameters).to_arrow_table()

    def stream(self, statement: str, **parameters: Any) -> pa.RecordBatchReader:
        return self._relation(statement, parameters).to_arrow_reader(_ROWS_IN_BATCH)

    def table(self, name: str) -> pa.Table:
        return self._connection.table(name).to_arrow_table()

    def load_statistics(self) -> None:
        """Define entropy, chi-square and the other functions of class counts."""
        self._connection.create_function(
            "chi_square_tail", _chi_square_tail, ["DOUBLE", "DOUBLE"], "DOUBLE", type="arrow"
        )
        self.run("statistics")

    def _relation(self, statement: str, parameters: dict[str, Any]) -> duckdb.DuckDBPyRelation:
        return self._connection.sql(render(statement, **self._shape), params=parameters or None)


@contextmanager
def _naming(statement: str) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        error.add_note(f"In sql/{statement}.sql")
        raise


@contextmanager
def session(**shape: Any) -> Iterator[Session]:
    """An in-memory database that downloads nothing and spills to a folder of its own."""
    with TemporaryDirectory(prefix="entropy-assets-") as spill:
        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "temp_directory": spill,
            "threads": pa.cpu_count(),
        }
        with duckdb.connect(config=settings) as connection:
            connection.execute("set enable_progress_bar = false")
            yield Session(connection, shape)


def _chi_square_tail(statistic: pa.ChunkedArray, freedom: pa.ChunkedArray) -> pa.Array:
    return pa.array(chdtrc(freedom.to_numpy(), statistic.to_numpy()))
