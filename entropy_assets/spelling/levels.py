"""Levels and missing markers: one spelling for each, and the others that stand for it."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.spelling.numbers import Number, whole_if_possible

# "empty" is a column with no observed value at fit, so any type may follow.
ValueType = Literal["number", "datetime", "text", "boolean", "empty"]
NUMERIC = ("number", "datetime")

TEXT = pa.large_string()
BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001))))
NO_BREAK_SPACE = "\xa0"

_LEAST_ROOM = 1024
_ROWS_THAT_REPAY_A_PLACE = 64
_ZERO_DECIMALS = (".0", ".00", ",0", ",00")
_TRUTHS = pa.array(["false", "true"], TEXT)
MARKERS = ("NA", "N/A", "NaN", "NULL", "None", "?", ".", "#N/A", "<NA>", "NaT", r"\N")
# No number or date is spelled like these, though a level may be.
_AMONG_NUMBERS = ("-", "--", "–", "—", "n.a.", "n.d.", "N/D", "S/D")
_SHEET_ERRORS = ("#N/D", "#DIV/0!", "#VALUE!", "#NUM!")


def name_key(name: str) -> str:
    """Names of columns that share this are one name."""
    return unicodedata.normalize("NFC", name).strip().lower()


def value_label(value: Number, value_type: ValueType) -> str:
    """The shortest text that reads back as this value. Datetimes are microseconds since 1970."""
    if value_type == "datetime":
        moment = np.datetime_as_string(np.datetime64(int(value), "us"), unit="auto")
        return str(moment).replace("T", " ")
    return repr(whole_if_possible(value))


def spelled(values: pa.Array, value_type: ValueType = "text") -> pa.Array:
    """Values as text, alike however they are stored: 1 and 1.0 are "1". Blanks and NaN are null."""
    if value_type == "datetime":
        moments = values.to_pylist()
        return pa.array([None if v is None else value_label(v, value_type) for v in moments], TEXT)
    if pa.types.is_floating(values.type):
        whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**63))
        as_integer = pc.if_else(whole, values, None).cast(pa.int64(), safe=False).cast(TEXT)
        return pc.if_else(pc.is_nan(values), None, pc.coalesce(as_integer, values.cast(TEXT)))
    text = pc.utf8_trim(values.cast(TEXT), BLANKS)
    if pc.ascii_is_printable(text).false_count:
        text = pc.replace_substring(in_form("NFC", text), NO_BREAK_SPACE, " ")
        text = pc.replace_substring_regex(text, "\r\n?", "\n")
    return pc.if_else(pc.equal(text, ""), None, text)


def spelled_options(values: Iterable[object]) -> list[str]:
    """The levels that a user named in an option."""
    texts = [own if type(own) is str else spelled(pa.array([own]))[0].as_py() for own in values]
    return spelled(pa.array(texts, TEXT)).fill_null("").to_pylist() if texts else []


def in_form(form: Literal["NFC", "NFD"], text: pa.Array) -> pa.Array:
    """By Python, since Arrow's own NFC decomposes in some of its releases."""
    accented = pc.invert(pc.string_is_ascii(text)).fill_null(False)
    if not accented.true_count:
        return text
    rewritten = [unicodedata.normalize(form, each) for each in text.filter(accented).to_pylist()]
    return pc.replace_with_mask(text, accented, pa.array(rewritten, text.type))


def places_in(values: pa.Array, listed: pa.Array) -> pa.Array:
    """Each value's index in `listed`, or null; also for a null.

    Arrow sizes its hash table by the list's length, so nulls make room in it. On a long column, a
    sparse table is up to twice as quick.
    """
    room = min(len(values) // _ROWS_THAT_REPAY_A_PLACE, 4 * len(listed) + _LEAST_ROOM)
    roomy = pa.concat_arrays([listed, pa.nulls(room, listed.type)]) if room else listed
    return pc.index_in(values, roomy, skip_nulls=True)


def lowered(levels: pa.Array) -> pa.Array:
    return in_form("NFC", pc.utf8_lower(levels))


def loose(levels: pa.Array) -> pa.Array:
    """A key that levels share if they differ only in letter case, or as 1, 1.0 and true do."""
    key = lowered(levels)
    ending_in_zero = key.filter(pc.ends_with(key, "0"))
    if any(pc.match_substring(ending_in_zero, mark).true_count for mark in ".,"):
        endings = "|".join(_ZERO_DECIMALS).replace(".", "[.]")
        key = pc.replace_substring_regex(key, rf"^(-?\d+)(?:{endings})$", r"\1")
    truth = pc.index_in(key, _TRUTHS)
    return key if truth.null_count == len(truth) else pc.coalesce(truth.cast(TEXT), key)


def loose_spellings(levels: pa.Array, owners: np.ndarray) -> tuple[pa.Array, np.ndarray]:
    """Every text that, once `lowered`, stands for one of `levels`, with that level's owner.

    There are none where `loose` cannot tell the levels apart.
    """
    keys = loose(levels)
    if len(pc.unique(keys)) < len(keys):
        return keys[:0], owners[:0]
    # A reader that takes codes for numbers turns 007 into 7.
    unpadded = pc.replace_substring_regex(keys, r"^0+(\d+)$", r"\1")
    shorter = pc.not_equal(unpadded, keys)
    if shorter.true_count and len(pc.unique(unpadded)) == len(keys):
        keys = pa.concat_arrays([keys, unpadded.filter(shorter)])
        owners = np.append(owners, owners[np.asarray(shorter)])
    whole = np.flatnonzero(pc.match_substring_regex(keys, r"^-?\d+$"))
    bits = np.flatnonzero(pc.is_in(keys, pa.array(["0", "1"], TEXT)))
    decimals = [
        pc.replace_substring_regex(keys.take(whole), "^(.+)$", rf"\1{ending}")
        for ending in _ZERO_DECIMALS
    ]
    truths = _TRUTHS.take(keys.take(bits).cast(pa.int8()))
    return (
        pa.concat_arrays([keys, *decimals, truths]),
        np.concatenate([owners, np.tile(owners[whole], len(decimals)), owners[bits]]),
    )


def unified(
    levels: pa.Array, counts: np.ndarray, *, short_codes_have_case: bool
) -> tuple[pa.Array, np.ndarray]:
    """Distinct levels and their counts, each with its variants under the commonest spelling."""
    found = pa.table({"level": levels, "rows": counts, "key": loose(levels)})
    if len(pc.unique(found["key"])) < len(found):
        found = _summed(found, "level", "key")
        if not _case_matters(found, short_codes_have_case):
            commonest_first = found.sort_by([("rows", "descending"), ("level", "ascending")])
            found = _summed(commonest_first, "key", "level")
    return found["level"].combine_chunks(), found["rows"].to_numpy()


def _summed(found: pa.Table, by: str, first: str) -> pa.Table:
    totals = found.group_by(by, use_threads=False).aggregate([(first, "first"), ("rows", "sum")])
    return totals.rename_columns({f"{first}_first": first, "rows_sum": "rows"})


def _case_matters(found: pa.Table, short_codes_have_case: bool) -> bool:
    """Typing gives gold, Gold and GOLD. Codes give aB and Ab, or a and A in like numbers."""
    sizes = found.group_by("key").aggregate([("rows", "count"), ("rows", "min"), ("rows", "max")])
    shared = sizes.filter(pc.field("rows_count") > 1)
    variants = found.filter(pc.is_in(found["key"], shared["key"].combine_chunks()))["level"]
    if not pc.any(pc.match_substring_regex(variants, r"\pL")).as_py():
        return False
    code_like = not pc.any(pc.match_substring(variants, " ")).as_py()
    irregular = pc.match_substring_regex(variants, r"^[^\p{Lu}]*\p{Ll}[^\p{Lu}]*\p{Lu}")
    if code_like and pc.any(irregular).as_py():
        return True
    short = pc.max(pc.utf8_length(variants)).as_py() <= 2
    balanced = pc.greater_equal(pc.multiply(shared["rows_min"], 2), shared["rows_max"])
    return bool(short_codes_have_case and short and pc.all(balanced).as_py())


@lru_cache(maxsize=64)
def marker_spellings(missing_values: tuple[str, ...] | None, among_numbers: bool) -> pa.Array:
    """Each as listed, in lower case and in capitals. `missing_values` replaces our own list."""
    usual = (*MARKERS, *_AMONG_NUMBERS, *_SHEET_ERRORS) if among_numbers else MARKERS
    listed = usual if missing_values is None else missing_values
    forms = {form for marker in listed for form in (marker, marker.lower(), marker.upper())}
    return pc.unique(spelled(pa.array(sorted(forms), TEXT)).drop_null())
