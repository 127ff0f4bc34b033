"""Levels: one spelling for each, and the matching of other spellings to it."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.model.labels import value_label
from entropy_assets.model.slots import MISSING, UNSEEN, ValueType
from entropy_assets.model.spec import Value

TEXT = pa.large_string()


def spelled(values: pa.Array, value_type: ValueType = "text") -> pa.Array:
    """Values as text, alike however they are stored: 1 and 1.0 are "1". Blanks and NaN are null."""
    if value_type == "datetime":
        return pa.array(
            [None if v is None else value_label(v, "datetime") for v in values.to_pylist()], TEXT
        )
    if pa.types.is_floating(values.type):
        whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**63))
        as_integer = pc.if_else(whole, values, None).cast(pa.int64(), safe=False).cast(TEXT)
        return pc.if_else(pc.is_nan(values), None, pc.coalesce(as_integer, values.cast(TEXT)))
    text = pc.utf8_trim_whitespace(values.cast(TEXT))
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        text = pc.replace_substring(pc.utf8_normalize(text, "NFC"), "\xa0", " ")
    return pc.if_else(pc.equal(text, ""), None, text)


def spelled_options(values: Iterable[Value]) -> list[str]:
    """The levels that a user named in an option."""
    return [spelled(pa.array([value]))[0].as_py() or "" for value in values]


def loose(levels: pa.Array) -> pa.Array:
    """A key that levels share if they differ only in letter case, or as 1, 1.0 and true do."""
    key = pc.utf8_lower(levels)
    ending_in_zero = key.filter(pc.ends_with(key, "0"))
    if any(pc.match_substring(ending_in_zero, mark).true_count for mark in ".,"):
        key = pc.replace_substring_regex(key, r"^(-?\d+)[.,]0{1,2}$", r"\1")
    truth = pc.index_in(key, pa.array(["false", "true"], TEXT))
    return key if truth.null_count == len(truth) else pc.coalesce(truth.cast(TEXT), key)


def unpadded(levels: pa.Array) -> pa.Array:
    """Codes as they are once a reader has taken them for numbers: 007 is 7."""
    return (
        pc.replace_substring_regex(levels, r"^0+(\d+)$", r"\1")
        if pc.starts_with(levels, "0").true_count
        else levels
    )


def match(levels: pa.Array, known: pa.Array, markers: Iterable[str] = ()) -> np.ndarray:
    """The slot of each level: its place in `known` from 1, or else missing or unseen."""
    place = pc.index_in(levels, known)
    absent = levels.is_null()
    if place.null_count > levels.null_count:
        keys, own = loose(known), loose(levels)
        for spelling in (keys, unpadded(keys)):
            if len(pc.unique(spelling)) == len(
                spelling
            ):  # otherwise it cannot tell the known levels apart
                place = pc.coalesce(place, pc.index_in(own, spelling))
        absent = pc.or_(absent, is_marker(levels, markers))
    slots = pc.coalesce(pc.add(place, 1), pc.if_else(absent, MISSING, UNSEEN))
    return slots.to_numpy().astype(np.int32)


def is_marker(text: pa.Array, markers: Iterable[str]) -> pa.Array:
    spellings = {form for marker in markers for form in (marker, marker.lower(), marker.upper())}
    return pc.is_in(text, pa.array(sorted(spellings), text.type))


def unified(
    levels: pa.Array, counts: np.ndarray, *, short_codes_have_case: bool
) -> tuple[pa.Array, np.ndarray]:
    """Distinct levels and their counts, with variants of one level gathered under its commonest spelling."""
    found = pa.table({"level": levels, "rows": counts}).filter(
        pc.and_(levels.is_valid(), pa.array(counts > 0))
    )
    found = found.append_column("key", loose(found["level"].combine_chunks()))
    if len(pc.unique(found["key"])) < len(found):
        found = _summed(found, "level", "key")
        if not _case_matters(found, short_codes_have_case):
            found = _summed(
                found.sort_by([("rows", "descending"), ("level", "ascending")]), "key", "level"
            )
    return found["level"].combine_chunks(), found["rows"].to_numpy()


def _summed(found: pa.Table, by: str, first: str) -> pa.Table:
    totals = found.group_by(by, use_threads=False).aggregate([(first, "first"), ("rows", "sum")])
    return totals.rename_columns({f"{first}_first": first, "rows_sum": "rows"})


def _case_matters(found: pa.Table, short_codes_have_case: bool) -> bool:
    """Typing gives gold, Gold and GOLD. Codes give aB and Ab, or a and A in like numbers for many letters."""
    sizes = found.group_by("key").aggregate([("rows", "count"), ("rows", "min"), ("rows", "max")])
    shared = sizes.filter(pc.field("rows_count") > 1)
    variants = found.filter(pc.is_in(found["key"], shared["key"].combine_chunks()))["level"]
    if pc.all(pc.invert(pc.match_substring_regex(variants, r"\pL")), min_count=0).as_py():
        return False
    code_like = not pc.any(pc.match_substring(variants, " ")).as_py()
    irregular = pc.match_substring_regex(variants, r"^[^\p{Lu}]*\p{Ll}[^\p{Lu}]*\p{Lu}")
    if code_like and pc.any(irregular).as_py():
        return True
    short = pc.max(pc.utf8_length(variants)).as_py() <= 2
    balanced = pc.all(
        pc.greater_equal(pc.multiply(shared["rows_min"], 2), shared["rows_max"])
    ).as_py()
    return bool(short_codes_have_case and short and balanced)
