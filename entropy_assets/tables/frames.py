"""Tables in memory: pandas, Arrow, Polars and DuckDB. Results go back as the kind that came in."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from entropy_assets.errors import DataError, listing
from entropy_assets.model import STAMP, EncodeReport
from entropy_assets.tables.databases import streamed
from entropy_assets.tables.streams import kept
from entropy_assets.tables.table import (
    Arrays,
    ArrowTable,
    Table,
    as_pandas,
    concatenated,
    contiguous,
)


class PandasTable(Table):
    def __init__(self, frame: pd.DataFrame) -> None:
        super().__init__(frame.columns.tolist())
        self._frame, self.rows = frame, len(frame)

    @cached_property
    def _series(self) -> list[pd.Series]:
        return [series for _, series in self._frame.items()]

    def only_row(self) -> dict[str, Any] | None:
        if self.rows != 1 or len(self._positions) < len(self.names):
            return None
        if not all(map(_survives_as_an_object, set(self._frame.dtypes.tolist()))):
            return None
        return dict(zip(self.names, self._frame.to_numpy(object)[0].tolist(), strict=True))

    def column_at(self, position: int) -> pa.Array:
        return _to_arrow(self._series[position])

    def type_name(self, position: int) -> str:
        return str(self._series[position].dtype)

    def stamp(self) -> dict[str, Any]:
        return self._frame.attrs.get(STAMP, {})

    def result(self, columns: Arrays, carried: Sequence[str], report: EncodeReport) -> Any:
        """It keeps its index, and its carried columns' dtypes."""
        own = {name: self._series[self.position(name)].array.copy() for name in carried}
        frame = super().result({**columns, **own}, carried, report)
        frame.index = self._frame.index
        return frame


class PolarsTable(ArrowTable):
    """Arrow has no integers of 128 bits, so those travel as decimals."""

    def __init__(self, frame: nw.DataFrame | nw.LazyFrame) -> None:
        self._polars = nw.get_native_namespace(frame)
        self._is_lazy = isinstance(frame, nw.LazyFrame)
        native = frame.to_native().collect() if self._is_lazy else frame.to_native()
        self._wide = {n: own for n, own in native.schema.items() if str(own).endswith("Int128")}
        if self._wide:
            try:
                native = native.cast(dict.fromkeys(self._wide, self._polars.Decimal(38, 0)))
            except self._polars.exceptions.PolarsError as error:
                raise DataError(
                    f"Column {listing(self._wide)} holds integers of over 38 digits. "
                    "Cast it to text."
                ) from error
        super().__init__(native.to_arrow(), restore=self._as_polars)

    def _as_polars(self, table: pa.Table) -> Any:
        frame = self._polars.from_arrow(table)
        if wide := {name: own for name, own in self._wide.items() if name in frame.columns}:
            frame = frame.cast(wide)
        return frame.lazy() if self._is_lazy else frame


def open_frame(data: Any) -> Table:
    if isinstance(data, pd.DataFrame):
        return PandasTable(data)
    if isinstance(data, pa.Table | pa.RecordBatch):
        return ArrowTable(pa.table(data), restore=pa.table)
    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.DataFrame | nw.LazyFrame) and frame.implementation.is_polars():
        return PolarsTable(frame)
    if isinstance(frame, nw.LazyFrame):

        def restore(table: pa.Table) -> Any:
            return nw.from_native(table).lazy(frame.implementation).to_native()

        if not frame.implementation.is_duckdb():
            return ArrowTable(frame.collect().to_arrow(), restore=restore)
        with streamed(frame.to_native(), "the relation") as stream:
            return kept(stream, restore=restore)
    raise DataError(
        f"Cannot read a {type(data).__name__} as a table. "
        "Pass a pandas, Arrow or Polars table, a DuckDB relation, or a path."
    )


def stacked_frames(frames: Sequence[Any]) -> Any:
    tables = [open_frame(frame) for frame in frames]
    if differing := set.union(*(set(own.names) ^ set(tables[0].names) for own in tables)):
        raise DataError(
            f"The partitions differ in the columns {listing(sorted(differing))}. "
            "Give each the same columns."
        )
    filled = [(frame, table) for frame, table in zip(frames, tables, strict=True) if table.rows]
    if len(filled) < 2:
        return filled[0][0] if filled else frames[0]
    if all(isinstance(frame, pd.DataFrame) for frame in frames):
        return pd.concat([frame for frame, _ in filled], ignore_index=True)
    parts = [pa.table({name: own.column(name) for name in own.names}) for _, own in filled]
    return concatenated(parts, "The partitions")


def exactly_as_pandas(frame: Any) -> pd.DataFrame:
    """An Arrow or Polars table, whose own `to_pandas` rounds large integers beside a null."""
    table = open_frame(frame)
    assert isinstance(table, ArrowTable)
    index = (table.data.schema.pandas_metadata or {}).get("index_columns", [])
    return as_pandas(table.data.drop_columns([own for own in index if own in table.names]))


def _survives_as_an_object(dtype: Any) -> bool:
    """A float32 would be widened, and a category would lose its order."""
    is_native = isinstance(dtype, np.dtype) and (dtype.kind in "ibOM" or dtype == np.float64)
    return is_native or isinstance(dtype, pd.StringDtype)


def _to_arrow(series: pd.Series) -> pa.Array:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "iufb":
        return pa.array(series.values)
    if isinstance(series.array, pd.arrays.ArrowStringArray):
        return contiguous(pa.array(series.array))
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
    except pa.ArrowException, OverflowError, TypeError:
        # Objects of mixed types are read as they print.
        return pa.array(
            [str(value) for value in series], pa.large_string(), mask=series.isna().to_numpy()
        )
