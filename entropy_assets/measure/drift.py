"""Compares new rows with those that a map was fitted on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from entropy_assets import progress
from entropy_assets.database.statistics import statistics_session
from entropy_assets.fitting.tallies import RowCounter, Tally, View, lists
from entropy_assets.model.entropy_map import EntropyMap
from entropy_assets.model.groups import ColumnMap
from entropy_assets.model.plan import Lookup
from entropy_assets.model.slots import MISSING, UNSEEN
from entropy_assets.tables.table import Header


@dataclass(frozen=True)
class Drift:
    columns: pd.DataFrame
    groups: pd.DataFrame


def refuse_unfit_batch(emap: EntropyMap, table: Header) -> None:
    table.require(emap.sources)
    table.require_rows()


def measure_drift(emap: EntropyMap, counter: RowCounter) -> Drift:
    tallies = counter.tally([[View(slots) for slots in lookup.axes] for lookup in emap.plan])
    counted = zip(
        emap.columns,
        emap.plan,
        progress.tracked("Measuring drift", tallies, len(emap.plan)),
        strict=True,
    )
    batch = pa.concat_tables(_occupied_cells(col, *each) for col, each in enumerate(counted))
    listed = [
        (col, at, g)
        for col, c in enumerate(emap.columns)
        for at, g in enumerate((*c.groups, c.unseen))
    ]
    fitted = {
        "col": [col for col, _, _ in listed],
        "position": [at for _, at, _ in listed],
        "rows": [group.rows for *_, group in listed],
        "counts": lists(np.array([group.counts for *_, group in listed], float)),
        "probability": lists(np.array([group.probability for *_, group in listed])),
    }
    known_missing = {
        "col": range(len(emap.columns)),
        "rows": [column.missing_rows for column in emap.columns],
    }
    with statistics_session(classes=len(emap.classes)) as database:
        database.register(
            batch=batch, fitted=pa.table(fitted), known_missing=pa.table(known_missing)
        )
        database.run("score/drift", nats_per_unit=emap.spec.nats_per_unit)
        groups, columns = (
            database.table("shifts").to_pandas(),
            database.query("score/drift_by_column").to_pandas(),
        )

    names = [column.name for column in emap.columns]
    named = pd.DataFrame(
        [(names[col], g.group, g.label) for col, _, g in listed],
        columns=["column", "group", "label"],
    )
    groups = named.join(
        groups[["rows", "new_rows", "share", "new_share", "psi", "entropy", "new_entropy"]]
    )
    groups = groups[(groups["group"] != UNSEEN) | (groups["new_rows"] > 0)].reset_index(drop=True)
    groups["entropy_change"] = groups["new_entropy"] - groups["entropy"]
    return Drift(columns.rename(columns={"col": "column"}).assign(column=names), groups)


def _occupied_cells(col: int, column: ColumnMap, lookup: Lookup, tally: Tally) -> pa.Table:
    rows = tally.rows.sum(axis=(1, 2))
    cells = np.flatnonzero(rows)
    slot = np.ones_like(cells) if column.axes else cells + lookup.axes[0].lowest
    # A value that the fit never met is drift, whichever group the `unseen` rule lends it.
    novel = np.isin(slot, lookup.novel)
    position = np.where(novel, len(column.groups), lookup.groups[0, cells])
    return pa.table(
        {
            "col": np.full(len(cells), col),
            "position": position,
            "missing": slot == MISSING,
            "unseen": (position == len(column.groups)) & (slot != MISSING) & (not column.axes),
            "rows": rows[cells],
            "mass": lists(tally.mass[cells].sum(axis=1)[:, :-1]),
        }
    )
