"""Which version is current. It moves together with `encoded.parquet`, and needs no lock held.

A move has three steps:

1. It claims the next number in `promotions/`, with its note. Of two that try, one succeeds.
2. It replaces `encoded.parquet`, by one rename or one copy. From that moment it counts.
3. It writes its number to `current.json`, which spares readers a look at the table.

So a move that is killed before step 2 never happened, and one killed after it is complete. The
next move first deletes the draft of one that is stuck at step 2, which then can no longer land.
"""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import AwareDatetime

from entropy_assets.drafts import create_text, remove, write_text
from entropy_assets.errors import DataError, MapError
from entropy_assets.files import is_remote, reaching, read_bytes, read_each
from entropy_assets.model import Record
from entropy_assets.store.shown import Shown

# A copy that an object store has begun goes on without its draft, so it is given time to end.
SECONDS_TO_LAND = 10
_SECONDS_BETWEEN_LOOKS = 0.2
_MOST_ATTEMPTS = 100  # each lost one is another's success, so only a fault reaches it

By = Literal["person", "gate", "repair"]


class Move(NamedTuple):
    version: str | None
    by: By
    note: str = ""


class Promotion(Record):
    at: AwareDatetime
    version: str | None
    previous: str | None
    by: By
    note: str
    draft: str | None = None  # of `encoded.parquet`; a version with no table has none


class Position(NamedTuple):
    """The last number claimed, and the current version."""

    number: int
    version: str | None


class Pointer:
    def __init__(self, folder: Path, shown: Shown) -> None:
        self._folder, self._shown, self._summary = folder, shown, folder / "current.json"

    def read(self, *, or_start_anew: bool = False) -> Position:
        """`or_start_anew` takes a damaged `current.json` for an absent one."""
        number, version = self._summarised(or_start_anew)
        while claimed := self._claimed(number + 1):
            number += 1
            version = claimed.version if self._has_landed(claimed) else claimed.previous
        return Position(number, version)

    def promotions(self) -> list[Promotion]:
        """Those that took effect, in order."""
        last = self.read(or_start_anew=True)
        claims = list(
            filter(None, read_each(self._claimed, range(1, last.number + 1), self._folder))
        )
        outcomes = [*(later.previous for later in claims[1:]), last.version]
        return [
            claim
            for claim, outcome in zip(claims, outcomes, strict=False)
            if claim.version == outcome and claim.by != "repair"
        ]

    def move(self, decide: Callable[[str | None], Move | None], *, by_hand: bool = False) -> None:
        """`decide` gets the current version, and is asked again if that changes meanwhile."""
        for _ in range(_MOST_ATTEMPTS):
            position = self.read(or_start_anew=by_hand)
            wanted = decide(position.version)
            if wanted is None or self._attempt(position, wanted):
                return
        raise MapError(f"Others keep changing the store {self._folder}. Try again.")

    def mend(self) -> None:
        """Put the table and `current.json` right, after an edit, a kill or an earlier release."""
        is_right = self._shown.is_right_for
        self.move(lambda current: None if is_right(current) else Move(current, "repair"))
        position = self.read()
        claim = self._claimed(position.number)
        if position != self._summarised(or_start_anew=True) and claim and self._has_landed(claim):
            self._summarise(Position(position.number, claim.version))

    def _attempt(self, start: Position, wanted: Move) -> bool:
        self._shown.save(wanted.version)
        with reaching(self._folder, "write"), self._shown.draft(wanted.version) as draft:
            self._stop_unfinished(start.number)
            if self.read(or_start_anew=True) != start:
                return False
            claim = Promotion(
                at=datetime.now(UTC),
                previous=start.version,
                draft=draft.name if draft else None,
                **wanted._asdict(),
            )
            end = Position(start.number + 1, wanted.version)
            if not create_text(self._path(end.number), claim.model_dump_json()):
                return False
            if not self._claimed(end.number + 1):
                self._shown.replace(draft)
        has_landed = self._has_landed(claim)
        if successor := self._claimed(end.number + 1):
            return successor.previous == wanted.version
        if has_landed:
            self._summarise(end)
        return has_landed

    def _stop_unfinished(self, number: int) -> None:
        if (claim := self._claimed(number)) is None:
            return
        draft = self._shown.root.folder / Path(claim.draft).name if claim.draft else None
        patience = SECONDS_TO_LAND - (datetime.now(UTC) - claim.at).total_seconds()
        deadline = time.monotonic() + min(patience, SECONDS_TO_LAND)

        def is_under_way() -> bool:
            return draft.exists() if draft else not self._has_landed(claim)

        while is_remote(self._folder) and time.monotonic() < deadline and is_under_way():
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        if draft:
            remove(draft)

    def _has_landed(self, claim: Promotion) -> bool:
        return self._shown.version() == (claim.version if claim.draft else None)

    def _claimed(self, number: int) -> Promotion | None:
        path = self._path(number)
        if (text := _read_if_there(path)) is None:
            return None
        try:
            return Promotion.model_validate_json(text)
        except ValueError as error:
            raise MapError(f"{path} is damaged. Restore it, or else delete it.") from error

    def _summarised(self, or_start_anew: bool) -> Position:
        if (text := _read_if_there(self._summary)) is None:
            return Position(0, None)
        try:
            summary = json.loads(text)
            return Position(int(summary.get("promotion", 0)), str(summary["version"]))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            if or_start_anew or self._claimed(1):
                return Position(0, None)
            raise MapError(
                f"{self._summary} is damaged. Promote a version to write it again."
            ) from error

    def _summarise(self, position: Position) -> None:
        """A failure here is no failure of the move, which has landed."""
        if position.version:
            with suppress(DataError):
                summary = {"version": position.version, "promotion": position.number}
                write_text(self._summary, json.dumps(summary))

    def _path(self, number: int) -> Path:
        return self._folder / "promotions" / f"{number:06d}.json"


def _read_if_there(path: Path) -> bytes | None:
    with reaching(path, "read"), suppress(FileNotFoundError, NotADirectoryError):
        return read_bytes(path)
    return None
