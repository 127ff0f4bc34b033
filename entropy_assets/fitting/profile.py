"""Profiles the features: a layout for the fit and, where asked, a description for people."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets import progress
from entropy_assets.database.statistics import statistics_session
from entropy_assets.engines.local.arrays import in_parallel
from entropy_assets.fitting import intervals
from entropy_assets.fitting.candidates import plain
from entropy_assets.fitting.categories import lay_out_levels
from entropy_assets.fitting.layout import Layout, wants_intervals, wants_levels
from entropy_assets.fitting.summaries import QUARTILES, LevelCounts, Survey, Surveyor
from entropy_assets.model.labels import value_label
from entropy_assets.model.slots import Number, ValueType
from entropy_assets.model.spec import ColumnSpec, Spec

_TOP_LEVELS = 5
_LEAST_ROWS_TO_TELL = 20
_NEARLY_ALL = 0.9
_MOST_BITS_IN_A_CODE = 640
_QUARTILE_NAMES = ("min", "q1", "median", "q3", "max")
_FIELDS = (
    *(
        "column",
        "type",
        "kind",
        "rows",
        "missing",
        "distinct",
        "entropy",
        "max_entropy",
        "capacity_bits",
    ),
    *("identifier_like", *_QUARTILE_NAMES, "top_levels", "read_as_missing"),
)


@dataclass(frozen=True)
class Profile:
    layouts: list[Layout]
    frame: pd.DataFrame | None


def profile_features(
    surveyor: Surveyor, spec: Spec, features: list[str], *, describe: bool
) -> Profile:
    """Layouts follow the counted rows alone. Descriptions cover every row."""

    def one(name: str) -> tuple[Layout, dict[str, Any]]:
        options = spec.for_column(name)
        survey = surveyor.survey(name, options)
        layout = _lay_out(name, survey, options)
        return layout, _describe(layout, survey, surveyor.rows) if describe else {}

    work = in_parallel(one, features, surveyor.rows)
    layouts, described = zip(
        *progress.tracked("Profiling columns", work, len(features)), strict=True
    )
    return Profile(
        list(layouts), _as_frame(list(described), surveyor.rows, spec) if describe else None
    )


def _lay_out(name: str, survey: Survey, options: ColumnSpec) -> Layout:
    if survey.type in ("number", "datetime") and not wants_levels(options):
        gaps = survey.gaps(intervals.resolution(options))
        has_a_type = survey.observed() or options.special or wants_intervals(options)
        if has_a_type and not (gaps and intervals.is_binary(gaps, survey.type, options)):
            serial = gaps is not None and gaps.serial and gaps.rows >= _LEAST_ROWS_TO_TELL
            return replace(
                intervals.lay_out_intervals(name, survey.type, gaps, options), identifier=serial
            )
    found = survey.levels()
    # Its maximum entropy is about the log of the rows, and it is too short to be prose.
    unique = found.rows >= _LEAST_ROWS_TO_TELL and found.distinct >= _NEARLY_ALL * found.rows
    identifier = unique and _capacity_bits(found) <= _MOST_BITS_IN_A_CODE
    return replace(lay_out_levels(name, found, options), identifier=identifier)


def _capacity_bits(found: LevelCounts) -> float:
    """The longest length × log₂ of the alphabet."""
    levels = (
        found.levels if found.examples is None else pa.concat_arrays([found.levels, found.examples])
    )
    if not len(levels):
        return 0.0
    text = pc.binary_join(
        pa.LargeListArray.from_arrays([0, len(levels)], levels), pa.scalar("", levels.type)
    )
    alphabet = np.count_nonzero(
        np.bincount(np.frombuffer(text[0].as_py().encode("utf-32-le"), np.uint32))
    )
    return float(pc.max(pc.utf8_length(levels)).as_py() * np.log2(alphabet))


def _describe(layout: Layout, survey: Survey, rows: int) -> dict[str, Any]:
    slots = layout.slots
    row: dict[str, Any] = {
        "column": slots.column,
        "type": slots.type,
        "kind": layout.kind,
        "rows": rows,
    }
    if slots.edges is None:
        found = survey.levels(every_row=True)
        top = np.argsort(-found.counts, kind="stable")[:_TOP_LEVELS]
        row["top_levels"] = dict(
            zip(found.levels.take(top).to_pylist(), found.counts[top].tolist(), strict=True)
        )
        row["capacity_bits"] = _capacity_bits(found) if slots.type == "text" else np.nan
        frequencies, markers = found.frequencies, found.markers
    else:
        spread = survey.spread()
        frequencies, markers = spread.frequencies, spread.markers
        for name, share, (low, high) in zip(
            _QUARTILE_NAMES, QUARTILES, spread.quartiles, strict=False
        ):
            row[name] = _between(
                plain(low),
                plain(high),
                share * (frequencies[0] @ frequencies[1] - 1) % 1,
                slots.type,
            )
    row |= {
        "missing": rows - int(frequencies[0] @ frequencies[1]),
        "distinct": int(frequencies[1].sum()),
    }
    return row | {
        "identifier_like": layout.identifier,
        "read_as_missing": list(markers),
        "frequencies": frequencies,
    }


def _between(low: Number, high: Number, fraction: float, value_type: ValueType) -> Number | str:
    value = low if low == high or np.isinf(float(low)) else low + (high - low) * fraction
    return value_label(value, value_type) if value_type == "datetime" else value


def _as_frame(described: list[dict[str, Any]], rows: int, spec: Spec) -> pd.DataFrame:
    parts = [np.column_stack([row["frequencies"], (row["missing"], 1)]) for row in described]
    frequency, repeats = np.hstack(parts)
    col = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
    with statistics_session() as database:
        database.register(
            frequencies=pa.table({"col": col, "frequency": frequency, "repeats": repeats})
        )
        entropies = database.query(
            "score/profile", rows=rows, nats_per_unit=spec.nats_per_unit
        ).to_pandas()
    return pd.DataFrame(described, columns=_FIELDS).assign(**entropies[["entropy", "max_entropy"]])
