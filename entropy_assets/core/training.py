"""Opens a table to profile it or to fit on it."""

from typing import Any

import pandas as pd

from entropy_assets.contract import Strata
from entropy_assets.engines.opening import Engine, open_rows
from entropy_assets.fitting.describe import Profile, describe_features
from entropy_assets.fitting.roles import assign_roles
from entropy_assets.fitting.training import Training, prepare
from entropy_assets.model.spec import Spec


def open_training(data: Any, spec: Spec, engine: Engine, *, with_folds: bool) -> Training:
    return prepare(open_rows(data, spec, engine), spec, with_folds=with_folds)


def profile(training: Training) -> Profile:
    return describe_features(
        training.rows,
        training.sample,
        training.spec,
        training.features,
        all_rows_count=not training.unlabelled_rows,
    )


def profile_table(data: Any, spec: Spec, engine: Engine) -> pd.DataFrame:
    """It needs no target."""
    if spec.target:
        return profile(open_training(data, spec, engine, with_folds=False)).frame
    rows = open_rows(data, spec, engine)
    spec, features = assign_roles(rows.table, spec)
    return describe_features(rows, rows.sample(Strata()), spec, features, all_rows_count=True).frame
