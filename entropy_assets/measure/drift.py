"""Compares new rows with those that a map was fitted on."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from entropy_assets import progress
from entropy_assets.contract import Question, Rows, Strata, Tally, View
from entropy_assets.database import lists, statistics_session
from entropy_assets.model import MISSING, UNSEEN, ColumnMap, EntropyMap, Lookup, Reading
from entropy_assets.spelling import TEXT


@dataclass(frozen=True)
class Drift:
    columns: pd.DataFrame
    groups: pd.DataFrame


def measure_drift(emap: EntropyMap, plan: list[Lookup], rows: Rows, reading: Reading) -> Drift:
    rows.table.require(emap.sources)
    rows.table.require_rows()
    sample = rows.sample(_strata(emap, rows, reading))
    tallies = sample.tally([[View(slots) for slots in lookup.axes] for lookup in plan])
    counted = zip(
        emap.columns,
        plan,
        progress.tracked("Measuring drift", tallies, len(plan)),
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
        database.run("measure/drift", nats_per_unit=emap.spec.nats_per_unit)
        groups, columns = (
            database.table("shifts").to_pandas(),
            database.query("measure/drift_by_column").to_pandas(),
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


def _strata(emap: EntropyMap, rows: Rows, reading: Reading) -> Strata:
    """Every row counts, and those with none of the map's classes under one more."""
    name, weight = emap.spec.target or "", emap.spec.weight
    target = None
    if name in rows.table:
        (found,) = rows.sample(Strata()).survey([Question(reading.slots(name))])
        target = replace(reading.slots(name), type=found.type, levels=pa.array(emap.classes, TEXT))
        if strangers := found.counts[target.of_values(found.values, found.type) == UNSEEN].sum():
            progress.log.warning(
                "%s rows have a %r that the fit never met, and count as unlabelled.",
                strangers,
                name,
            )
    weights = (
        replace(reading.slots(weight), type="number") if weight and weight in rows.table else None
    )
    return Strata(target, weights, has_spare_class=True)


def _occupied_cells(col: int, column: ColumnMap, lookup: Lookup, tally: Tally) -> pa.Table:
    rows = tally.rows.sum(axis=(1, 2))
    cells = np.flatnonzero(rows)
    slot = np.ones_like(cells) if column.axes else cells + lookup.axes[0].lowest
    # A value that the fit never met is drift, whichever group the `unseen` rule lends it.
    novel = np.isin(slot, lookup.novel)
    position = np.where(novel, len(column.groups), lookup.groups[0, cells])
    # With no target in the batch, the spare class is the only one.
    labelled = tally.mass[cells, 0, :-1]
    mass = np.pad(labelled, [(0, 0), (0, len(column.unseen.counts) - labelled.shape[1])])
    return pa.table(
        {
            "col": np.full(len(cells), col),
            "position": position,
            "missing": slot == MISSING,
            "unseen": (position == len(column.groups)) & (slot != MISSING) & (not column.axes),
            "rows": rows[cells],
            "mass": lists(mass),
        }
    )


def gains_out_of_time(*a):
    return {}
