"""From rows to a map. `fit.py` reads top to bottom, and calls the rest in order."""
