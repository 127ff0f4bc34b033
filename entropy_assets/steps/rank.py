"""Ranks columns by what they tell about the target."""

import numpy as np
import pandas as pd
import pyarrow as pa

from entropy_assets import settings
from entropy_assets.model.entropy_map import EntropyMap
from entropy_assets.sources.values import Column, Values
from entropy_assets.steps.fit import Fitted
from entropy_assets.steps.information import information
from entropy_assets.steps.layout import RARE_ROWS, special_codes, wants_levels
from entropy_assets.steps.local import LocalTraining
from entropy_assets.steps.neighbours import information_of
from entropy_assets.steps.target import ContinuousTarget


def rank_map(emap: EntropyMap, fitted: Fitted | None = None) -> pd.DataFrame:
    """By information gain; identifiers in text come last, whatever they gain. Only a fit knows the gain out of fold."""
    columns = fitted.considered if fitted else emap.columns
    evidence = [column.evidence for column in columns]
    ranking = information(columns, emap.spec.nats_per_unit)
    ranking["signal_p_value"] = [each.p_value if each else np.nan for each in evidence]
    if fitted:
        ranking["out_of_fold_gain"] = [fitted.held_out.get(column.name, np.nan) for column in columns]
    ranking["likely_leak"] = [bool(each and each.likely_leak) for each in evidence]
    ranking["identifier"] = [bool(each and each.identifier) for each in evidence]
    if emap.spec.selects:
        ranking["dropped"] = ranking["column"].map(emap.dropped).fillna("")
    ranking.attrs["version"] = emap.version
    named = ranking["identifier"] & (ranking["kind"] != "continuous")
    order = np.lexsort([ranking["signal_p_value"], ranking["identifier"], -ranking["information_gain"], named])
    return ranking.iloc[order].reset_index(drop=True)


def rank_by_neighbours(training: LocalTraining) -> pd.DataFrame:
    """Mutual information from the raw values, with no grouping."""
    spec, columns = training.spec, training.columns
    try:
        target, counted, continuous_target = training.target.codes, training.target.counted, False
    except ContinuousTarget:
        column = columns.infer(spec.target or "")
        if column.type == "text":
            raise
        target = column.mapped(Values.as_floats)
        counted, continuous_target = np.isfinite(target), True
        target = target[counted]

    def prepared(name: str) -> tuple[np.ndarray, bool]:
        options = spec.for_column(name)
        values = columns.infer(name, special_codes(name, options))
        data, discrete = _as_numbers(values, wants_levels(options))
        return (data if counted is None else data[counted]), discrete

    estimates = information_of(
        map(prepared, training.features), target, discrete_target=not continuous_target, threads=settings.threads()
    )
    ranking = pd.DataFrame({"column": training.features, "mutual_information": estimates / spec.nats_per_unit})
    return ranking.sort_values("mutual_information", ascending=False, kind="stable", ignore_index=True)


def _as_numbers(column: Column, as_levels: bool) -> tuple[np.ndarray, bool]:
    if column.type in ("number", "datetime") and not as_levels:
        return column.mapped(Values.as_floats), False
    indices, _ = Values(column.type, pa.concat_arrays([part.decoded() for part in column.read()])).dictionary()
    # Counted one by one, the levels of an identifier would seem to tell everything.
    return np.where(np.bincount(indices)[indices] < RARE_ROWS, -1, indices.astype(np.int64)), True
