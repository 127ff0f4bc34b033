"""What executes: DuckDB for SQL, NumPy for lookups and counts."""
