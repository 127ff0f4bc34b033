"""The SQL statements, shipped as package data."""
