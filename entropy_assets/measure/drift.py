"""Compares new rows with those that a map was fitted on: all at once, or period by period."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets import progress
from entropy_assets.contract import Question, Rows, Sample, Strata, Tally, View
from entropy_assets.database import lists, statistics_session, tuned
from entropy_assets.measure.amounts import question_about_range, range_of
from entropy_assets.model import (
    MISSING,
    UNSEEN,
    ColumnMap,
    EntropyMap,
    Lookup,
    Reading,
    Slots,
    means_of,
)
from entropy_assets.spelling import TEXT

_OF_GROUPS = ["rows", "new_rows", "share", "new_share", "psi", "entropy", "new_entropy"]


@dataclass(frozen=True)
class Drift:
    columns: pd.DataFrame
    groups: pd.DataFrame
    details: pd.DataFrame  # the groups, with every field of sql/measure/drift_by_group.sql


class Compared(NamedTuple):
    columns: pd.DataFrame
    groups: pd.DataFrame
    rows_by_stretch: np.ndarray


class Stretches(NamedTuple):
    """The positions of `view`, each with its period's number and whether its labels count."""

    view: View | None
    periods: np.ndarray
    is_mature: np.ndarray

    @classmethod
    def one(cls, *, is_mature: bool = True) -> Stretches:
        return cls(None, np.zeros(1, int), np.full(1, is_mature))


def measure_drift(
    emap: EntropyMap,
    plan: list[Lookup],
    rows: Rows,
    reading: Reading,
    within: View | None = None,
    *,
    is_mature: bool = True,
) -> Drift:
    found = compare(emap, plan, rows, reading, Stretches.one(is_mature=is_mature), within)
    groups = found.groups[["column", "group", "label", *_OF_GROUPS]]
    if emap.continuous:
        groups = groups.assign(mean=found.groups["fitted_mean"], new_mean=found.groups["mean"])
    groups = groups.assign(entropy_change=groups["new_entropy"] - groups["entropy"])
    columns = found.columns.drop(columns=["period", "information_value"])
    return Drift(columns, groups, found.groups)


def clear_psi(drift: pd.DataFrame) -> pd.Series:
    """The PSI, or 0 where chance could explain it."""
    return drift["psi"].mask(drift["psi_p_value"] >= tuned.drift_chance, 0)


def gains_out_of_time(
    emap: EntropyMap, columns: Sequence[ColumnMap], rows: Rows, holdout: View
) -> dict[str, float]:
    """Of the `columns` that the fit considered. There are none unless two classes are held out."""
    considered = emap.model_copy(update={"columns": tuple(columns)})
    found = measure_drift(considered, considered.lookups, rows, emap.spec, holdout).columns
    gains = found.set_index("column")["information_gain"].dropna()
    if gains.empty:
        progress.log.warning(
            "The holdout lacks labels of two classes or bands, so no gain is measured on it."
        )
    return (gains.round(12) + 0.0).to_dict()


def compare(
    emap: EntropyMap,
    plan: list[Lookup],
    rows: Rows,
    reading: Reading,
    stretches: Stretches,
    within: View | None = None,
) -> Compared:
    """Every field of sql/measure/drift.sql and drift_by_column.sql, for each period with rows."""
    rows.table.require(emap.sources)
    rows.table.require_rows()
    sample = rows.sample(strata := strata_of_batch(emap, rows, reading, within))
    views = [_views(lookup, coarse=bool(stretches.view)) for lookup in plan]
    tallies = sample.tally([[*filter(None, [stretches.view]), *own] for own, _ in views])
    counted = zip(
        emap.columns,
        plan,
        views,
        progress.tracked("Measuring drift", tallies, len(plan)),
        strict=True,
    )
    batch = pa.concat_tables(
        _occupied_cells(col, column, lookup, cells, tally, stretches)
        for col, (column, lookup, (_, cells), tally) in enumerate(counted)
    )
    listed = [
        (col, at, group)
        for col, column in enumerate(emap.columns)
        for at, group in enumerate((*column.groups, column.unseen))
    ]
    fitted = {
        "col": [col for col, _, _ in listed],
        "position": [at for _, at, _ in listed],
        "rows": [group.rows for *_, group in listed],
        "counts": lists(np.array([group.counts for *_, group in listed], float)),
        "probability": lists(np.array([group.probability for *_, group in listed])),
        "design_effect": [emap.columns[col].design_effect for col, _, _ in listed],
        **means_of([group for *_, group in listed]),
    }
    entities = {
        "rows_each": rows_of_an_entity(emap, rows, sample, stretches),
        "fitted_each": emap.rows_each,
    }
    known_missing = {
        "col": range(len(emap.columns)),
        "rows": [column.missing_rows for column in emap.columns],
    }
    of_target: dict[str, float] = {"positive": emap.classes.index(emap.positive) + 1}
    if continuous := strata.continuous or emap.continuous:
        of_target = continuous.for_sql() | {"ticks": sample.class_weights.ticks}
    with statistics_session(
        classes=len(emap.classes), continuous=bool(emap.continuous)
    ) as database:
        database.register(
            batch=batch, fitted=pa.table(fitted), known_missing=pa.table(known_missing)
        )
        nats_per_unit = emap.spec.nats_per_unit
        database.run("measure/drift", nats_per_unit=nats_per_unit, **of_target, **entities)
        groups = database.query("measure/drift_by_group").to_pandas()
        columns = database.query("measure/drift_by_column", **entities).to_pandas()

    names = np.array([column.name for column in emap.columns], object)
    named = pd.DataFrame(
        [(col, at, names[col], group.group, group.label) for col, at, group in listed],
        columns=["col", "position", "column", "group", "label"],
    )
    groups = groups.merge(named, on=["col", "position"])
    groups = groups[(groups["group"] != UNSEEN) | (groups["new_rows"] > 0)].reset_index(drop=True)
    columns.insert(0, "column", names[columns.pop("col")].tolist())
    first = batch.filter(pc.field("col") == 0)
    rows_by_stretch = np.bincount(first["stretch"], first["rows"], len(stretches.periods))
    return Compared(columns, groups, rows_by_stretch)


def strata_of_batch(emap: EntropyMap, rows: Rows, reading: Reading, within: View | None) -> Strata:
    """Every row counts, and those with none of the map's classes under one more."""
    spec, name = emap.spec, emap.spec.target or ""
    weight, frequency = (
        replace(reading.slots(own), type="number") if own and own in rows.table else None
        for own in (spec.weight, spec.frequency)
    )
    target, continuous = None, None
    if name in rows.table and (continuous := emap.continuous):
        target = continuous.slots(reading.slots(name))
        counted = rows.sample(Strata(frequency=frequency, within=within))
        # The bands are the fit's. The range is the batch's own, whose amounts may all have grown.
        if order := next(iter(counted.survey([question_about_range(target)]))).order:
            continuous = range_of(name, order).model_copy(update={"cuts": continuous.cuts})
    elif name in rows.table:
        (found,) = rows.sample(Strata(within=within)).survey(
            [Question(reading.slots(name), is_target=True)]
        )
        target = replace(reading.slots(name), type=found.type, levels=pa.array(emap.classes, TEXT))
        if strangers := found.counts[target.of_values(found.values, found.type) == UNSEEN].sum():
            progress.log.warning(
                "%s rows have a %r that the fit never met, and count as unlabelled.",
                strangers,
                name,
            )
    return Strata(
        target, weight, None, frequency, within, has_spare_class=True, continuous=continuous
    )


def rows_of_an_entity(emap: EntropyMap, rows: Rows, sample: Sample, stretches: Stretches) -> float:
    """The rows that an entity has in one period."""
    names = emap.spec.entity or (emap.entities.columns if emap.entities else ())
    if not names or not all(name in rows.table for name in names):
        return 1.0
    view = stretches.view
    by_period = view and View(view.slots, stretches.periods[view.remap])
    return sample.repeats([Slots(name, "text") for name in names], apart=by_period).rows_each


def _views(lookup: Lookup, *, coarse: bool) -> tuple[list[View], np.ndarray]:
    """What to count, and the lookup's cell for each cell of that.

    In a `coarse` view a group's slots are one, since many levels by many periods would be vast.
    """
    cells = np.arange(lookup.groups.shape[1])
    if not coarse or len(lookup.axes) > 1:
        return [View(slots) for slots in lookup.axes], cells
    (slots,) = lookup.axes
    alike = np.where(cells + slots.lowest > MISSING, lookup.groups[0], -1 - cells)
    _, first, remap = np.unique(alike, return_index=True, return_inverse=True)
    return [View(slots, remap)], first


def _occupied_cells(
    col: int,
    column: ColumnMap,
    lookup: Lookup,
    cells: np.ndarray,
    tally: Tally,
    stretches: Stretches,
) -> pa.Table:
    rows = tally.rows.sum(axis=(1, 2))
    met = np.flatnonzero(rows)
    stretch, cells = met // len(cells), cells[met % len(cells)]
    slot = np.ones_like(cells) if column.axes else cells + lookup.axes[0].lowest
    # A value that the fit never met is drift, whichever group the `unseen` rule lends it.
    novel = np.isin(slot, lookup.novel)
    position = np.where(novel, len(column.groups), lookup.groups[0, cells])
    # With no target in the batch, the spare class is the only one.
    labelled, mass, *sums = (
        own[met, 0, :-1] * stretches.is_mature[stretch, None]
        for own in (tally.rows, tally.mass, *tally.sums)
    )
    totals = [own.sum(axis=1) for own in sums] or [np.zeros(len(met), np.int64)] * 2
    return pa.table(
        {
            "col": np.full(len(met), col),
            "stretch": stretch,
            "period": stretches.periods[stretch],
            "position": position,
            "missing": slot == MISSING,
            "unseen": (position == len(column.groups)) & (slot != MISSING) & (not column.axes),
            "rows": rows[met],
            "labelled": labelled.sum(axis=1),
            "mass": lists(np.pad(mass, [(0, 0), (0, len(column.unseen.counts) - mass.shape[1])])),
            "sums": lists(np.column_stack(totals)),
        }
    )
