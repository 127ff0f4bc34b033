"""The engine for one machine: Arrow and NumPy."""
