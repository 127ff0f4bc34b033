"""Slots as the conditions of a SQL CASE: what local/locate.py does with arrays."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.export.dialects import Dialect
from entropy_assets.model.slots import FIRST_SPECIAL, MISSING, UNSEEN, Number, Slots
from entropy_assets.spelling import dates, levels, numbers

_TRUTHS = {"0": "false", "1": "true"}


@dataclass(frozen=True)
class Case:
    """What sql/scan/locate.sql renders. `results` has one more item than `bounds`."""

    value: str
    first: list[tuple[str, object]]
    bounds: list[str]
    results: list[object]


def is_numeric(slots: Slots) -> bool:
    return slots.type in ("number", "datetime")


def case_of(
    slots: Slots,
    value: str,
    results: Sequence[object],
    dialect: Dialect,
    markers: Sequence[str],
    *,
    narrow: bool = False,
    lowered: Callable[[str], str] = "lower({})".format,
) -> Case:
    """`value` is a cleaned column, and `results` hold what each slot gives, from the lowest.

    `narrow` says that the value is a float32 made wider, which the bounds must then be too. `lowered` gives text
    in lower case.
    """

    def literal(number: Number) -> str:
        return dialect.literal(float(np.float32(number)) if narrow else number)

    members: dict[object, list[str]] = defaultdict(list)
    if is_numeric(slots):
        subject = value
        for number, slot in numeric_keys(slots, markers).items():
            members[results[slot - slots.lowest]].append(literal(number))
    else:
        keys, folded = text_keys(slots, markers)
        subject = lowered(value) if folded else value
        for key, slot in keys.items():
            members[results[slot - slots.lowest]].append(dialect.text(key))
    otherwise = results[UNSEEN - slots.lowest]
    listed = [
        (result, each)
        for result, each in members.items()
        if slots.edges is not None or result != otherwise
    ]
    first = [(f"{subject} is null", results[MISSING - slots.lowest])]
    first += [(f"{subject} in ({_wrapped(each)})", result) for result, each in listed]
    if slots.edges is None:
        return Case(value, first, [], [otherwise])
    observed = results[1 - slots.lowest :]
    changes = [at for at in range(len(slots.edges)) if observed[at] != observed[at + 1]]
    return Case(
        value,
        first,
        [literal(slots.edges[at]) for at in changes],
        [observed[at] for at in (*changes, -1)],
    )


def parsed_or_failure(
    parsed: str, column: str, slots: Slots, dialect: Dialect, markers: Sequence[str]
) -> str:
    """`parsed` reads the text of `column` as a number or moment. Any other text must mean missing, or it stops all."""
    text, codes = (
        dialect.cleaned_text(column),
        {code.lower() for each in slots.special.values() for code in each},
    )
    missing = [marker for marker in map(str.lower, ("", *markers)) if marker not in codes]
    wanted = "numbers" if slots.type == "number" else "dates"
    message = dialect.text(f"Column {slots.column!r} must hold {wanted}, but holds ")
    failure = dialect.failure.format(column, f"{message} || {text}")
    listed = ", ".join(map(dialect.text, missing))
    # Markers come first, since an engine may parse one, such as NaN.
    return f"case when lower({text}) not in ({listed}) then coalesce({parsed}, {failure}) end"


def numeric_keys(slots: Slots, markers: Sequence[str]) -> dict[Number, int]:
    """The slot of each number or moment that is a level, a special code, or named as missing."""
    keys: dict[Number, int] = {}
    for texts, slot in _named(slots, markers):
        for text in texts:
            if slots.type == "datetime":
                number = dates.readings(pa.array([text]))["dmy"][0].as_py()
            else:
                number = (
                    numbers.parse(pa.array([text]), ".")[0].as_py()
                    if numbers.is_number(text)
                    else None
                )
            if number is not None and np.isfinite(float(number)):
                keys.setdefault(number, slot)
    return keys


def text_keys(slots: Slots, markers: Sequence[str]) -> tuple[dict[str, int], bool]:
    """The slot of each trimmed text, and whether texts are to be put in lower case first."""
    folded = len(levels.loose(slots.levels).unique()) == len(slots.levels)
    keys: dict[str, int] = {}
    for texts, slot in _named(slots, markers):
        for text in texts:
            for key in _spellings(text) if folded else (text, unicodedata.normalize("NFD", text)):
                keys.setdefault(key, slot)
    short = levels.unpadded(levels.loose(slots.levels))
    if len(short.unique()) == len(short):
        for at in np.flatnonzero(pc.starts_with(slots.levels, "0")).tolist():
            for key in _spellings(short[at].as_py()):
                keys.setdefault(key, at + 1)
    return keys, folded


def _named(slots: Slots, markers: Sequence[str]) -> Iterable[tuple[Sequence[str], int]]:
    yield from ((codes, FIRST_SPECIAL - at) for at, codes in enumerate(slots.special.values()))
    yield from (([level], slot) for slot, level in enumerate(slots.levels.to_pylist(), start=1))
    yield markers, MISSING


def _spellings(text: str) -> list[str]:
    lower = text.lower()
    if not text.isascii():
        # Some engines lower ASCII letters only, and none composes accents.
        forms = (
            form
            for whole in (text, unicodedata.normalize("NFD", text))
            for form in (whole.lower(), whole.encode().lower().decode())
        )
        return list(dict.fromkeys(forms))
    whole = {truth: digit for digit, truth in _TRUTHS.items()}.get(lower) or re.sub(
        r"^(-?\d+)[.,]00?$", r"\1", lower
    )
    if not re.fullmatch(r"-?\d+", whole):
        return [lower]
    return list(dict.fromkeys([lower, whole, f"{whole}.0", _TRUTHS.get(whole, whole)]))


def _wrapped(items: list[str], per_line: int = 8) -> str:
    return ",\n        ".join(
        ", ".join(items[at : at + per_line]) for at in range(0, len(items), per_line)
    )
