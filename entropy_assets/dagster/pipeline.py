"""What the assets of one pipeline share: its name, its options and where its files go."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import dagster as dg

from entropy_assets.core import Engine
from entropy_assets.errors import EntropyAssetsError
from entropy_assets.model import Spec
from entropy_assets.settings import within_memory
from entropy_assets.store import MapStore

Asset = dg.AssetKey | dg.AssetsDefinition | dg.AssetSpec | Sequence[str]

# On the assets that publish only what has passed its checks.
CHECKED_TAG = "entropy_assets/checked"


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    name: str
    spec: Spec
    store: MapStore
    promotes: bool
    engine: Engine
    pool: str | None
    tags: Mapping[str, str]
    run_tags: Mapping[str, Any]
    op_tags: Mapping[str, Any]

    def key(self, asset: str) -> dg.AssetKey:
        return dg.AssetKey([self.name, asset])

    def resource(self, role: str) -> str:
        """Resource keys carry the name, so that several pipelines can share a code location."""
        return f"{self.name}_{role}"

    def inputs(self, *assets: str) -> dict[str, dg.AssetIn]:
        return {asset: dg.AssetIn(self.key(asset)) for asset in assets}

    def asset_spec(self, asset: str, *, deps: Sequence[Any], **attributes: Any) -> dg.AssetSpec:
        """For an asset that writes its own files. A dep of this pipeline may go by its name."""
        return dg.AssetSpec(
            self.key(asset),
            deps=[self.key(dep) if isinstance(dep, str) else dep for dep in deps],
            group_name=self.name,
            tags={**self.tags, CHECKED_TAG: ""},
            skippable=True,
            **attributes,
        ).with_io_manager_key(self.resource("published"))

    def op_arguments(self) -> dict[str, Any]:
        return {
            "pool": self.pool,
            "op_tags": dict(self.op_tags),
            "required_resource_keys": {self.resource("workbench")},
        }

    def job_arguments(self) -> dict[str, Any]:
        # In one process the steps read the source once, and Python starts once.
        return {
            "executor_def": dg.in_process_executor,
            "tags": dict(self.tags),
            "run_tags": {**self.tags, **self.run_tags},
        }


@contextmanager
def readable_failures() -> Iterator[None]:
    """A user's mistake fails the step with its message, and is not retried."""
    try:
        with within_memory():
            yield
    except EntropyAssetsError as error:
        raise dg.Failure(description=str(error), allow_retries=False) from error


def key_of(asset: Asset) -> dg.AssetKey:
    if isinstance(asset, dg.AssetsDefinition | dg.AssetSpec):
        return asset.key
    if isinstance(asset, str):
        return dg.AssetKey.from_user_string(asset)
    return asset if isinstance(asset, dg.AssetKey) else dg.AssetKey(asset)
