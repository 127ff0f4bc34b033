"""The folder around a store: what each version keeps, and the tables that users read."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from entropy_assets.drafts import copy, create, draft_of
from entropy_assets.errors import MapError
from entropy_assets.files import digest_of, is_remote, reaching
from entropy_assets.scorecard import Scorecard
from entropy_assets.tables import stamp_of

VERSION = re.compile(r"[0-9a-f]{16}")


@dataclass(frozen=True)
class Root:
    folder: Path

    @classmethod
    def around(cls, store: Path) -> Root:
        """A store of any other name than `maps` stands alone, and touches nothing beside it."""
        for own in (store, store if is_remote(store) else store.resolve()):
            if own.name == "maps":
                return cls(own.parent)
        return cls(store / "releases")

    @property
    def encoded(self) -> Path:
        return self.folder / "encoded.parquet"

    @property
    def staging(self) -> Path:
        return self.folder / "staging"

    @property
    def stability(self) -> Path:
        return self.folder / "stability.parquet"

    @property
    def stability_page(self) -> Path:
        return self.folder / "stability.html"

    def table(self, version: str) -> Path:
        return self.folder / "tables" / f"{version}.parquet"

    def report(self, version: str) -> Path:
        return self.folder / "reports" / f"{version}.html"

    def ranking(self, version: str) -> Path:
        return self.folder / "rankings" / f"{version}.parquet"

    def model(self, version: str) -> Path:
        return self.folder / "models" / f"{version}.scorecard.json"

    def load_model(self, version: str) -> Scorecard:
        card = Scorecard.load(self.model(version))
        if card.emap.version != version:
            raise MapError(f"{self.model(version)} is of version {card.emap.version}. Restore it.")
        return card

    def comparison(self, challenger: str, champion: str) -> Path:
        return self.folder / "models" / f"{challenger}.against.{champion}.json"

    def predictions(self, partition: str | None = None) -> Path:
        """With no partition, those of the source."""
        if partition is None:
            return self.folder / "predictions.parquet"
        return self.folder / "predictions" / self.scored(partition).name

    def scored(self, partition: str) -> Path:
        return self.folder / "scored" / f"{partition.replace(':', '')}.parquet"

    def versions_with_tables(self) -> set[str]:
        with reaching(self.folder, "read"):
            return {path.stem for path in (self.folder / "tables").glob("[!.]*.parquet")}

    def kept(self, path: Path) -> Path:
        """The folder of a published file's editions, once it has had more than one."""
        return self.folder.joinpath("kept", *path.parts[len(self.folder.parts) : -1], path.stem)

    def keep(self, path: Path, content: Path | None = None) -> None:
        """Put what is at `path`, or the `content` that is bound for it, out of harm's way."""
        folder = self.kept(path)
        with draft_of(folder / path.name) as draft, suppress(FileNotFoundError):
            copy(content or path, draft)
            version = stamp_of(draft).get("version", "")
            name = version if VERSION.fullmatch(version) else "unknown"
            create(draft, folder / f"{name}-{digest_of(draft)}.parquet")
