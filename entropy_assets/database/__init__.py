"""DuckDB sessions, and the statements in `sql/` that they run."""
