"""Writes a version whole: its training table, model, ranking and report and, last, its map."""

import io
from contextlib import suppress
from pathlib import Path

import pandas as pd

from entropy_assets.batches import Batch, Draft, training_batch
from entropy_assets.checks import CheckReport, check_map, check_stability, stability_unmeasured
from entropy_assets.core.ranking import rank_fitted
from entropy_assets.core.snapshots import Snapshot
from entropy_assets.drafts import commit, create, create_text, draft_of, sweep, write_text
from entropy_assets.engines.opening import Engine
from entropy_assets.errors import DataError, MapError
from entropy_assets.files import digest_of, reaching, read_bytes
from entropy_assets.fitting.fit import Fitted
from entropy_assets.fitting.training import Training
from entropy_assets.measure import rank_map
from entropy_assets.model import DriftLimits, EntropyMap
from entropy_assets.progress import log
from entropy_assets.report import render_report
from entropy_assets.scorecard import Scorecard, compare, fit_card
from entropy_assets.store import MapStore, Root
from entropy_assets.tables import stamp_of


def release(
    store: MapStore, training: Training, fitted: Fitted, source: Snapshot, engine: Engine
) -> CheckReport:
    """Nothing is kept unless every check passes. The map comes last, since it makes the version."""
    checks = check_map(fitted.emap)
    if checks.success:
        checks += write_table(store, training, fitted, engine, source)
    if checks.success:
        card = write_model(store, training, fitted) if fitted.emap.spec.model else None
        write_review(store.root, training, fitted, checks, card)
        store.put(fitted.emap, source.origin)
        store.pointer.mend()
    return checks


def ranking_of(root: Root, emap: EntropyMap) -> pd.DataFrame:
    """A version that did not keep its ranking has no gains out of fold."""
    path = root.ranking(emap.version)
    with reaching(path, "read"):
        return pd.read_parquet(io.BytesIO(read_bytes(path))) if path.exists() else rank_map(emap)


def report_of(root: Root, emap: EntropyMap) -> Path:
    """Written now, if the version was stored without one."""
    path = root.report(emap.version)
    with reaching(path, "read"):
        if not path.exists():
            card = root.load_model(emap.version) if root.model(emap.version).exists() else None
            create_text(path, render_report(emap, check_map(emap), card=card))
    return path


def write_table(
    store: MapStore,
    training: Training,
    fitted: Fitted,
    engine: Engine,
    source: Snapshot | None = None,
) -> CheckReport:
    path = store.root.table(fitted.emap.version)
    with training_batch(training, fitted).drafted(path, engine) as draft:
        if source:
            source.verify()
        if draft.checks.success and not create(draft.path, path):
            _keep_first_unless_damaged(store, fitted.emap, draft)
    sweep(path.parent, only_drafts=True)
    return draft.checks


def _keep_first_unless_damaged(store: MapStore, emap: EntropyMap, draft: Draft) -> None:
    path, is_whole = store.root.table(emap.version), False
    if digest_of(path) == digest_of(draft.path):
        return
    with suppress(MapError):
        is_whole = bool(store.audit(emap) and stamp_of(path))
    if not is_whole:
        store.root.keep(path)
        commit(draft.path, path)
    elif not draft.path.is_dir():  # Spark's files differ from run to run
        log.warning(
            "These rows give version %s again, though their order, keys or unlabelled rows differ. "
            "Its training table stays the first one written; use encode for new rows.",
            emap.version,
        )


def write_model(store: MapStore, training: Training, fitted: Fitted) -> Scorecard:
    """A version keeps its first model. The gate has no rows, so the champion is met here."""
    root, version = store.root, fitted.emap.version
    if not (path := root.model(version)).exists():
        create_text(path, fit_card(training, fitted).to_json())
    card = root.load_model(version)
    with suppress(MapError):
        champion = store.model()
        if champion != card and (found := compare(champion, card, training)):
            write_text(root.comparison(version, champion.emap.version), found.model_dump_json())
    return card


def write_review(
    root: Root, training: Training, fitted: Fitted, checks: CheckReport, card: Scorecard | None
) -> None:
    emap = fitted.emap
    has_report = root.report(emap.version).exists()
    if has_report and root.ranking(emap.version).exists():
        return
    ranking = rank_fitted(fitted)
    with draft_of(root.ranking(emap.version)) as draft:
        ranking.to_parquet(draft)
        create(draft, root.ranking(emap.version))
    if not has_report:
        stability = None
        if emap.dates:
            batch = Batch(emap, training.rows, emap.lookups, training.spec)
            try:
                stability = batch.stability(window=training.spec)
                checks += check_stability(stability, DriftLimits())
            except DataError as error:
                checks += stability_unmeasured(error)
        tables = {"Encoded table": f"the training table, {emap.training_table_rows:,} rows"}
        page = render_report(
            emap, checks, tables=tables, ranking=ranking, stability=stability, card=card
        )
        create_text(root.report(emap.version), page)
