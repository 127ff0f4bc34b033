"""Ranks columns by what they tell about the target."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from entropy_assets.measure.information import information
from entropy_assets.model.entropy_map import EntropyMap
from entropy_assets.model.groups import ColumnMap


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
