"""Keys and other carried columns of a text file, which are never interpreted."""

from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.progress import log
from entropy_assets.spelling import TEXT, if_plain


def as_found(text: pa.Array, *, is_key: bool) -> pa.Array:
    """Numbers only if they print back as the same text. A key is never a float."""
    plain = if_plain(_trimmed(text), [pa.int64(), pa.uint64(), *[pa.float64()] * (not is_key)])
    return text.cast(TEXT) if plain.type == TEXT or plain.null_count == len(plain) else plain


def as_fitted(name: str, text: pa.Array, fitted: str | None, *, is_key: bool) -> pa.Array:
    """In the type that the map names, unless that would change a value."""
    if fitted is None:
        return text.cast(TEXT)
    wanted, bare = pa.type_for_alias(fitted), _trimmed(text)
    if pa.types.is_integer(wanted):
        # pandas writes 7.0 once a column has a blank.
        whole = if_plain(pc.replace_substring_regex(bare, r"^(-?\d+)\.0$", r"\1"), [wanted])
        if whole.type == wanted:
            return whole
    else:
        with suppress(pa.ArrowInvalid):
            typed = bare.cast(wanted)
            if not pa.types.is_floating(wanted) or _keeps_digits(typed, bare, is_key=is_key):
                return typed
    log.warning(
        "Column %r was %s at fit, and now holds values that are not written as that. "
        "It comes back as text, exactly as written.",
        name,
        fitted,
    )
    return text.cast(TEXT)


def type_to_keep(stored: pa.DataType) -> str | None:
    """The name by which a map fixes a type; None for text, and for what text cannot be cast to."""
    stored = getattr(stored, "value_type", stored) if pa.types.is_dictionary(stored) else stored
    is_plain = (
        pa.types.is_integer(stored)
        or stored in (pa.float32(), pa.float64(), pa.bool_(), pa.date32())
        or (pa.types.is_timestamp(stored) and not stored.tz)
    )
    return str(stored) if is_plain else None


def _keeps_digits(floats: pa.Array, text: pa.Array, *, is_key: bool) -> bool:
    """The amount 12.50 is 12.5, but the key 1.10 is not 1.1, and 0025 is never 25."""
    padded = r"^-?0\d|\.\d+0$" if is_key else r"^-?0\d"
    is_padded = pc.match_substring_regex(text, padded).true_count
    return not is_padded and _significant(floats.cast(TEXT)).equals(_significant(text))


def _significant(numbers: pa.Array) -> pa.Array:
    return pc.utf8_trim(pc.replace_substring_regex(numbers, r"[eE].*|\D", ""), "0")


def _trimmed(text: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(text.cast(TEXT))
