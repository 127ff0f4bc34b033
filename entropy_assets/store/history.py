"""What happened in a store, and where that leaves each version."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import pandas as pd

from entropy_assets.drafts import write_text
from entropy_assets.errors import MapError
from entropy_assets.files import reaching, read_bytes, read_each
from entropy_assets.store.pointer import Promotion

PASSED = "passed its checks"  # the note of an automatic promotion


class Event(NamedTuple):
    at: datetime
    event: str  # fitted, held, promoted or pruned
    version: str
    detail: str


def log(store: Path, event: str, version: str, detail: str) -> None:
    now = datetime.now(UTC)
    entry = {"at": now.isoformat(), "event": event, "version": version, "detail": detail}
    name = f"{now:%Y%m%dT%H%M%S%f}-{uuid4().hex[:8]}.json"
    write_text(store / "log" / name, json.dumps(entry))


def read_log(store: Path) -> list[Event]:
    with reaching(store, "read"):
        paths = sorted((store / "log").glob("[0-9]*.json"))
        texts = read_each(read_bytes, paths, store)
    events = []
    for path, text in zip(paths, texts, strict=True):
        try:
            entry = json.loads(text)
            events.append(Event(**entry | {"at": datetime.fromisoformat(entry["at"])}))
        except (ValueError, KeyError, TypeError) as error:
            raise MapError(
                f"{path} is damaged. Restore or delete it; the maps do not need it."
            ) from error
    return events


@dataclass(frozen=True)
class History:
    logged: Sequence[Event]
    claimed: Sequence[Promotion]
    kept: Collection[str]  # the versions whose maps are there

    @cached_property
    def promotions(self) -> list[Promotion]:
        """Earlier releases wrote theirs to the log."""
        early: list[Promotion] = []
        for at, event, version, note in self.logged:
            if event == "promoted":
                previous = early[-1].version if early else None
                by = "gate" if note == PASSED else "person"
                early.append(Promotion(at=at, version=version, previous=previous, by=by, note=note))
        return [*early, *self.claimed]

    @cached_property
    def events(self) -> list[Event]:
        promoted = [Event(own.at, "promoted", own.version or "", own.note) for own in self.claimed]
        return sorted([*self.logged, *promoted], key=lambda event: event.at)

    @cached_property
    def versions(self) -> list[str]:
        """Oldest first."""
        logged = [event.version for event in self.logged if event.version in self.kept]
        return list(dict.fromkeys([*logged, *sorted(self.kept)]))

    @property
    def latest(self) -> str | None:
        fitted = [own.version for own in self.logged if own.event == "fitted"]
        return next((own for own in reversed([*self.versions, *fitted]) if own in self.kept), None)

    @cached_property
    def rolled_back(self) -> set[str | None]:
        """Those that were current once, that a person then went back past, and has not restored.

        A person goes back by promoting a version that was current before, or that is older.
        """
        rejected: set[str | None] = set()
        reigns: list[str | None] = []
        age = {version: at for at, version in enumerate(self.versions)}
        for own in self.promotions:
            if own.previous and own.previous not in reigns[-1:]:
                reigns.append(own.previous)  # an earlier release did not get to log it
            if own.by == "person" and own.version != own.previous:
                chosen = age.get(own.version or "", len(age))
                rejected |= {other for other in reigns if age.get(other or "", -1) > chosen}
                if own.version in reigns:
                    rejected |= set(reigns[len(reigns) - reigns[::-1].index(own.version) :])
            rejected.discard(own.version)
            reigns.append(own.version)
        return rejected

    def current_at(self, when: datetime) -> str | None:
        return next((own.version for own in reversed(self.promotions) if own.at <= when), None)

    def hold_of(self, version: str) -> str:
        """Why the gate holds it, unless it was promoted since."""
        decided = [
            e for e in self.events if e.version == version and e.event in ("held", "promoted")
        ]
        return decided[-1].detail if decided and decided[-1].event == "held" else ""

    def status(self, version: str, current: str | None) -> str:
        if version == current:
            return "current"
        if version in self.rolled_back:
            return "rolled back"
        if self.hold_of(version):
            return "held"
        if version == self.latest:
            return "waiting"
        was_current = any(own.version == version for own in self.promotions)
        return "replaced" if was_current else "not promoted"

    def to_frame(self, current: str | None, with_tables: Collection[str]) -> pd.DataFrame:
        fitted = {own.version: own for own in reversed(self.logged) if own.event == "fitted"}
        promoted = {own.version: own for own in self.events if own.event == "promoted"}

        def row(version: str) -> tuple[object, ...]:
            fit, promotion = fitted.get(version), promoted.get(version)
            return (
                version,
                version == current,
                *((_shown(fit.at), fit.detail) if fit else ("", "")),
                *((_shown(promotion.at), promotion.detail) if promotion else ("", "")),
                self.status(version, current),
                self.hold_of(version),
                version in with_tables,
            )

        names = ["version", "current", "fitted", "data", "promoted", "note", "status", "held_for"]
        return pd.DataFrame(map(row, self.versions), columns=[*names, "table"])


def _shown(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")
