"""Files and frames as typed columns, and back."""
