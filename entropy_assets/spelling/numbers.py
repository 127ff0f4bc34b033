"""Numbers as people write them: 1,234.50 or 1.234,50, with currency and percent signs."""

import re
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

_SIGNS = r"(?:(?:US|R|MX|AR|COL|S/\.?)?\p{Sc}|S/\.?|%|USD|EUR|GBP|MXN|ARS|CLP|COP|PEN|BRL|CHF)"
_SPACE = r"[\s\x{a0}\x{202f}\x{2009}]"
_DRESSING = (
    (rf"{_SPACE}*{_SIGNS}{_SPACE}*", ""),
    (r"^\((.*)\)$|^([^-]*\d)-$", r"-\1\2"),  # as accountants write a negative
    ("−", "-"),
)
_GROUPED_BY_SPACES = rf"^[+-]?\d{{1,3}}(?:(?:{_SPACE}|['’])\d{{3}})+(?:[.,]\d*)?$"


def _pattern(mark: str, thousands: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}]\d{{3}})+|[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}})"
    return rf"^[+-]?(?:(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?|(?i:inf|infinity))$"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_BARE = r"^[-+.,\deE]*\d$"


def undressed(text: pa.Array) -> pa.Array:
    """Without currency and percent signs, and with an ordinary minus."""
    if not pc.match_substring_regex(text, _BARE).false_count:
        return text
    for pattern, replacement in _DRESSING:
        text = pc.replace_substring_regex(text, pattern, replacement)
    joined = pc.replace_substring_regex(text, rf"{_SPACE}|['’]", "")
    return pc.if_else(pc.match_substring_regex(text, _GROUPED_BY_SPACES), joined, text)


def fits(text: pa.Array) -> dict[str, pa.Array]:
    """For each decimal mark, which values are numbers under it."""
    return {mark: pc.match_substring_regex(text, pattern) for mark, pattern in _PATTERNS.items()}


def is_number(text: str) -> bool:
    return re.match(_PATTERNS["."], text) is not None


def depends_on_mark(text: pa.Array) -> pa.Array:
    return pc.match_substring_regex(text, "[.,]")


def are_codes(text: pa.Array) -> bool:
    """Leading zeros, or more digits than a number holds, mark a code that only looks like a number."""
    coded = pc.any(pc.match_substring_regex(text, r"^0\d+$|^\d{20,}$")).as_py()
    return bool(coded) and not pc.any(depends_on_mark(text)).as_py()


def plainly(text: pa.Array, sample: pa.Array) -> pa.Array | None:
    """The quick way, for numbers as a program writes them. `sample` must show that a point is a decimal mark."""
    if pc.match_substring_regex(
        sample, r"^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$"
    ).false_count or not len(sample):
        return None
    with suppress(pa.ArrowInvalid):
        if fits(sample)[","].false_count:
            return text.cast(pa.float64())
        if not pc.match_substring_regex(sample, "[.eE]").true_count and not _leading_zeros(text):
            return text.cast(pa.int64())
    return None


def if_plain(text: pa.Array) -> pa.Array:
    """Numbers if that loses nothing of how they are written, and else the text."""
    for stored in (pa.int64(), pa.float64()):
        with suppress(pa.ArrowInvalid):
            number = text.cast(stored)
            if number.cast(text.type).equals(pc.replace_substring_regex(text, r"\.0$", "")):
                return number
    return text


def _leading_zeros(text: pa.Array) -> bool:
    return bool(pc.and_(pc.starts_with(text, "0"), pc.not_equal(text, "0")).true_count)


def parse(text: pa.Array, mark: str) -> pa.Array:
    """Whole numbers stay integers, so that none loses digits."""
    plain = pc.replace_substring(text, "," if mark == "." else ".", "")
    plain = pc.utf8_ltrim(pc.replace_substring(plain, ",", ".") if mark == "," else plain, "+")
    if pc.all(pc.ascii_is_decimal(pc.utf8_ltrim(plain, "-")), min_count=0).as_py():
        for integer in (pa.int64(), pa.uint64()):
            with suppress(pa.ArrowInvalid):
                return plain.cast(integer)
    return plain.cast(pa.float64())
