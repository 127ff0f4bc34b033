"""Tables in memory: pandas, Arrow, Polars and DuckDB relations. Results go back as the kind that came in."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

from entropy_assets.errors import DataError
from entropy_assets.tables.table import STAMP, ArrowTable, Table, contiguous


class PandasTable(Table):
    def __init__(self, frame: pd.DataFrame, origin: str = "the table") -> None:
        super().__init__(list(frame.columns), len(frame), origin)
        self.frame = frame
        self._series = [series for _, series in frame.items()]

    def column_at(self, position: int) -> pa.Array:
        return _to_arrow(self._series[position])

    def type_name(self, position: int) -> str:
        return str(self._series[position].dtype)

    def stamp(self) -> dict[str, Any]:
        return self.frame.attrs.get(STAMP, {})


def open_frame(data: Any) -> Table:
    if isinstance(data, pd.DataFrame):
        return PandasTable(data)
    if isinstance(data, duckdb.DuckDBPyRelation):
        return ArrowTable(data.to_arrow_table())
    if _is_polars(data, "LazyFrame"):
        return ArrowTable(data.collect().to_arrow())
    if _is_polars(data, "DataFrame"):
        return ArrowTable(data.to_arrow())
    if isinstance(data, pa.Table | pa.RecordBatch):
        return ArrowTable(pa.table(data))
    raise DataError(
        f"Cannot read a {type(data).__name__} as a table. "
        "Pass a pandas, Arrow or Polars table, a DuckDB relation, or a path."
    )


def like(
    data: Any, columns: Mapping[str, pa.Array | np.ndarray], metadata: Mapping[bytes, bytes]
) -> Any:
    """`columns` as the kind of table that `data` is. A path gives pandas."""
    table = pa.table(dict(columns), metadata=metadata)
    if isinstance(data, duckdb.DuckDBPyRelation):
        return duckdb.from_arrow(table)
    if _is_polars(data, "DataFrame") or _is_polars(data, "LazyFrame"):
        frame = sys.modules["polars"].from_arrow(table)
        return frame.lazy() if _is_polars(data, "LazyFrame") else frame
    return table


def to_pandas(
    table: Table, carried: Sequence[str], columns: Mapping[str, pa.Array | np.ndarray]
) -> pd.DataFrame:
    """Without copying the encoded columns. A pandas source keeps its index and its carried columns' dtypes."""
    data = {name: _to_pandas(values) for name, values in columns.items()}
    if not isinstance(table, PandasTable):
        return pd.DataFrame(data, copy=False)
    data |= {name: table.frame.iloc[:, table.position(name)].array.copy() for name in carried}
    return pd.DataFrame(data, index=table.frame.index, copy=False)


def _to_pandas(values: pa.Array | np.ndarray) -> Any:
    if isinstance(values, np.ndarray):
        return values
    # As floats, integer keys with a null would lose digits.
    nullable = {values.type: pd.ArrowDtype(values.type)} if values.null_count else {}
    return values.to_pandas(
        types_mapper=nullable.get if pa.types.is_integer(values.type) else None
    ).array


def _is_polars(data: Any, kind: str) -> bool:
    return "polars" in sys.modules and isinstance(data, getattr(sys.modules["polars"], kind))


def _to_arrow(series: pd.Series) -> pa.Array:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "iufb":
        return pa.array(series.to_numpy())
    if isinstance(dtype, np.dtype) and dtype.kind == "c":
        raise DataError(
            f"Complex data not supported: column {series.name!r}. Split it or exclude it."
        )
    if isinstance(dtype, pd.SparseDtype):
        return _to_arrow(series.sparse.to_dense())
    if isinstance(dtype, pd.PeriodDtype):
        return _to_arrow(series.dt.to_timestamp())
    if isinstance(dtype, pd.IntervalDtype):
        return _to_arrow(series.astype("category").cat.as_ordered())
    if isinstance(dtype, pd.CategoricalDtype):
        levels = dtype.categories
        labels = _to_arrow(
            pd.Series(levels.astype(str) if isinstance(levels, pd.IntervalIndex) else levels)
        )
        codes = series.cat.codes.to_numpy()
        return pa.DictionaryArray.from_arrays(
            codes, labels, mask=codes < 0, ordered=bool(dtype.ordered)
        )
    try:
        return contiguous(pa.array(series, from_pandas=True))
    except (pa.ArrowException, OverflowError):
        # Objects of mixed types are read as they print.
        return pa.array(
            [str(value) for value in series], pa.large_string(), mask=series.isna().to_numpy()
        )
