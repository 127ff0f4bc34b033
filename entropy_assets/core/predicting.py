"""Publishes a version's predictions, once their scores have been checked."""

from dataclasses import dataclass
from pathlib import Path

from entropy_assets.batches import Batch
from entropy_assets.checks import CheckReport
from entropy_assets.core.modelling import check_scores
from entropy_assets.core.scoring import Partition, replace_keeping
from entropy_assets.core.snapshots import Snapshot
from entropy_assets.drafts import commit, create, draft_of, sweep
from entropy_assets.engines.opening import Engine
from entropy_assets.errors import MapError
from entropy_assets.files import digest_of
from entropy_assets.model import DriftLimits
from entropy_assets.scorecard import DEFAULT_REASONS, Evaluation, Scorecard
from entropy_assets.store import MapStore, Root
from entropy_assets.tables import output_path, stamp_of

_SEEN = "The model was fitted on some of these rows. To validate it, read its figures out of fold."


@dataclass(frozen=True)
class Predicted:
    card: Scorecard
    evaluation: Evaluation
    checks: CheckReport
    notice: str
    path: Path
    digest: str | None  # of the table's bytes; None if nothing was published


def predict_partition(
    store: MapStore, partition: Partition, *, limits: DriftLimits, reasons: int, publishes: bool
) -> Predicted:
    """By the version that scored it, so that its features and its scores go together."""
    scored, path = store.root.scored(partition.key), store.root.predictions(partition.key)
    if not (version := stamp_of(scored).get("version")):
        raise MapError(f"There is no {scored}. Materialize the asset scored first.")
    card = store.model(version)
    batch, is_mature = partition.opened(card.emap)
    found = card.evaluation_of(batch, is_mature=is_mature, by_period=False)
    is_seen = batch.meets_training(*partition.period)
    checks = check_scores(card, found, limits, is_seen=is_seen)
    digest = None
    if checks.success and publishes:
        with draft_of(output_path(path, batch.rows.table)) as draft:
            digest = _written(card.scoring(batch, reasons), draft)
            if not create(draft, path) and digest_of(path) != digest:
                replace_keeping(store.root, draft, path)
        sweep(path.parent, only_drafts=True)
    return Predicted(card, found, checks, _SEEN if is_seen else "", path, digest)


def predict_source(
    store: MapStore, source: Snapshot, engine: Engine, *, limits: DriftLimits, publishes: bool
) -> Predicted:
    card, path, digest = store.model(), store.root.predictions(), None
    batch = source.as_batch(card.emap, engine)
    found = card.evaluation_of(batch)
    checks = check_scores(card, found, limits, is_seen=True)
    if publishes:
        with draft_of(output_path(path, batch.rows.table)) as draft:
            digest = _written(card.scoring(batch, DEFAULT_REASONS), draft)
            source.verify()
            commit(draft, path)
    return Predicted(card, found, checks, _SEEN, path, digest)


def predictions_of(root: Root, version: str) -> Path:
    """What `predict_source` last published, if it is that version's."""
    if stamp_of(path := root.predictions()).get("version") != version:
        raise MapError(f"{path} is not of version {version}. Materialize the asset predictions.")
    return path


def _written(batch: Batch, draft: Path) -> str:
    batch.rows.write(batch.encoding(), draft)
    return digest_of(draft)
