"""DuckDB sessions that run the statements in `sql/`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import duckdb
import pyarrow as pa

from entropy_assets import settings
from entropy_assets.database.templates import template

_QUIET = "set enable_progress_bar = false"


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

    def shaped(self, **shape: Any) -> "Session":
        """The same connection, with more of the statements' shape filled in."""
        return Session(self.connection, self._shape | shape)

    @contextmanager
    def twin(self) -> Iterator["Session"]:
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
        with duckdb.connect(config=config) as connection:
            yield Session(connection.execute(_QUIET), shape)
