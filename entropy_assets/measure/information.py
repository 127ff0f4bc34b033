"""What each column of a map tells about the target, from the map's own counts."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa

from entropy_assets.database.statistics import statistics_session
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
        }
    )


def information(columns: Sequence[ColumnMap], nats_per_unit: float) -> pd.DataFrame:
    """A row per column, in the order given."""
    with statistics_session(classes=len(columns[0].unseen.counts)) as database:
        database.register(stated=stated_groups(columns))
        measures = database.query("measure/information", nats_per_unit=nats_per_unit).to_pandas()
    named = pd.DataFrame({"column": [c.name for c in columns], "kind": [c.kind for c in columns]})
    return pd.concat([named, measures.drop(columns="col")], axis=1)
