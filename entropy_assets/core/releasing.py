"""Writes a version whole: its training table, its ranking, its report and, last, its map."""

import io
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from entropy_assets.checks import CheckReport, check_map, check_stability, stability_unmeasured
from entropy_assets.core.batches import Batch, Draft, training_batch
from entropy_assets.core.ranking import rank_fitted
from entropy_assets.core.snapshots import Snapshot
from entropy_assets.drafts import commit, create, create_text, draft_of, sweep
from entropy_assets.engines.opening import Engine, open_rows
from entropy_assets.errors import DataError, MapError
from entropy_assets.files import digest_of, reaching, read_bytes
from entropy_assets.fitting.fit import Fitted, fit
from entropy_assets.fitting.training import Training, prepare
from entropy_assets.measure import diff_maps, rank_map
from entropy_assets.model import DriftLimits, EntropyMap
from entropy_assets.progress import log
from entropy_assets.report import render_report
from entropy_assets.store import MapStore, Root
from entropy_assets.tables import stamp_of


def release(
    store: MapStore, training: Training, fitted: Fitted, source: Snapshot, engine: Engine
) -> CheckReport:
    """Nothing is kept unless every check passes. The map comes last, since it makes the version."""
    checks = check_map(fitted.emap)
    if checks.success:
        checks += _write_table(store, training, fitted, engine, source)
    if checks.success:
        _write_review(store.root, training, fitted, checks)
        store.put(fitted.emap, source.origin)
        store.pointer.mend()
    return checks


def rebuild(store: MapStore, version: str, data: Any, engine: Engine, **reading: Any) -> Path:
    """Fits again with the version's options, since a map does not hold its folds' groups."""
    emap = store.get(version)
    # A later extract of the same rows may have more columns, or another order of them.
    features = list(emap.spreads) or (emap.spec.features if emap.dropped else emap.sources)
    # It may have later rows too, which must not move the window.
    dated = {"as_of": emap.dates.as_of} if emap.dates and emap.spec.is_windowed else {}
    spec = emap.spec.updated(features=features, **dated, **reading)
    training = prepare(open_rows(data, spec, engine), spec, with_folds=True)
    fitted = fit(training, ranked=True)
    found = fitted.emap.model_copy(update={"spec": emap.spec, "written": emap.written})
    if found.version_in(emap.format_version) != emap.version:
        changes = diff_maps(emap, found)[["column", "change", "what"]]
        first = " ".join(map(str, changes.iloc[0])).strip() if len(changes) else "other counts"
        raise DataError(
            f"Version {emap.version} was not fitted on {training.rows.table.origin}, which gives "
            f"another map ({first}). Pass the rows of its fit: "
            f"{emap.training_table_rows:,} of them."
        )
    fitted = replace(fitted, emap=emap)
    store.pointer.mend()  # an earlier release may have left this very table
    checks = check_map(emap) + _write_table(store, training, fitted, engine)
    checks.raise_if_failed()
    _write_review(store.root, training, fitted, checks)
    store.pointer.mend()
    return store.table(emap.version)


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
            create_text(path, render_report(emap, check_map(emap)))
    return path


def _write_table(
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


def _write_review(root: Root, training: Training, fitted: Fitted, checks: CheckReport) -> None:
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
        page = render_report(emap, checks, ranking=ranking, stability=stability)
        create_text(root.report(emap.version), page)
