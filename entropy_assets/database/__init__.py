"""DuckDB sessions, and the statements in `sql/` that they run."""

from entropy_assets.database.lanes import Step, run_in_lanes
from entropy_assets.database.sessions import Session, lists, session, statistics_session
from entropy_assets.database.templates import macros, quoted, string_literal, template, tuned
