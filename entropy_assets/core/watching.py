"""Watches a map over time, on the table that it is fitted from."""

import io
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from entropy_assets.checks import CheckReport, check_map, check_stability
from entropy_assets.core.modelling import check_scores
from entropy_assets.core.releasing import ranking_of
from entropy_assets.core.snapshots import Snapshot
from entropy_assets.drafts import replacing, write_text
from entropy_assets.engines.opening import Engine
from entropy_assets.errors import DataError
from entropy_assets.files import reaching, read_bytes
from entropy_assets.measure import Stability
from entropy_assets.model import DriftLimits
from entropy_assets.report import described, render_report
from entropy_assets.store import MapStore, Root


@dataclass(frozen=True)
class Watched:
    version: str
    stability: Stability
    checks: CheckReport
    page: Path


def watch(
    store: MapStore, source: Snapshot, engine: Engine, limits: DriftLimits, publishes: bool
) -> Watched:
    """The source's spec says which of its labels have matured."""
    emap, root, spec = store.current(), store.root, source.spec
    batch = source.as_batch(emap, engine)
    stability = batch.stability(time=spec.time, window=spec)
    checks = check_stability(stability, limits)
    card, on_batch = store.model(emap.version) if emap.spec.model else None, None
    if card:
        on_batch = card.evaluation_of(batch, window=spec)
        checks += check_scores(card, on_batch, limits, is_seen=True)
    if publishes:
        ranking = ranking_of(root, emap)
        results, tables = check_map(emap) + checks, {"Batch": described(batch.rows.table)}
        page = render_report(
            emap,
            results,
            tables=tables,
            ranking=ranking,
            stability=stability,
            card=card,
            on_batch=on_batch,
        )
        write_text(root.stability_page, page)
        with replacing(root.stability) as draft:
            table = stability.by_column()
            table.attrs["version"] = emap.version
            table.to_parquet(draft)
    return Watched(emap.version, stability, checks, root.stability_page)


def stability_of(root: Root, version: str) -> pd.DataFrame:
    """What `watch` last published, if it is that version's."""
    with reaching(root.stability, "read"):
        table = pd.read_parquet(io.BytesIO(read_bytes(root.stability)))
    if table.attrs["version"] != version:
        raise DataError(
            f"{root.stability} is of version {table.attrs['version']}, not {version}. "
            "Materialize the asset stability again."
        )
    return table
