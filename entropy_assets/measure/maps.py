"""What a map's own counts tell: each column's information and rank, each group's intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from entropy_assets.database import statistics_session
from entropy_assets.model import ColumnMap, EntropyMap, figures_of, stated_groups


def information(columns: Sequence[ColumnMap], nats_per_unit: float) -> pd.DataFrame:
    """A row per column, in the order given."""
    with statistics_session(classes=len(columns[0].unseen.counts)) as database:
        database.register(stated=stated_groups(columns))
        measures = database.query("measure/information", nats_per_unit=nats_per_unit).to_pandas()
    named = pd.DataFrame({"column": [c.name for c in columns], "kind": [c.kind for c in columns]})
    return pd.concat([named, measures.drop(columns="col")], axis=1)


def rank_map(
    emap: EntropyMap,
    considered: Sequence[ColumnMap] = (),
    held_out: Mapping[str, float] | None = None,
) -> pd.DataFrame:
    """By information gain or, as selection goes, out of fold. Identifiers in text come last.

    Only a fit knows the columns that it `considered`, and their gains `held_out`.
    """
    columns = considered or emap.columns
    evidence = [column.evidence for column in columns]
    ranking = information(columns, emap.spec.nats_per_unit)
    ranking["signal_p_value"] = [each.p_value if each else np.nan for each in evidence]
    if held_out is not None:
        ranking["out_of_fold_gain"] = [held_out.get(column.name, np.nan) for column in columns]
    if emap.spec.holdout:
        ranking["out_of_time_gain"] = [emap.out_of_time.get(own.name, np.nan) for own in columns]
    if emap.entities:
        ranking["design_effect"] = [column.design_effect for column in columns]
    ranking["likely_leak"] = [bool(each and each.likely_leak) for each in evidence]
    ranking["identifier"] = [bool(each and each.identifier) for each in evidence]
    if emap.spec.selects or emap.dropped:
        ranking["dropped"] = ranking["column"].map(emap.dropped).fillna("")
    ranking.attrs["version"] = emap.version
    named = ranking["identifier"] & (ranking["kind"] != "continuous")
    gains = ranking["out_of_fold_gain" if emap.spec.selects and held_out else "information_gain"]
    order = np.lexsort([ranking["signal_p_value"], ranking["identifier"], -gains, named])
    return ranking.iloc[order].reset_index(drop=True)


def class_shifts(old: EntropyMap, new: EntropyMap) -> pd.DataFrame:
    """A row of sql/measure/class_shift.sql for each class of either map."""
    before, after = (dict(zip(emap.classes, emap.counts, strict=True)) for emap in (old, new))
    names = list(before | after)
    mixes = {
        "position": range(len(names)),
        "old": [before.get(name, 0) / old.rows_each for name in names],
        "new": [after.get(name, 0) / new.rows_each for name in names],
    }
    with statistics_session() as database:
        database.register(mixes=pa.table(mixes))
        return database.query("measure/class_shift").to_pandas().assign(name=names)


def mean_shift(old: EntropyMap, new: EntropyMap) -> pd.DataFrame:
    """The row of sql/measure/mean_shift.sql, with the two means."""
    means: dict[str, Any] = {
        "is_signed": any(own.continuous and own.continuous.least < 0 for own in (old, new))
    }
    for name, emap in {"old": old, "new": new}.items():
        means[name], means[f"{name}_deviation"] = emap.whole.mean, emap.whole.deviation
        means[f"{name}_rows"] = sum(emap.counts) / emap.rows_each
    with statistics_session() as database:
        database.register(means=pa.Table.from_pylist([means]))
        return database.query("measure/mean_shift").to_pandas().assign(**means)


@dataclass(frozen=True)
class ColumnSummary:
    """By group, a row of sql/measure/figures.sql and, if it has rows, of intervals.sql."""

    column: ColumnMap
    figures: dict[int, dict[str, Any]]
    intervals: dict[int, dict[str, Any]]
    lookalikes: list[tuple[int, int]]


def summarise(emap: EntropyMap, columns: Sequence[ColumnMap]) -> list[ColumnSummary]:
    with statistics_session() as database:
        database.register(stated=stated_groups(columns))
        positive = emap.classes.index(emap.positive) + 1
        rows = database.query(
            "measure/intervals",
            positive=positive,
            nats_per_unit=emap.spec.nats_per_unit,
            table_deviation=emap.whole.deviation,
        )
        pairs = database.query("measure/lookalikes")
    figures = iter(figures_of(columns))
    summaries = [
        ColumnSummary(column, {group.group: next(figures) for group in column.groups}, {}, [])
        for column in columns
    ]
    for row in rows.to_pylist():
        summaries[row["col"]].intervals[row["grp"]] = row
    for pair in pairs.to_pylist():
        summaries[pair["col"]].lookalikes.append((pair["one"], pair["other"]))
    return summaries
