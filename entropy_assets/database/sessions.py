"""DuckDB sessions that run the statements in `sql/`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import duckdb
import jinja2
import pyarrow as pa

from entropy_assets import settings
from entropy_assets.export.dialects import DUCKDB

_ROWS_IN_BATCH = 1 << 17
_QUIET = "set enable_progress_bar = false"
_parsed: dict[str, list[duckdb.Statement]] = {}


@cache
def _templates() -> jinja2.Environment:
    folder = files("entropy_assets.sql")
    loader = jinja2.FunctionLoader(lambda name: folder.joinpath(name).read_text(encoding="utf-8"))
    return jinja2.Environment(loader=loader, undefined=jinja2.StrictUndefined, trim_blocks=True)


def template(statement: str) -> jinja2.Template:
    return _templates().get_template(f"{statement}.sql")


@lru_cache(maxsize=256)
def render(statement: str, **shape: Any) -> str:
    """Fill in a statement's shape, such as the number of classes. Users' text is bound, never rendered."""
    return template(statement).render(**shape)


class Session:
    def __init__(self, connection: duckdb.DuckDBPyConnection, shape: dict[str, Any]) -> None:
        self._connection = connection
        self._shape = shape
        self._registered: dict[str, Any] = {}

    def register(self, **tables: pa.Table | pa.RecordBatchReader) -> None:
        self._registered |= tables
        for name, table in tables.items():
            self._connection.register(name, table)

    def shaped(self, **shape: Any) -> "Session":
        """The same connection, with more of the statements' shape filled in."""
        return Session(self._connection, self._shape | shape)

    @contextmanager
    def twin(self) -> Iterator["Session"]:
        """Another connection to the same tables. What it registers goes when it closes."""
        with self._connection.cursor() as cursor:
            twin = Session(cursor.execute(_QUIET), self._shape)
            twin.register(**self._registered)
            yield twin

    def interrupt(self) -> None:
        self._connection.interrupt()

    def text(self, statement: str) -> str:
        return render(statement, **self._shape)

    def run(self, statement: str, **parameters: Any) -> None:
        text = self.text(statement)
        with _naming(statement):
            if text not in _parsed:
                _parsed[text] = self._connection.extract_statements(text)
            for part in _parsed[text]:
                self._connection.execute(part, parameters or None)

    def query(self, statement: str, **parameters: Any) -> pa.Table:
        with _naming(statement):
            return self._relation(statement, parameters).to_arrow_table()

    def stream(self, statement: str, **parameters: Any) -> pa.RecordBatchReader:
        return self._relation(statement, parameters).to_arrow_reader(_ROWS_IN_BATCH)

    def table(self, name: str) -> pa.Table:
        return self._connection.table(name).to_arrow_table()

    def _relation(self, statement: str, parameters: dict[str, Any]) -> duckdb.DuckDBPyRelation:
        return self._connection.sql(self.text(statement), params=parameters or None)


@contextmanager
def _naming(statement: str) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        error.add_note(f"In sql/{statement}.sql")
        raise


@contextmanager
def session(**shape: Any) -> Iterator[Session]:
    """`shape` fills in the statements that the session runs."""
    with open_database() as connection:
        yield Session(connection, shape)


@contextmanager
def open_database(path: Path | None = None) -> Iterator[duckdb.DuckDBPyConnection]:
    """In memory, or a user's file, read only. It downloads nothing and spills to a folder of its own."""
    with settings.scratch_folder() as spill:
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "temp_directory": str(spill),
        }
        config["threads"] = settings.threads()
        if limit := settings.memory_bytes():
            config["memory_limit"] = (
                f"{limit // 2}B"  # the other half is for the columns being read
            )
        with duckdb.connect(config=config) as connection:
            connection.execute(_QUIET)
            if path:
                # Attached, the file may also be open in this process under other settings.
                connection.execute(
                    f"attach {DUCKDB.escaped(str(path))} as attached (read_only); use attached"
                )
            yield connection
