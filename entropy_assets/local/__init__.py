"""The engine for one machine: it surveys, counts and encodes rows with NumPy and Arrow."""
