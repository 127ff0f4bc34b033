"""Which version is live, which waits, and what differs between them, as the UI shows it."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import dagster as dg
import pandas as pd

from entropy_assets import api, core
from entropy_assets.checks import CheckReport
from entropy_assets.dagster.metadata import of_unchecked, tables
from entropy_assets.dagster.pipeline import Pipeline
from entropy_assets.errors import MapError
from entropy_assets.model import EntropyMap
from entropy_assets.report import cell_text
from entropy_assets.store import MapStore

# In the map's metadata: the position of the store's pointer that the page shows.
POSITION = "promotion_number"


@dataclass(frozen=True)
class Standing:
    pipeline: Pipeline
    position: int
    versions: pd.DataFrame  # the newest first
    live: EntropyMap | None
    waiting: EntropyMap | None
    before: EntropyMap | None  # what was live before, if nothing waits

    @classmethod
    def of(cls, pipeline: Pipeline) -> Standing:
        store = pipeline.store
        position, current = store.pointer.read()
        latest = store.resolve("latest")
        versions = store.to_frame().set_index("version")[::-1]
        waits = latest != current and versions.at[latest, "status"] in ("waiting", "held")
        promoted = store.history().query("event == 'promoted'")["version"]
        former = [own for own in promoted if own != current and own in versions.index]
        return cls(
            pipeline,
            position,
            versions,
            live=store.get(current) if current else None,
            waiting=_unless_damaged(store, latest) if waits else None,
            before=_unless_damaged(store, former[-1]) if former and not waits else None,
        )

    def in_brief(self) -> dict[str, Any]:
        shown = {"live": "none yet", "waiting": "none"}
        if self.live:
            promoted = self.versions.at[self.live.version, "promoted"]
            since = f", since {_minute(promoted)} UTC" if promoted else ""
            shown["live"] = f"{self.live.version}{since}"
        if self.waiting:
            is_held = self.versions.at[self.waiting.version, "status"] == "held"
            shown["waiting"] = f"{self.waiting.version}, {'held' if is_held else 'for approval'}"
        return shown

    def in_full(self, gate: CheckReport) -> dict[str, Any]:
        shown = self.in_brief()
        if self.waiting:
            if reason := self.versions.at[self.waiting.version, "held_for"]:
                shown["held_for"] = reason
            report = self.pipeline.store.root.report(self.waiting.version)
            shown["its_report"] = dg.MetadataValue.path(str(report))
            shown["to_approve"] = (
                f"Launch {self.pipeline.name}_promote with version: '{self.waiting.version}'"
            )
        old, new = (self.live, self.waiting) if self.waiting else (self.before, self.live)
        if old and new:
            shown |= of_changes(old, new, in_detail=False)
        shown |= of_unchecked(gate)
        listed = self.versions.reset_index()[["version", "status", "fitted", "note"]]
        return shown | tables(versions=listed.assign(fitted=listed["fitted"].map(_minute)))


def of_changes(old: EntropyMap, new: EntropyMap, *, in_detail: bool) -> dict[str, Any]:
    changes = api.diff(old, new)
    whole = changes[changes["column"] == ""].drop(columns="column")
    frames = {
        "overall": whole,
        "by_column": _compact(core.diff_by_column(old, new, changes)),
        **({"changes": changes} if in_detail else {}),
    }
    return {
        "compared": f"{old.version} → {new.version}: {len(changes):,} changes",
        **tables(**{name: frame for name, frame in frames.items() if len(frame)}),
    }


def _unless_damaged(store: MapStore, version: str) -> EntropyMap | None:
    """It is only to be compared, and may be the very reason for a rollback."""
    with suppress(MapError):
        return store.get(version)
    return None


def _compact(by_column: pd.DataFrame) -> pd.DataFrame:
    """A page has room for about four columns."""

    def arrows(name: str, form: str) -> list[str]:
        pairs = zip(by_column[f"old_{name}"], by_column[f"new_{name}"], strict=True)
        return [" → ".join(cell_text(own, form) or "none" for own in pair) for pair in pairs]

    return by_column[["column"]].assign(
        groups=arrows("groups", ".0f"), IV=arrows("iv", ".3f"), changed=by_column["changed"]
    )


def _minute(moment: str) -> str:
    return moment[:16].replace("T", " ")
