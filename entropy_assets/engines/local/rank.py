"""Ranks columns by the mutual information of their raw values."""

import numpy as np
import pandas as pd
import pyarrow as pa

from entropy_assets import settings
from entropy_assets.columns.values import Column, Values
from entropy_assets.engines.local.training import LocalTraining
from entropy_assets.errors import OptionError
from entropy_assets.fitting.layout import RARE_ROWS, special_codes, wants_levels
from entropy_assets.fitting.target import ContinuousTarget
from entropy_assets.measure.neighbours import information_of


def rank_by_neighbours(training: LocalTraining) -> pd.DataFrame:
    """Mutual information from the raw values, with no grouping."""
    spec, columns = training.spec, training.columns
    if spec.weight:
        raise OptionError(
            "The neighbours estimator cannot weigh rows. Rank by groups, or exclude the weight column."
        )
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
        map(prepared, training.features),
        target,
        discrete_target=not continuous_target,
        threads=settings.threads(),
    )
    ranking = pd.DataFrame(
        {"column": training.features, "mutual_information": estimates / spec.nats_per_unit}
    )
    return ranking.sort_values(
        "mutual_information", ascending=False, kind="stable", ignore_index=True
    )


def _as_numbers(column: Column, as_levels: bool) -> tuple[np.ndarray, bool]:
    if column.type in ("number", "datetime") and not as_levels:
        return column.mapped(Values.as_floats), False
    indices, _ = Values(
        column.type, pa.concat_arrays([part.decoded() for part in column.read()])
    ).dictionary()
    # Counted one by one, the levels of an identifier would seem to tell everything.
    return np.where(np.bincount(indices)[indices] < RARE_ROWS, -1, indices.astype(np.int64)), True
