"""Writes a version's training table again, from the rows that it was fitted on."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from entropy_assets.batches import Batch
from entropy_assets.checks import check_map
from entropy_assets.core.releasing import write_model, write_review, write_table
from entropy_assets.engines.opening import Engine, open_rows
from entropy_assets.errors import DataError
from entropy_assets.fitting.fit import Fitted, fit
from entropy_assets.fitting.training import Training, prepare
from entropy_assets.measure import diff_maps
from entropy_assets.model import FORMAT_VERSION, SELECTING, EntropyMap, Spec
from entropy_assets.store import MapStore


def rebuild(store: MapStore, version: str, data: Any, engine: Engine, **reading: Any) -> Path:
    """Fits again with the version's options, since a map does not hold its folds' groups."""
    emap = store.get(version)
    # A later extract of the same rows may have more columns, or another order of them.
    features = list(emap.spreads) or (emap.spec.features if emap.dropped else emap.sources)
    # It may have later rows too, which must not move the window.
    dated = {"as_of": emap.dates.as_of} if emap.dates and emap.spec.is_windowed else {}
    spec = emap.spec.updated(features=features, **dated, **reading)
    if emap.format_version < FORMAT_VERSION:
        training, fitted = _fitted_beside(emap, spec, data, engine)
    else:
        training = prepare(open_rows(data, spec, engine), spec, with_folds=True)
        fitted = fit(training, ranked=True)
        found = fitted.emap.model_copy(update={"spec": emap.spec, "written": emap.written})
        if found != emap:
            changes = diff_maps(emap, found)[["column", "change", "what"]]
            first = " ".join(map(str, changes.iloc[0])).strip() if len(changes) else "other counts"
            raise _other_rows(emap, training, f"another map ({first})")
        fitted = replace(fitted, emap=emap)
    store.pointer.mend()  # an earlier release may have left this very table
    checks = check_map(emap) + write_table(store, training, fitted, engine)
    checks.raise_if_failed()
    card = write_model(store, training, fitted) if emap.spec.model else None
    write_review(store.root, training, fitted, checks, card)
    store.pointer.mend()
    return store.table(emap.version)


def _fitted_beside(
    emap: EntropyMap, spec: Spec, data: Any, engine: Engine
) -> tuple[Training, Fitted]:
    """No fit gives an earlier release's groups, so the rows must fill them, and folds are new."""
    joint = [column.sources for column in emap.columns if column.axes] or None
    spec = spec.updated(features=emap.sources, interactions=joint, **dict.fromkeys(SELECTING))
    training = prepare(open_rows(data, spec, engine), spec, with_folds=True)
    counted = Batch(emap, training.rows, emap.lookups, spec).drift().details
    is_same = np.isclose(counted["rate"], counted["fitted_rate"], equal_nan=True)
    others = counted["column"][~is_same | (counted["labelled_rows"] != counted["rows"])]
    if len(others):
        raise _other_rows(emap, training, f"other counts in column {others.iloc[0]!r}")

    today, folds = fit(training), {}
    columns = list(emap.columns)
    for at, column in enumerate(emap.columns):
        refitted = today.emap.column(column.name)
        if spec.folds and len(column.groups) > 1:
            folds[column.name] = today.fold_maps.get(column.name, [refitted] * spec.folds)
            if column.axes or (column.type, column.kind) != (refitted.type, refitted.kind):
                columns[at] = refitted
    mixed = emap.model_copy(update={"columns": tuple(columns), "entities": today.emap.entities})
    return training, Fitted(emap, folds, refitted=mixed)


def _other_rows(emap: EntropyMap, training: Training, gives: str) -> DataError:
    return DataError(
        f"Version {emap.version} was not fitted on {training.rows.table.origin}, which gives "
        f"{gives}. Pass the rows of its fit: {emap.training_table_rows:,} of them."
    )
