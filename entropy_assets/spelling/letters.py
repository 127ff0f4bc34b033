"""What a database must be told about a set of letters, if its own Unicode functions fall short."""

import unicodedata
from functools import cache
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.spelling.levels import TEXT, in_form

# Characters in a row, each given as the set that it may come from.
Run = tuple[str, ...]

_END_OF_LETTERS = 0x30000  # no later character has a case or a decomposition


def capitals(text: str) -> dict[str, str]:
    """The characters beyond ASCII that lower to one in `text`, each with that one."""
    wanted = set(text + unicodedata.normalize("NFD", text))
    return {capital: small for capital, small in _lowering().items() if small in wanted}


def rewritten_by(form: Literal["NFC", "NFD"], text: str) -> list[Run]:
    """A spelling of the letters of `text` that is not in `form` holds one of these runs."""
    cased = text + "".join(capitals(text))
    parts = set(unicodedata.normalize("NFD", cased + cased.upper()))
    joined = {c: pieces for c, pieces in _decomposition().items() if parts.issuperset(pieces)}
    joiners = {piece for pieces in joined.values() for piece in pieces[1:]}
    letters = sorted(parts | joined.keys())
    stable = [letter for letter in letters if unicodedata.is_normalized(form, letter)]

    def is_rewritten(before: str, mark: str) -> bool:
        # A mark may also join a letter across another mark.
        across = form == "NFC" and mark in joiners and unicodedata.combining(before) > 0
        return across or not unicodedata.is_normalized(form, before + mark)

    runs: list[Run] = [("".join(sorted(set(letters) - set(stable))),)]
    for mark in sorted(joiners | set(filter(unicodedata.combining, parts))):
        runs.append(("".join(before for before in stable if is_rewritten(before, mark)), mark))
    return [run for run in runs if all(run)]


@cache
def _lowering() -> dict[str, str]:
    return _changed(pc.utf8_lower(_beyond_ascii()))


@cache
def _decomposition() -> dict[str, str]:
    return _changed(in_form("NFD", _beyond_ascii()))


def _changed(images: pa.Array) -> dict[str, str]:
    differs = pc.not_equal(images, _beyond_ascii())
    pairs = (each.filter(differs).to_pylist() for each in (_beyond_ascii(), images))
    return dict(zip(*pairs, strict=True))


@cache
def _beyond_ascii() -> pa.Array:
    without_surrogates = np.r_[0x80:0xD800, 0xE000:_END_OF_LETTERS]
    return pa.array(map(chr, without_surrogates.tolist()), TEXT)
