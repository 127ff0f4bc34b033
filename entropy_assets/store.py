"""A folder of immutable maps, and a pointer to the current one."""

import json
import re
from pathlib import Path

from entropy_assets.errors import MapError, suggestion
from entropy_assets.files import Location, write_text
from entropy_assets.model.entropy_map import EntropyMap

_VERSION = re.compile(r"[0-9a-f]{16}")


class MapStore:
    """`<version>.json` for each map, and `current.json`, which names the one in use."""

    def __init__(self, folder: Location) -> None:
        self.folder = Path(folder).expanduser()

    def put(self, emap: EntropyMap) -> str:
        """Keep a map, without making it current. A version that is already kept stays as it is."""
        if not self._holds(emap.version):
            emap.save(self.path(emap.version))
        return emap.version

    def get(self, version: str) -> EntropyMap:
        if not self.path(version).is_file():
            known = self.versions()
            hint = suggestion(version, known) if known else "It is empty: run a fit first."
            raise MapError(f"The store {self.folder} has no version {version!r}. {hint}")
        emap = EntropyMap.load(self.path(version))
        if emap.version != version:
            raise MapError(f"{self.path(version)} holds version {emap.version}. Restore the file.")
        return emap

    def promote(self, version: str) -> None:
        """Make a kept map the current one, if it passes its checks."""
        from entropy_assets.checks import check_map

        check_map(self.get(version)).raise_if_failed()
        write_text(self.folder / "current.json", json.dumps({"version": version}))

    def current_version(self) -> str | None:
        pointer = self.folder / "current.json"
        try:
            return json.loads(pointer.read_bytes())["version"]
        except FileNotFoundError:
            return None
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise MapError(f"{pointer} is damaged. Promote a version to write it again.") from error

    def current(self) -> EntropyMap:
        version = self.current_version()
        if version is None:
            raise MapError(f"The store {self.folder} has no current map. Run a fit, or promote a version.")
        return self.get(version)

    def versions(self) -> list[str]:
        """Oldest first."""
        kept = [path for path in self.folder.glob("*.json") if _VERSION.fullmatch(path.stem)]
        return [path.stem for path in sorted(kept, key=lambda path: path.stat().st_mtime_ns)]

    def path(self, version: str) -> Path:
        if not _VERSION.fullmatch(version):
            raise MapError(f"{version!r} is not a map version. A version is 16 hexadecimal digits.")
        return self.folder / f"{version}.json"

    def _holds(self, version: str) -> bool:
        try:
            self.get(version)
        except MapError:
            return False
        return True
