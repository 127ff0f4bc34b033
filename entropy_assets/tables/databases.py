"""A table in a DuckDB file, or a relation, as a stream."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pyarrow as pa

from entropy_assets.database import quoted, session, string_literal
from entropy_assets.errors import DataError, listing, suggestion

_CELLS_IN_A_PIECE = 2_000_000
_LEAST_ROWS_IN_A_PIECE = 2048


@contextmanager
def streamed_table(path: Path, table: str | None) -> Iterator[pa.RecordBatchReader]:
    """Read only, and just within the block: DuckDB locks its file against other processes."""
    try:
        with session() as opened:
            database = opened.connection
            # Attached, the file may also be open in this process under other settings.
            database.execute(f"attach {string_literal(str(path))} as own (read_only); use own")
            database.execute("set TimeZone = 'UTC'")  # the machine's would reach the version
            listed = database.sql(
                "select table_schema, table_name from information_schema.tables "
                "where table_catalog = 'own'"
            ).fetchall()
            tables = {
                name if schema == "main" else f"{schema}.{name}": (schema, name)
                for schema, name in listed
            }
            if table is None and len(tables) != 1:
                raise DataError(
                    f"{path} holds the tables {listing(tables, 20) or '(none)'}. Set table to one."
                )
            wanted = (table or next(iter(tables))).lower().removeprefix("main.")
            found = next((parts for name, parts in tables.items() if name.lower() == wanted), None)
            if found is None:
                raise DataError(f"{path} has no table {table!r}. {suggestion(wanted, tables)}")
            rows = database.sql(f"from {'.'.join(map(quoted, found))}")
            with streamed(rows, path) as stream:
                yield stream
    except duckdb.Error as error:
        raise DataError(
            f"Cannot read {path} ({str(error).splitlines()[0]}). "
            "If another program has it open, close that."
        ) from error


@contextmanager
def streamed(relation: duckdb.DuckDBPyRelation, origin: object) -> Iterator[pa.RecordBatchReader]:
    def batches() -> Iterator[pa.RecordBatch]:
        try:
            yield from reader
        except (OSError, pa.ArrowException) as error:  # as a query fails once it is under way
            raise DataError(f"Cannot read {origin} ({str(error).splitlines()[0]}).") from error

    rows = max(_CELLS_IN_A_PIECE // max(len(relation.columns), 30), _LEAST_ROWS_IN_A_PIECE)
    with relation.to_arrow_reader(rows) as reader:
        yield pa.RecordBatchReader.from_batches(reader.schema, batches())
