"""Files and frames to columns of cells, and back."""
