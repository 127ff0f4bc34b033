"""A plan as SQL: one SELECT, and a class for each dialect."""

from entropy_assets.export.dialects import DIALECTS, dialect_named
from entropy_assets.export.dialects.base import Stored
from entropy_assets.export.dialects.spark import Spark
from entropy_assets.export.locate import Locator, doubts, text_tables
from entropy_assets.export.select import export_sql, select_of
from entropy_assets.export.values import value_of
