"""Scores one partition, so that running it again gives the same table and loses no earlier one."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pandas as pd

from entropy_assets.batches import Batch
from entropy_assets.checks import CheckReport, check_drift
from entropy_assets.drafts import commit, create, sweep
from entropy_assets.engines.opening import Engine
from entropy_assets.errors import MapError
from entropy_assets.files import digest_of, reaching
from entropy_assets.model import DriftLimits, EncodeReport, EntropyMap
from entropy_assets.spelling import periods
from entropy_assets.store import MapStore, Root
from entropy_assets.tables import stamp_of


@dataclass(frozen=True)
class Scored:
    batch: Batch
    why_this_version: str
    report: EncodeReport
    drift: pd.DataFrame
    checks: CheckReport
    notice: str  # says so if the map was trained on this period
    digest: str | None  # of the table's bytes; None if nothing was published


@dataclass(frozen=True)
class Partition:
    """A source that partitions share is `cut_by` a column of times, to the rows of the `period`."""

    key: str
    period: tuple[datetime, datetime]
    open_with: Callable[[EntropyMap], Batch]
    cut_by: str | None

    def opened(self, emap: EntropyMap) -> tuple[Batch, bool]:
        """Its rows, and whether their labels have matured."""
        source = self.open_with(emap)
        batch = source.during(*self.period, self.cut_by) if self.cut_by else source
        return batch, _has_matured(source, batch, self.period[1], self.cut_by)


def score(
    store: MapStore,
    partition: Partition,
    *,
    version: str | None,
    limits: DriftLimits,
    engine: Engine,
    publishes: bool = True,
) -> Scored:
    """The map is chosen once, so a promotion during the run changes nothing in it."""
    path, period = store.root.scored(partition.key), partition.period
    while True:
        emap, why = _chosen(store, path, version, period[1])
        batch, is_mature = partition.opened(emap)
        drift = batch.drift(is_mature=is_mature).columns
        with batch.drafted(path, engine) as draft:
            checks = draft.checks + check_drift(drift, limits)
            digest = digest_of(draft.path) if checks.success and publishes else None
            if digest and not create(draft.path, path):
                if not version and stamp_of(path).get("version") != emap.version:
                    continue  # another run has scored it meanwhile, and its version holds
                if digest_of(path) != digest:
                    replace_keeping(store.root, draft.path, path)
        sweep(path.parent, only_drafts=True)
        notice = ""
        if batch.meets_training(*period):
            notice = (
                f"Version {emap.version} was fitted on {emap.dates}, and so has seen labels of "
                "this period. To train or validate a model, use the encoded training table."
            )
        return Scored(batch, why, draft.report, drift, checks, notice, digest)


def _has_matured(source: Batch, batch: Batch, ended: datetime, cut_by: str | None) -> bool:
    """Whether label_delay has passed: by the times of a shared source, or else by today."""
    if not (delay := source.emap.spec.label_delay):
        return True
    if cut_by:
        return batch.times(cut_by).last <= (source.mature(source.times(cut_by)) or 0)
    end, now = periods.clock_span(ended, datetime.now(ended.tzinfo))
    return end <= periods.earlier(now, delay)


def _chosen(
    store: MapStore, path: Path, version: str | None, ended: datetime
) -> tuple[EntropyMap, str]:
    if version == "as_of":
        return store.as_of(ended), "it was current when the partition ended"
    if version:
        return store.get(version), f"version is set to {version}"
    with reaching(path, "read"):
        # Spark's folder is absent for a moment while it is replaced.
        if not path.exists() and not store.root.kept(path).exists():
            return store.current(), "it is current"
    if earlier := stamp_of(path).get("version"):
        return store.get(earlier), "it scored this partition before"
    raise MapError(
        f"{path} is gone or damaged, so the version that scored it is unknown. "
        "Set version to current, as_of or a version."
    )


def replace_keeping(root: Root, draft: Path, path: Path) -> None:
    """The new table is kept too, or of two runs at once one could overwrite the other's unseen."""
    root.keep(path)
    root.keep(path, draft)
    commit(draft, path)
