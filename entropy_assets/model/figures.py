"""What a map's counts show before smoothing."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from entropy_assets.database import statistics_session
from entropy_assets.model.groups import ColumnMap


def stated_groups(columns: Sequence[ColumnMap]) -> pa.Table:
    rows = [(col, group) for col, column in enumerate(columns) for group in column.groups]
    counts = pa.array(
        [[float(n) for n in group.counts] for _, group in rows], pa.list_(pa.float64())
    )
    return pa.table(
        {
            "col": [col for col, _ in rows],
            "grp": [group.group for _, group in rows],
            "counts": counts,
            "design_effect": [columns[col].design_effect for col, _ in rows],
        }
    )


def figures_of(columns: Sequence[ColumnMap]) -> list[dict[str, Any]]:
    """A row of sql/measure/figures.sql for each group, in order."""
    with statistics_session(classes=len(columns[0].unseen.counts)) as database:
        database.register(stated=stated_groups(columns))
        return database.query("measure/figures").to_pylist()
