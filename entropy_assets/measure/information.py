"""What each column of a map tells about the target, and their ranking by it."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from entropy_assets.database.statistics import statistics_session
from entropy_assets.model.entropy_map import EntropyMap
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


def rank_map(
    emap: EntropyMap,
    considered: Sequence[ColumnMap] = (),
    held_out: Mapping[str, float] | None = None,
) -> pd.DataFrame:
    """By information gain; identifiers in text come last, whatever they gain.

    Only a fit knows the columns that it `considered`, and their gains `held_out`.
    """
    columns = considered or emap.columns
    evidence = [column.evidence for column in columns]
    ranking = information(columns, emap.spec.nats_per_unit)
    ranking["signal_p_value"] = [each.p_value if each else np.nan for each in evidence]
    if held_out is not None:
        ranking["out_of_fold_gain"] = [held_out.get(column.name, np.nan) for column in columns]
    ranking["likely_leak"] = [bool(each and each.likely_leak) for each in evidence]
    ranking["identifier"] = [bool(each and each.identifier) for each in evidence]
    if emap.spec.selects:
        ranking["dropped"] = ranking["column"].map(emap.dropped).fillna("")
    ranking.attrs["version"] = emap.version
    named = ranking["identifier"] & (ranking["kind"] != "continuous")
    order = np.lexsort(
        [ranking["signal_p_value"], ranking["identifier"], -ranking["information_gain"], named]
    )
    return ranking.iloc[order].reset_index(drop=True)
