"""The ways in which one number, date, level or missing value may be written."""
