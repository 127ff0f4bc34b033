"""What the assets of one pipeline share: its name, its options and the places where its files go."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import dagster as dg

from entropy_assets.checks import CheckReport
from entropy_assets.errors import EntropyAssetsError
from entropy_assets.model.entropy_map import EntropyMap
from entropy_assets.model.spec import Reading, Spec
from entropy_assets.rows import Engine, open_rows
from entropy_assets.store import MapStore
from entropy_assets.tables.opening import find_files

Asset = dg.AssetKey | dg.AssetsDefinition | dg.AssetSpec | Sequence[str]


@dataclass(frozen=True)
class Pipeline:
    name: str
    spec: Spec
    root: Path
    promotes: bool
    engine: Engine

    @property
    def store(self) -> MapStore:
        return MapStore(self.root / "maps")

    @property
    def encoded_path(self) -> Path:
        return self.root / "encoded.parquet"

    def scored_path(self, partition: str) -> Path:
        return self.root / "scored" / f"{partition.replace(':', '')}.parquet"

    def check_written(self, emap: EntropyMap, path: Path, rows: int | None = None) -> CheckReport:
        return open_rows(path, Reading(), self.engine).check(emap, rows)

    def key(self, asset: str) -> dg.AssetKey:
        return dg.AssetKey([self.name, asset])

    def resource(self, role: str) -> str:
        """Resource keys carry the name, so that several pipelines can share a code location."""
        return f"{self.name}_{role}"

    def inputs(self, *assets: str) -> dict[str, dg.AssetIn]:
        return {asset: dg.AssetIn(self.key(asset)) for asset in assets}


@contextmanager
def readable_failures() -> Iterator[None]:
    """A user's mistake fails the step with its message, and is not retried."""
    try:
        yield
    except EntropyAssetsError as error:
        raise dg.Failure(description=str(error), allow_retries=False) from error


def key_of(asset: Asset) -> dg.AssetKey:
    if isinstance(asset, dg.AssetsDefinition | dg.AssetSpec):
        return asset.key
    if isinstance(asset, str):
        return dg.AssetKey.from_user_string(asset)
    return asset if isinstance(asset, dg.AssetKey) else dg.AssetKey(asset)


def content_version(path: Path) -> dg.DataVersion:
    digest = hashlib.sha256()
    for part in find_files(path)[0]:
        with part.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return dg.DataVersion(digest.hexdigest()[:16])
