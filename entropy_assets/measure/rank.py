"""Ranks columns by what they tell about the target."""

import numpy as np
import pandas as pd

from entropy_assets.fitting.fit import Fitted
from entropy_assets.measure.information import information
from entropy_assets.model.entropy_map import EntropyMap


def rank_map(emap: EntropyMap, fitted: Fitted | None = None) -> pd.DataFrame:
    """By information gain; identifiers in text come last, whatever they gain. Only a fit knows the gain out of fold."""
    columns = fitted.considered if fitted else emap.columns
    evidence = [column.evidence for column in columns]
    ranking = information(columns, emap.spec.nats_per_unit)
    ranking["signal_p_value"] = [each.p_value if each else np.nan for each in evidence]
    if fitted:
        ranking["out_of_fold_gain"] = [
            fitted.held_out.get(column.name, np.nan) for column in columns
        ]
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
