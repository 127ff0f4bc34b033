"""Pairs X with y, for the interfaces that take them apart."""

from typing import Any

import pandas as pd

from entropy_assets.errors import DataError


def refuse_unpaired(X: Any, y: Any, rows: int) -> None:
    """Rows pair by position, so two pandas objects must agree on their index. X has `rows`."""
    if len(y) != rows:
        raise DataError(
            f"X has {rows:,} rows and y has {len(y):,}. Pass a row for each value of y."
        )
    both_indexed = isinstance(X, pd.DataFrame) and isinstance(y, pd.Series | pd.DataFrame)
    if both_indexed and not X.index.equals(y.index):
        raise DataError(
            "X and y have different indexes. Align them, or pass y.to_numpy() to pair by position."
        )
