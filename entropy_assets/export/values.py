"""A column as SQL reads it: the value that `columns/` and `spelling/` give on one machine."""

import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.database import macros
from entropy_assets.export.dialects.base import Condition, Dialect, case
from entropy_assets.model import UNSEEN, Slots
from entropy_assets.spelling import EXACT_IN_A_DOUBLE, NO_BREAK_SPACE

_FITTED_AS_TEXT = "was fitted as text. Cast it to text, as it holds"
_DATE = r"^\d{4}-\d\d-\d\d"
_NUMBER = r"^-?(\d|inf)"
_FRACTION_OR_VAST = r"^-?(\d+\.\d+|[\d.]+e[+-]?\d+|\d{16,}|inf)$"


def value_of(slots: Slots, dialect: Dialect) -> str:
    """A number, microseconds or `spelled` text; null where the column holds nothing."""
    value = _as_stored(slots, dialect)
    if not slots.needs_zone:
        return value
    # Databases differ on the hour that a zone's clocks repeat, so none is left to place a time.
    column = dialect.column(slots.column)
    cause = "was fitted on times with a zone. Store it with one, as it holds"
    stop = failure(slots, cause, f"cast({column} as {dialect.string})", dialect)
    return either(
        dialect.stored_as(column, "zoned"), value, either(f"({value}) is null", "null", stop)
    )


def _as_stored(slots: Slots, dialect: Dialect) -> str:
    column = dialect.column(slots.column)
    if not slots.is_numeric:
        return spelled(as_text(slots, dialect), dialect)
    is_stored = dialect.stored_as(column, "number" if slots.type == "number" else "datetime")
    if is_stored is False:
        return _parsed(slots, dialect)
    named, edges = slots.numbers()
    vast = (type(n) is int and abs(n) >= EXACT_IN_A_DOUBLE for n in (*named, *(edges or ())))
    if slots.type == "datetime":
        stored = dialect.microseconds.format(column)
    elif dialect.exact_number and any(vast):
        return dialect.exact_number.format(column)
    else:
        stored = dialect.as_number(column)
    return stored if is_stored is True else either(is_stored, stored, _parsed(slots, dialect))


def as_text(slots: Slots, dialect: Dialect) -> str:
    """A column of levels as text, whatever type it has come to be stored in."""
    column = dialect.column(slots.column)
    text = dialect.exactly.format(f"cast({column} as {dialect.string})")
    refusal = f"cast({failure(slots, _FITTED_AS_TEXT, text, dialect)} as {dialect.string})"
    named = pa.concat_arrays([table.texts for table in slots.spellings()])
    if pc.match_substring_regex(named, _DATE).true_count:
        text = either(dialect.stored_as(column, "timestamp"), refusal, text)
    if slots.missing_values is None and not pc.match_substring_regex(named, _NUMBER).true_count:
        return text  # however a number is printed, it is unseen; and NaN is a marker
    stop = refusal if pc.match_substring_regex(slots.levels, _FRACTION_OR_VAST).true_count else None
    of_fraction = macros("export/values").fraction_as_text(text, dialect, stop)
    return either(dialect.stored_as(column, "fraction"), of_fraction, text)


def spelled(text: str, dialect: Dialect) -> str:
    no_break, back, feed = (dialect.character.format(ord(c)) for c in f"{NO_BREAK_SPACE}\r\n")
    spaced = (
        f"replace(replace(replace({dialect.trimmed.format(text)}, "
        f"{back} || {feed}, {feed}), {back}, {feed}), {no_break}, ' ')"
    )
    return f"nullif({(dialect.composed or '{0}').format(spaced)}, '')"


def lowered(text: str, letters: str, dialect: Dialect) -> str:
    if dialect.composed:
        return dialect.composed.format(dialect.lowered(text, letters))
    # The one letter whose parts do not lower as it does: İ is i.
    dotted = f"'I' || {dialect.character.format(0x307)}"
    return dialect.lowered(f"replace({text}, {dotted}, 'i')", letters)


def failure(slots: Slots, cause: str, text: str, dialect: Dialect) -> str:
    """Stops the query, and shows `text`."""
    message = dialect.text(f"Column {slots.column!r} {cause} ")
    return dialect.failure.format(f"{message} || coalesce({text}, '(missing)')")


def either(condition: Condition, then: str, otherwise: str) -> str:
    if isinstance(condition, bool) or then == otherwise:
        return then if condition else otherwise
    return case([(condition, then)], otherwise)


def _parsed(slots: Slots, dialect: Dialect) -> str:
    """A special code in words has no number to stand for it, so it stops the query too."""
    column = dialect.column(slots.column)
    written = f"cast({column} as {dialect.string})"
    text = dialect.trimmed.format(written)
    is_special = Slots("", special=slots.special).of_text(slots.markers) < UNSEEN
    wanted = "numbers" if slots.type == "number" else "dates"
    return macros("export/values").text_as_amount(
        text,
        map(dialect.text, ["", *slots.markers.filter(~is_special).to_pylist()]),
        dialect.parsed[slots.type].format(text, column),
        slots.has_decimal_comma and slots.type == "number",
        failure(slots, f"must hold {wanted}, but holds", written, dialect),
    )
