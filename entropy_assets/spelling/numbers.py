"""Numbers as people write them: 1,234.50 or 1.234,50, with currency and percent signs."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Number = int | float
EXACT_IN_A_DOUBLE = 2**53  # every whole number below it
# Below this share of numbers, a column is a mix such as tickets 17599 and PC 17599.
NEARLY_ALL = 0.9

# As a program writes them, in a form of pattern that every database reads.
PLAIN = "^[+-]?(?:(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:[eE][+-]?[0-9]+)?|[Ii]nf(?:inity)?)$"

_SIGNS = r"(?:(?:US|R|MX|AR|COL|S/\.?)?\p{Sc}|S/\.?|%|USD|EUR|GBP|MXN|ARS|CLP|COP|PEN|BRL|CHF)"
_SPACE = r"[\s\x{a0}\x{202f}\x{2009}]"
_DRESSING = (
    (rf"{_SPACE}*{_SIGNS}{_SPACE}*", ""),
    (r"^\((.*)\)$|^([^-]*\d)-$", r"-\1\2"),  # as accountants write a negative
    ("−", "-"),
)
_GROUPED_BY_SPACES = rf"^[+-]?\d{{1,3}}(?:(?:{_SPACE}|['’])\d{{3}})+(?:[.,]\d*)?$"


def _pattern(mark: str, thousands: str) -> str:
    in_threes = rf"[1-9]\d{{0,2}}(?:[{thousands}]\d{{3}})+"
    in_lakhs = rf"[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    digits = rf"(?:\d+|{in_threes}|{in_lakhs})(?:[{mark}]\d*)?|[{mark}]\d+"
    return rf"^[+-]?(?:(?:{digits})(?:[eE][+-]?\d+)?|(?i:inf|infinity))$"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_DIGITS_OF_A_CODE = 20  # more than an amount has, or an integer holds
_PLAIN_TYPES = (pa.int64(), pa.float64())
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


def named(text: str) -> Number | None:
    """The number that a level or an option names, if it names one."""
    if not re.match(_PATTERNS["."], text):
        return None
    bare = text.replace(",", "")
    return int(bare) if bare.lstrip("+-").isdecimal() else float(bare)


def whole_if_possible(value: Number) -> Number:
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**63
    return int(value) if is_whole else value


def as_printed(values: pa.Array) -> pa.Array:
    """A float32 stands for the decimal that it prints as: 0.1, and not 0.10000000149."""
    is_narrow = pa.types.is_float32(values.type)
    return values.cast(pa.string()).cast(pa.float64()) if is_narrow else values


def plain_list(values: np.ndarray) -> list[Number]:
    """As the Python numbers that a map holds."""
    printed = as_printed(pa.array(values)).to_numpy() if values.dtype == np.float32 else values
    return list(map(whole_if_possible, printed.tolist()))


def plain(value: np.generic) -> Number:
    return plain_list(np.array([value]))[0]


def are_codes(text: pa.Array) -> bool:
    """Leading zeros mark codes if they are common, or nearly no value is wider."""
    padded = text.filter(pc.match_substring_regex(text, rf"^0\d+$|^\d{{{_DIGITS_OF_A_CODE},}}$"))
    if not len(padded) or pc.match_substring_regex(text, "[.,]").true_count:
        return False
    digits = text.filter(pc.ascii_is_decimal(text))
    width = pc.max(pc.binary_length(padded)).as_py()
    no_wider = pc.less_equal(pc.binary_length(digits), width).true_count
    is_common = len(padded) > (1 - NEARLY_ALL) * len(digits)
    return is_common or width >= _DIGITS_OF_A_CODE or no_wider >= NEARLY_ALL * len(digits)


def plainly(text: pa.Array, sample: pa.Array) -> pa.Array | None:
    """The quick way, for numbers as a program writes them. `sample` must settle the mark."""
    strict = r"^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$"
    if not len(sample) or pc.match_substring_regex(sample, strict).false_count:
        return None
    with suppress(pa.ArrowInvalid):
        if fits(sample)[","].false_count:
            return text.cast(pa.float64())
        padded = pc.and_(pc.starts_with(text, "0"), pc.not_equal(text, "0"))
        if not (pc.match_substring_regex(sample, "[.eE]").true_count or padded.true_count):
            return text.cast(pa.int64())
    return None


def if_plain(text: pa.Array, types: Sequence[pa.DataType] = _PLAIN_TYPES) -> pa.Array:
    """Numbers if that loses nothing of how they are written, and else the text."""
    for stored in types:
        with suppress(pa.ArrowInvalid):
            number = text.cast(stored)
            if number.cast(text.type).equals(pc.replace_substring_regex(text, r"\.0$", "")):
                return number
    return text


def parse(text: pa.Array, mark: str) -> pa.Array:
    """Whole numbers stay integers, so that none loses digits."""
    bare = pc.replace_substring(text, "," if mark == "." else ".", "")
    bare = pc.utf8_ltrim(pc.replace_substring(bare, ",", ".") if mark == "," else bare, "+")
    if pc.all(pc.ascii_is_decimal(pc.utf8_ltrim(bare, "-")), min_count=0).as_py():
        for integer in (pa.int64(), pa.uint64()):
            with suppress(pa.ArrowInvalid):
                return bare.cast(integer)
    return bare.cast(pa.float64())
