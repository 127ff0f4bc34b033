"""Runs a SELECT over a table on each real engine."""

import sqlite3

import duckdb
import pandas as pd
import pyarrow as pa
import pytest

TABLE = "new rows"
POSTGRES_TYPES = {
    "int64": "bigint",
    "int32": "int",
    "double": "float8",
    "float": "real",
    "string": "text",
    "date32[day]": "date",
    "bool": "boolean",
    "decimal128(18, 4)": "numeric(18, 4)",
    "timestamp[us]": "timestamp",
    "timestamp[us, tz=UTC]": "timestamptz",
}


def column_list(table, types=None):
    return ", ".join(
        '"{}" {}'.format(f.name.replace('"', '""'), types[str(f.type)] if types else "")
        for f in table.schema
    )


def on_duckdb(request, table, query):
    with duckdb.connect() as connection:
        connection.register(TABLE, table)
        connection.execute(f"create view encoded as {query}")
        return connection.sql("from encoded").df()


def on_sqlite(request, table, query):
    connection = sqlite3.connect(":memory:")
    connection.execute(f'create table "{TABLE}" ({column_list(table)})')
    # SQLite has neither float32 nor dates: such values arrive as they are written.
    stored = {
        pa.float32(): lambda c: c.cast(pa.string()).cast(pa.float64()),
        pa.decimal128(18, 4): lambda c: c.cast(pa.string()).cast(pa.float64()),
        pa.timestamp("us"): lambda c: c.cast(pa.string()),
        pa.timestamp("us", "UTC"): lambda c: c.cast(pa.string()),
        pa.date32(): lambda c: c.cast(pa.string()),
    }
    rows = zip(
        *(stored.get(c.type, lambda c: c)(c).to_pylist() for c in table.columns), strict=True
    )
    connection.executemany(
        f'insert into "{TABLE}" values ({", ".join("?" * table.num_columns)})', rows
    )
    connection.execute(f"create view encoded as {query}")
    return pd.read_sql("select * from encoded", connection)


def on_postgres(request, table, query):
    connection = request.getfixturevalue("postgres")
    connection.execute(
        f'drop table if exists "{TABLE}" cascade; '
        f'create table "{TABLE}" ({column_list(table, POSTGRES_TYPES)})'
    )
    with connection.cursor().copy(f'copy "{TABLE}" from stdin') as copy:
        for row in table.to_pylist():
            copy.write_row(list(row.values()))
    connection.execute(f"create view encoded as {query}")
    cursor = connection.execute("select * from encoded")
    return pd.DataFrame(cursor.fetchall(), columns=[column.name for column in cursor.description])


def on_spark(request, table, query):
    spark = request.getfixturevalue("spark")
    spark.createDataFrame(table).createOrReplaceTempView(f"`{TABLE}`")
    return spark.sql(query).toArrow().to_pandas()


ENGINES = {"duckdb": on_duckdb, "sqlite": on_sqlite, "postgres": on_postgres, "spark": on_spark}
DIALECTS = [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in ENGINES]
