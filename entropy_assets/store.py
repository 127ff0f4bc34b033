"""A folder of immutable maps, a pointer to the current one, and a log of what happened to each."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

import pandas as pd

from entropy_assets.checks import CheckReport, check_map
from entropy_assets.errors import MapError, suggestion
from entropy_assets.files import Location, as_path, reaching, read_bytes, write_text
from entropy_assets.model import EntropyMap

_VERSION = re.compile(r"[0-9a-f]{16}")


class MapStore:
    """`<version>.json` for each map, `current.json`, and a file in `log/` for each event.

    No file is ever edited in place, so runs may share a store and may be killed at any point.
    """

    def __init__(self, folder: Location) -> None:
        self.folder = as_path(folder)

    def put(self, emap: EntropyMap, data: str = "") -> str:
        """Keep a map without making it current. `data` says what it was fitted on."""
        is_held = _unless_damaged(lambda: self.get(emap.version)) is not None
        if not is_held or _unless_damaged(self._latest) != emap.version:
            self._log("fitted", emap.version, f"{data}, {emap.rows:,} rows".lstrip(", "))
        if not is_held:
            emap.save(self.path(emap.version))
        return emap.version

    def get(self, version: str) -> EntropyMap:
        """A version, or "current", or "latest" for the last one fitted."""
        if version == "current":
            return self.current()
        if version == "latest":
            version = self._latest() or version
        with reaching(self.folder, "read"):
            kept = version != "latest" and self.path(version).is_file()
        if not kept:
            known = self.versions()
            hint = suggestion(version, known) if known else "It is empty: run a fit first."
            raise MapError(f"The store {self.folder} has no version {version!r}. {hint}")
        emap = EntropyMap.load(self.path(version))
        if emap.version != version:
            raise MapError(f"{self.path(version)} holds version {emap.version}. Restore the file.")
        return emap

    def promote(self, version: str, note: str = "") -> CheckReport:
        """Make a kept map the current one, if it passes its checks. An older one rolls back."""
        emap = self.get(version)
        report, version = check_map(emap), emap.version
        report.raise_if_failed()
        if _unless_damaged(self.current_version) != version:
            write_text(self.folder / "current.json", json.dumps({"version": version}))
            self._log("promoted", version, note)
        return report

    def current(self) -> EntropyMap:
        version = self.current_version()
        if version is None:
            raise MapError(
                f"The store {self.folder} has no current map. Run a fit, or promote a version."
            )
        return self.get(self.path(version).stem)

    def current_version(self) -> str | None:
        pointer = self.folder / "current.json"
        with reaching(pointer, "read"):
            if not pointer.exists():
                return None
            text = read_bytes(pointer)
        try:
            return str(json.loads(text)["version"])
        except (ValueError, KeyError, TypeError) as error:
            raise MapError(f"{pointer} is damaged. Promote a version to write it again.") from error

    def versions(self) -> list[str]:
        """Oldest first."""
        return self._versions_in(self.history())

    def history(self) -> pd.DataFrame:
        """A row for each fit and promotion: `at`, `event`, `version`, `detail`."""
        events = []
        with reaching(self.folder, "read"):
            paths = sorted((self.folder / "log").glob("[0-9]*.json"))
        for path in paths:
            try:
                events.append(json.loads(path.read_bytes()))
            except (OSError, ValueError) as error:
                raise MapError(
                    f"{path} is damaged. Restore or delete it; the maps do not need it."
                ) from error
        return pd.DataFrame(events, columns=["at", "event", "version", "detail"])

    def to_frame(self) -> pd.DataFrame:
        """A row per version: whether it is current, its fit and its last promotion."""
        history = self.history()
        versions = self._versions_in(history)
        fitted = (
            history[history["event"] == "fitted"]
            .drop_duplicates("version")
            .set_index("version")
            .reindex(versions)
        )
        promoted = (
            history[history["event"] == "promoted"]
            .drop_duplicates("version", keep="last")
            .set_index("version")
            .reindex(versions)
        )
        columns = {
            "current": fitted.index == self.current_version(),
            "fitted": fitted["at"],
            "data": fitted["detail"],
            "promoted": promoted["at"],
            "note": promoted["detail"],
        }
        return pd.DataFrame(columns).fillna("").reset_index()

    def path(self, version: str) -> Path:
        if not _VERSION.fullmatch(version):
            raise MapError(f"{version!r} is not a map version. A version is 16 hexadecimal digits.")
        return self.folder / f"{version}.json"

    def _log(self, event: str, version: str, detail: str) -> None:
        now = datetime.now(UTC)
        entry = {
            "at": now.isoformat(timespec="seconds"),
            "event": event,
            "version": version,
            "detail": detail,
        }
        write_text(
            self.folder / "log" / f"{now:%Y%m%dT%H%M%S%f}-{uuid4().hex[:8]}.json", json.dumps(entry)
        )

    def _versions_in(self, history: pd.DataFrame) -> list[str]:
        with reaching(self.folder, "read"):
            kept = {
                path.stem for path in self.folder.glob("*.json") if _VERSION.fullmatch(path.stem)
            }
        logged = [version for version in history["version"] if version in kept]
        return list(dict.fromkeys([*logged, *sorted(kept)]))

    def _latest(self) -> str | None:
        history = self.history()
        known = self._versions_in(history)
        fitted = history["version"][(history["event"] == "fitted") & history["version"].isin(known)]
        return next(reversed([*known, *fitted]), None)


def _unless_damaged(read: Callable[[], object]) -> object:
    """A damaged map, log or pointer counts as absent, so that a refit or a promotion mends it."""
    with suppress(MapError):
        return read()
    return None
