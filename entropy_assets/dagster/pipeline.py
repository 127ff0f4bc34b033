"""What the assets of one pipeline share: its name, its options and where its files go."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import dagster as dg

from entropy_assets.checks import CheckReport
from entropy_assets.core import Engine, Snapshots, check_encoded, stamp_of
from entropy_assets.errors import EntropyAssetsError
from entropy_assets.model import EntropyMap, Spec
from entropy_assets.store import MapStore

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

    def check_published(self, version: str = "current") -> tuple[EntropyMap, CheckReport]:
        """The training table's own map, or else that `version`, and the table's checks."""
        emap = self.store.get(stamp_of(self.encoded_path).get("version", version))
        return emap, check_encoded(emap, self.encoded_path, self.engine)

    def key(self, asset: str) -> dg.AssetKey:
        return dg.AssetKey([self.name, asset])

    def resource(self, role: str) -> str:
        """Resource keys carry the name, so that several pipelines can share a code location."""
        return f"{self.name}_{role}"

    def inputs(self, *assets: str) -> dict[str, dg.AssetIn]:
        return {asset: dg.AssetIn(self.key(asset)) for asset in assets}


class Workbench(Snapshots):
    """A resource, and so one for each process of a run."""

    checked: tuple[EntropyMap, CheckReport] | None = None  # what this run published

    def __init__(self, pipeline: Pipeline) -> None:
        super().__init__(pipeline.root / "staging", pipeline.encoded_path, pipeline.engine)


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
