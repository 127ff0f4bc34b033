"""What a database must be told about a set of letters, if its own Unicode functions fall short."""

import unicodedata
from collections.abc import Callable
from functools import cache, partial
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.spelling.levels import TEXT, in_form

_decomposed = partial(in_form, "NFD")
_END_OF_LETTERS = 0x30000  # no later character has a case or a decomposition


def capitals(text: str) -> tuple[str, str]:
    """The characters beyond ASCII that lower to one in `text`, and what they lower to."""
    wanted = set(text + unicodedata.normalize("NFD", text))
    pairs = {big: small for big, small in _changed_by(pc.utf8_lower).items() if small in wanted}
    return "".join(pairs), "".join(pairs.values())


def rewritten_by(form: Literal["NFC", "NFD"], text: str) -> list[str]:
    """Patterns such as [ab][c]. A spelling of the letters of `text` not in `form` holds one."""
    cased = text + capitals(text)[0]
    parts = set(unicodedata.normalize("NFD", cased + cased.upper()))
    begun = (pair for first in parts for pair in _by_first_piece().get(first, ()))
    joined = {letter: pieces for letter, pieces in begun if parts.issuperset(pieces)}
    joiners = {piece for pieces in joined.values() for piece in pieces[1:]}
    letters = sorted(parts | joined.keys())
    stable = [letter for letter in letters if unicodedata.is_normalized(form, letter)]

    def is_rewritten(before: str, mark: str) -> bool:
        # A mark may also join a letter across another mark.
        across = form == "NFC" and mark in joiners and unicodedata.combining(before) > 0
        return across or not unicodedata.is_normalized(form, before + mark)

    runs: list[tuple[str, ...]] = [("".join(sorted(set(letters) - set(stable))),)]
    for mark in sorted(joiners | set(filter(unicodedata.combining, parts))):
        runs.append(("".join(before for before in stable if is_rewritten(before, mark)), mark))
    return ["".join(f"[{choice}]" for choice in run) for run in runs if all(run)]


@cache
def _by_first_piece() -> dict[str, list[tuple[str, str]]]:
    """The characters that come apart, each with its pieces."""
    found: dict[str, list[tuple[str, str]]] = {}
    for letter, pieces in _changed_by(_decomposed).items():
        found.setdefault(pieces[0], []).append((letter, pieces))
    return found


@cache
def _changed_by(rewrite: Callable[[pa.Array], pa.Array]) -> dict[str, str]:
    """Each character beyond ASCII that `rewrite` changes, with what it becomes."""
    without_surrogates = np.r_[0x80:0xD800, 0xE000:_END_OF_LETTERS]
    characters = list(map(chr, without_surrogates.tolist()))
    images = zip(characters, rewrite(pa.array(characters, TEXT)).to_pylist(), strict=True)
    return {character: image for character, image in images if character != image}
