"""scikit-learn's mutual information scores, also for missing values and text."""

import os
from typing import Any

import numpy as np
import pandas as pd

from entropy_assets.core import refuse_unpaired
from entropy_assets.errors import DataError, OptionError
from entropy_assets.measure import information_of


def mutual_info_classif(
    X: Any,
    y: Any,
    *,
    discrete_features: Any = "auto",
    n_neighbors: int = 3,
    copy: bool = True,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> np.ndarray:
    """The mutual information, in nats, of each column of X with the class `y`.

    Args:
        X: A table. Text columns are discrete, and being missing counts as information.
        y: The class for each row. Rows with none are left out.
        discrete_features: "auto", a bool for all columns, a mask, or indices.
        n_neighbors: More give a steadier estimate, with more bias.
        copy: Has no effect: X is never changed.
        random_state: Seeds the tiny noise that breaks ties.
        n_jobs: The threads to use; -1 for one a core.
    """
    return _estimate(X, y, True, discrete_features, n_neighbors, random_state, n_jobs)


def mutual_info_regression(
    X: Any,
    y: Any,
    *,
    discrete_features: Any = "auto",
    n_neighbors: int = 3,
    copy: bool = True,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> np.ndarray:
    """The mutual information, in nats, of each column of X with the number `y`.

    Args:
        X: A table. Text columns are discrete, and being missing counts as information.
        y: A number for each row. Rows with none are left out.
        discrete_features: "auto", a bool for all columns, a mask, or indices.
        n_neighbors: More give a steadier estimate, with more bias.
        copy: Has no effect: X is never changed.
        random_state: Seeds the tiny noise that breaks ties.
        n_jobs: The threads to use; -1 for one a core.
    """
    return _estimate(X, y, False, discrete_features, n_neighbors, random_state, n_jobs)


def _estimate(
    X: Any, y: Any, is_class: bool, declared: Any, neighbours: int, seed: Any, jobs: int | None
) -> np.ndarray:
    if not isinstance(neighbours, int | np.integer) or neighbours < 1:
        raise OptionError(f"n_neighbors must be a whole number from 1, not {neighbours!r}.")
    frame, target = _paired(X, y, is_class)
    discrete = _declared(declared, frame.shape[1], is_sparse=hasattr(X, "toarray"))
    columns = [
        _column(series, flag) for (_, series), flag in zip(frame.items(), discrete, strict=True)
    ]
    random = (
        seed
        if isinstance(seed, np.random.RandomState)
        else np.random.RandomState(np.random.randint(2**31) if seed is None else seed)
    )
    threads = max((os.cpu_count() or 1) + 1 + jobs, 1) if jobs and jobs < 0 else jobs or 1
    return information_of(
        columns,
        target,
        discrete_target=is_class,
        neighbours=neighbours,
        random=random,
        threads=threads,
    )


def _paired(X: Any, y: Any, is_class: bool) -> tuple[pd.DataFrame, np.ndarray]:
    table = (
        X.toarray() if hasattr(X, "toarray") else X.to_pandas() if hasattr(X, "to_pandas") else X
    )
    if np.ndim(table) != 2:
        raise DataError(f"X must be a table of rows and columns, not of shape {np.shape(table)}.")
    refuse_unpaired(X, y, len(table))
    frame, target = pd.DataFrame(table, copy=False), pd.Series(np.ravel(y)).infer_objects()
    known = target.notna().to_numpy()
    if not known.any():
        raise DataError("y has no values. Pass a target with at least one.")
    if not known.all():
        frame, target = frame[known], target[known]
    if is_class and target.dtype.kind == "f" and (target % 1).any():
        raise DataError("y is continuous, not classes. Use mutual_info_regression.")
    if not is_class and target.dtype.kind not in "biuf":
        raise DataError("y is not numeric. Use mutual_info_classif.")
    return frame, target.to_numpy(None if is_class else np.float64)


def _declared(declared: Any, columns: int, is_sparse: bool) -> np.ndarray:
    if isinstance(declared, str | bool):
        if declared not in ("auto", True, False):
            raise OptionError(
                f"discrete_features must be 'auto', a bool, a mask or indices, not {declared!r}."
            )
        return np.full(columns, is_sparse if declared == "auto" else declared)
    mask = np.zeros(columns, bool)
    try:
        mask[np.asarray(declared) if len(declared) else []] = True
    except IndexError as error:
        raise OptionError(
            f"discrete_features does not fit the {columns} columns of X: {error}."
        ) from error
    return mask


def _column(series: pd.Series, discrete: bool) -> tuple[np.ndarray, bool]:
    if series.dtype == object:
        series = series.mask(series.isna(), np.nan).infer_objects()
    if series.dtype.kind in "Mm":
        series = (series - series.min()).dt.total_seconds()
    if discrete or series.dtype.kind not in "biuf":
        return pd.factorize(series)[0], True
    return series.to_numpy(np.float64, na_value=np.nan), False
