"""The stages of the method, one to a file."""
