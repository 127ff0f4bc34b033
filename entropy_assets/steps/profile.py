"""Profiles the features: a layout for the fit and, where asked, a description for people."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets import progress
from entropy_assets.engines.arrays import in_parallel
from entropy_assets.engines.duck import session
from entropy_assets.model.labels import value_label
from entropy_assets.model.spec import ColumnSpec, Spec
from entropy_assets.sources.columns import Columns, Values
from entropy_assets.steps import intervals
from entropy_assets.steps.candidates import plain
from entropy_assets.steps.categories import lay_out_levels
from entropy_assets.steps.layout import Layout, special_codes, wants_intervals, wants_levels
from entropy_assets.steps.survey import LevelCounts, count_levels, find_gaps, sorted_numbers

_TOP_LEVELS = 5
_LEAST_ROWS_TO_TELL = 20
_NEARLY_ALL = 0.9
_MOST_BITS_IN_A_CODE = 640
_QUARTILES = {"min": 0, "q1": 0.25, "median": 0.5, "q3": 0.75, "max": 1}
_FIELDS = [
    "column",
    "type",
    "kind",
    "rows",
    "missing",
    "distinct",
    "capacity_bits",
    "identifier_like",
    *_QUARTILES,
    "top_levels",
    "read_as_missing",
]


@dataclass(frozen=True)
class Profile:
    layouts: list[Layout]
    frame: pd.DataFrame | None


def profile_features(
    columns: Columns, spec: Spec, features: list[str], counted: np.ndarray | None, *, describe: bool
) -> Profile:
    """Layouts follow the counted rows alone. Descriptions cover every row."""

    def one(name: str) -> tuple[Layout, dict[str, Any]]:
        options = spec.for_column(name)
        kind = "categorical" if wants_levels(options) else "continuous" if wants_intervals(options) else None
        values = columns.infer(name, special_codes(name, options), kind)
        layout, seen = _lay_out(columns, name, values, options, counted)
        layout = replace(layout, identifier=_is_identifier(seen, values.type))
        if not describe:
            return layout, {}
        if counted is not None or values.special is not None:
            whole = Values(values.type, values.data)
            seen = (
                count_levels(columns, whole, None)
                if isinstance(seen, LevelCounts)
                else sorted_numbers(whole, None)
            )
        return layout, _describe(columns, layout, seen)

    work = in_parallel(one, features, columns.table.rows)
    layouts, rows = zip(*progress.tracked("Profiling columns", work, len(features)), strict=True)
    return Profile(list(layouts), as_frame(list(rows), columns.table.rows, spec) if describe else None)


def _lay_out(
    columns: Columns, name: str, values: Values, options: ColumnSpec, counted: np.ndarray | None
) -> tuple[Layout, LevelCounts | np.ndarray]:
    if wants_intervals(options) and values.type not in ("number", "datetime"):
        values = columns.read(name, "number", special_codes(name, options))
    if values.type in ("number", "datetime") and not wants_levels(options):
        ordered = sorted_numbers(values, counted)
        gaps = find_gaps(ordered, intervals.resolution(options))
        plain_and_empty = not len(ordered) and not options.special and not wants_intervals(options)
        if not plain_and_empty and not (gaps and intervals.is_binary(gaps, values.type, options)):
            return intervals.lay_out_intervals(name, values.type, gaps, options), ordered
    found = count_levels(columns, values, counted)
    return lay_out_levels(name, found, options), found


def _is_identifier(seen: LevelCounts | np.ndarray, value_type: str) -> bool:
    """Its maximum entropy is about the log of the rows: text short enough for a code, or a serial number."""
    if isinstance(seen, LevelCounts):
        rows = seen.counts.sum()
        unique = rows >= _LEAST_ROWS_TO_TELL and len(seen.counts) >= _NEARLY_ALL * rows
        return bool(unique and _capacity_bits(seen.levels) <= _MOST_BITS_IN_A_CODE)
    if value_type != "number" or len(seen) < _LEAST_ROWS_TO_TELL:
        return False
    dense = len(seen) - 1 <= float(seen[-1]) - float(seen[0]) <= 10 * len(seen)
    return bool(dense and (seen[1:] != seen[:-1]).all() and not (seen % 1).any())


def _capacity_bits(levels: pa.Array) -> float:
    """The longest length × log₂ of the alphabet."""
    if not len(levels):
        return 0.0
    text = pc.binary_join(
        pa.LargeListArray.from_arrays([0, len(levels)], levels), pa.scalar("", levels.type)
    )[0].as_py()
    alphabet = np.count_nonzero(np.bincount(np.frombuffer(text.encode("utf-32-le"), np.uint32)))
    return float(pc.max(pc.utf8_length(levels)).as_py() * np.log2(alphabet))


def _describe(columns: Columns, layout: Layout, seen: LevelCounts | np.ndarray) -> dict[str, Any]:
    name, value_type = layout.slots.column, layout.slots.type
    row: dict[str, Any] = {
        "column": name,
        "type": value_type,
        "kind": layout.kind,
        "identifier_like": layout.identifier,
    }
    if isinstance(seen, LevelCounts):
        counts = seen.counts
        top = np.argsort(-counts, kind="stable")[:_TOP_LEVELS]
        row["top_levels"] = dict(zip(seen.levels.take(top).to_pylist(), counts[top].tolist(), strict=True))
        markers = seen.markers
        if value_type == "text":
            row["capacity_bits"] = _capacity_bits(seen.levels)
    else:
        counts = np.diff(np.flatnonzero(seen[1:] != seen[:-1]), prepend=-1, append=len(seen) - 1)[: len(seen)]
        row |= {field: _quantile(seen, share, value_type) for field, share in _QUARTILES.items() if len(seen)}
        markers = ()
    row["read_as_missing"] = sorted({*markers, *columns.markers_in(name)})
    return row | {"frequencies": np.unique(counts, return_counts=True)}


def _quantile(ordered: np.ndarray, share: float, value_type: Any) -> float | str:
    place = share * (len(ordered) - 1)
    low, high = plain(ordered[int(place)]), plain(ordered[-int(-place // 1)])
    value = low if low == high or np.isinf(float(low)) else low + (high - low) * (place % 1)
    return value_label(value, value_type) if value_type == "datetime" else value


def as_frame(described: list[dict[str, Any]], rows: int, spec: Spec) -> pd.DataFrame:
    """`frequencies` in each description says how many distinct values occur how often."""
    parts = []
    for col, row in enumerate(described):
        frequency, repeats = row.pop("frequencies")
        row |= {"rows": rows, "missing": rows - int(frequency @ repeats), "distinct": int(repeats.sum())}
        frequency, repeats = np.append(frequency, row["missing"]), np.append(repeats, 1)
        parts.append(
            pa.table({"col": np.full(len(repeats), col), "frequency": frequency, "repeats": repeats})
        )
    with session() as database:
        database.load_statistics()
        database.register(frequencies=pa.concat_tables(parts))
        entropies = database.query("score/profile", rows=rows, nats_per_unit=spec.nats_per_unit)
    frame = pd.DataFrame(described, columns=_FIELDS)
    for place, name in enumerate(("entropy", "max_entropy"), start=_FIELDS.index("distinct") + 1):
        frame.insert(place, name, entropies[name].to_numpy())
    return frame
