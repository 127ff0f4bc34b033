"""A plan as SQL: one SELECT, and a class for each dialect."""
