"""Errors that a user can cause. Each message gives the cause, then the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches


class EntropyAssetsError(ValueError):
    """The base of every error that a user can cause."""


class OptionError(EntropyAssetsError):
    """An option is unknown, out of range, or in conflict with another or with the data."""


class DataError(EntropyAssetsError):
    """A table cannot be read, fitted, encoded or written."""


class MapError(EntropyAssetsError):
    """An entropy map or its store is absent, damaged or too new."""


class CheckError(EntropyAssetsError):
    """A map or an encoded table failed its checks."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or lists some."""
    names = {each.lower(): each for each in known}
    if nearest := get_close_matches(name.lower(), names, n=1):
        return f"Did you mean {names[nearest[0]]!r}?"
    return f"Choose from {listing(names.values(), most=25)}."


def listing(items: Iterable[object], most: int = 5) -> str:
    shown = list(items)
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(repr(item) for item in shown[:most]) + rest
