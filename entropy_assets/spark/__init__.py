"""The Spark engine: it profiles, counts and encodes on the cluster. Decisions stay in DuckDB, on the counts."""
