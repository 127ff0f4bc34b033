"""A class for each database. To add one, subclass `Dialect` and list it here."""

from entropy_assets.errors import OptionError, suggestion
from entropy_assets.export.dialects.base import Dialect
from entropy_assets.export.dialects.duckdb import DuckDB
from entropy_assets.export.dialects.postgres import Postgres
from entropy_assets.export.dialects.spark import Spark
from entropy_assets.export.dialects.sqlite import SQLite

DIALECTS = {"duckdb": DuckDB(), "postgres": Postgres(), "sqlite": SQLite(), "spark": Spark()}


def dialect_named(name: str) -> Dialect:
    known = DIALECTS.get({"postgresql": "postgres"}.get(name.lower(), name.lower()))
    if known is None:
        raise OptionError(f"Unknown dialect {name!r}. {suggestion(name, DIALECTS)}")
    return known
