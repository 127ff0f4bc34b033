"""The statistics that a chart or the report shows beside a map's groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from entropy_assets.database.statistics import statistics_session
from entropy_assets.measure.information import stated_groups
from entropy_assets.model.entropy_map import EntropyMap
from entropy_assets.model.groups import ColumnMap


@dataclass(frozen=True)
class ColumnSummary:
    """`intervals` holds a row of sql/measure/intervals.sql for each group with rows."""

    column: ColumnMap
    intervals: dict[int, dict[str, Any]]
    lookalikes: list[tuple[int, int]]


def summarise(emap: EntropyMap, columns: Sequence[ColumnMap]) -> list[ColumnSummary]:
    with statistics_session() as database:
        database.register(stated=stated_groups(columns))
        positive = emap.classes.index(emap.positive) + 1
        rows = database.query(
            "measure/intervals", positive=positive, nats_per_unit=emap.spec.nats_per_unit
        )
        pairs = database.query("measure/lookalikes")
    summaries = [ColumnSummary(column, {}, []) for column in columns]
    for row in rows.to_pylist():
        summaries[row["col"]].intervals[row["grp"]] = row
    for pair in pairs.to_pylist():
        summaries[pair["col"]].lookalikes.append((pair["one"], pair["other"]))
    return summaries
