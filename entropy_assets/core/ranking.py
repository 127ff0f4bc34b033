"""Ranks a table's columns: by their fitted groups, or by the neighbours of their raw values."""

from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
import pandas as pd
import pyarrow as pa

from entropy_assets import settings
from entropy_assets.columns import Column, Values
from entropy_assets.contract import Rows
from entropy_assets.database import tuned
from entropy_assets.engines.local.arrays import as_floats
from entropy_assets.engines.local.rows import LocalRows
from entropy_assets.engines.local.sample import LocalSample
from entropy_assets.errors import OptionError, suggestion
from entropy_assets.fitting.fit import Fitted, fit
from entropy_assets.fitting.profile import question_about
from entropy_assets.fitting.roles import assign_roles
from entropy_assets.fitting.training import prepare
from entropy_assets.measure import information_of, rank_map
from entropy_assets.model import Spec
from entropy_assets.spelling import NUMERIC

ESTIMATORS = ("groups", "neighbours")
_NOT_BY_NEIGHBOURS = (
    "The neighbours estimator cannot weigh rows, nor allow for an entity or a window. "
    "Rank by groups, or exclude the weight, frequency or entity column."
)


def rank(rows: Rows, spec: Spec, estimator: str) -> pd.DataFrame:
    if estimator not in ESTIMATORS:
        raise OptionError(f"Unknown estimator {estimator!r}. {suggestion(estimator, ESTIMATORS)}")
    if estimator == "neighbours":
        if not isinstance(rows, LocalRows):
            raise OptionError(
                "The neighbours estimator needs the rows on this machine. "
                "Rank a sample, or by groups."
            )
        return _by_neighbours(rows, *assign_roles(rows.table, spec))
    # Rows on a cluster have no position, so without keys there is no gain out of fold.
    with_folds = bool(spec.keys or spec.entity) or not rows.table.is_spread
    training = prepare(rows, spec, with_folds=with_folds)
    return rank_fitted(fit(training, ranked=True))


def rank_fitted(fitted: Fitted) -> pd.DataFrame:
    return rank_map(fitted.emap, fitted.considered, fitted.held_out or None)


def _by_neighbours(rows: LocalRows, spec: Spec, features: list[str]) -> pd.DataFrame:
    if spec.weight or spec.frequency or spec.entity or spec.is_windowed:
        raise OptionError(_NOT_BY_NEIGHBOURS)

    def as_numbers(name: str) -> tuple[np.ndarray, bool]:
        """A column's values, and whether they are discrete."""
        question = question_about(name, spec)
        column = rows.columns.infer(question.slots)
        if column.type not in NUMERIC or question.kind == "categorical":
            return _codes(column), True
        slots = replace(question.slots, type=column.type)
        return column.mapped(partial(as_floats, slots=slots)), False

    # It encodes nothing, so the options of that may suit another kind of target.
    training = prepare(rows, spec.updated(outputs="entropy", positive=None), with_folds=False)
    if training.entities:
        raise OptionError(_NOT_BY_NEIGHBOURS)
    sample, is_discrete = cast(LocalSample, training.sample), not training.strata.continuous
    counted = slice(None) if sample.counted is None else sample.counted
    target = sample.strata if is_discrete else as_numbers(spec.target or "")[0][counted]
    columns = ((values[counted], discrete) for values, discrete in map(as_numbers, features))
    nats = information_of(columns, target, discrete_target=is_discrete, threads=settings.threads())
    ranking = pd.DataFrame({"column": features, "mutual_information": nats / spec.nats_per_unit})
    return ranking.sort_values(
        "mutual_information", ascending=False, kind="stable", ignore_index=True
    )


def _codes(column: Column) -> np.ndarray:
    whole = pa.concat_arrays([part.decoded() for part in column.read()])
    indices, _ = Values(column.type, whole).dictionary()
    # Counted one by one, the levels of an identifier would seem to tell everything.
    return np.where(np.bincount(indices)[indices] < tuned.rare_rows, -1, indices.astype(np.int64))
