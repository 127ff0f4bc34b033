"""Checks an entropy map."""

import math
from functools import lru_cache
from typing import Any

import pandas as pd
import pyarrow as pa

from entropy_assets.checks.expectations import Bound, validate
from entropy_assets.checks.report import MAP_CHECKS, CheckReport
from entropy_assets.database import statistics_session
from entropy_assets.model import ColumnMap, Continuous, EntropyMap, Group, means_of

# A uniform mix can exceed log k in its last bit.
ROUNDING = 1e-12
_WEIGHTED_ROUNDING = 1e-7
_MEANS = (
    Bound(
        "counts_add_up",
        "misfit",
        0,
        _WEIGHTED_ROUNDING,
        "group {label} has the mean {mean:.6g}, but its own and the table's give {expected:.6g}",
    ),
    Bound(
        "counts_add_up",
        "excess",
        0,
        _WEIGHTED_ROUNDING,
        "its groups' means average {average:.6g}, which is not the table's",
    ),
)


@lru_cache(maxsize=2)
def check_map(emap: EntropyMap) -> CheckReport:
    """Remembered by version, since a run asks before it stores, promotes and reports."""
    groups = [
        Bound(
            "entropy_in_range",
            "entropy",
            0,
            emap.max_entropy + ROUNDING,
            "group {label} has entropy {entropy:.6g}, outside [0, {high:.6g}]",
        ),
        Bound(
            "missing_mapped",
            "unusable",
            0,
            0,
            "group {label} has an output that is null, NaN or infinite",
        ),
        Bound(
            "counts_add_up",
            "misfit",
            0,
            _WEIGHTED_ROUNDING,
            "group {label} has entropy {entropy:.6g}, but its counts give {expected:.6g}",
        ),
        Bound(
            "counts_add_up",
            "gap",
            0,
            _WEIGHTED_ROUNDING,
            "group {label} has a share or a weight of evidence that its counts do not give",
        ),
        Bound(
            "counts_add_up",
            "outside",
            0,
            _WEIGHTED_ROUNDING,
            "group {label} has a share that lies {outside:.3g} outside its own 95% interval",
        ),
    ]
    columns = [
        Bound("missing_mapped", "homes", 0, 1, "{homes} groups claim the missing values"),
        Bound(
            "counts_add_up",
            "rows",
            emap.rows,
            emap.rows,
            "its groups hold {rows:,} rows, not {high:,}",
        ),
        Bound(
            "counts_add_up",
            "count_gap",
            0,
            _WEIGHTED_ROUNDING * emap.rows,
            "its class counts are {count_gap:.6g} away from the table's",
        ),
        Bound(
            "counts_add_up", "overlaps", 0, 0, "its cuts or levels do not give each value one group"
        ),
    ]
    by_column = pd.DataFrame([_audit_column(emap, column) for column in emap.columns])
    means = [(_audit_means(emap, emap.continuous), _MEANS)] if emap.continuous else []
    return validate("map", MAP_CHECKS, (_audit_groups(emap), groups), (by_column, columns), *means)


def _named_groups(emap: EntropyMap) -> list[tuple[str, Group]]:
    return [(own.name, group) for own in emap.columns for group in (*own.groups, own.unseen)]


def _audit_means(emap: EntropyMap, continuous: Continuous) -> pd.DataFrame:
    named = _named_groups(emap)
    stated = {
        "column": [name for name, _ in named],
        "label": [group.label for _, group in named],
        "size": [float(sum(group.counts)) for _, group in named],
        "smoothing": [float(group.smoothing) for _, group in named],
        **means_of([group for _, group in named]),
    }
    with statistics_session() as database:
        database.register(stated=pa.table(stated))
        unit = max(abs(continuous.least), abs(continuous.greatest))
        return database.query("measure/audit_means", prior=emap.whole.mean, unit=unit).to_pandas()


def _audit_groups(emap: EntropyMap) -> pd.DataFrame:
    named = _named_groups(emap)
    if not named:
        return pd.DataFrame()
    audit = pd.DataFrame(
        {
            "column": name,
            "label": group.label,
            "entropy": group.entropy,
            "unusable": sum(
                v is None or not math.isfinite(v)
                for v in (group.entropy, *group.woe, *group.probability)
            ),
        }
        for name, group in named
    ).astype({"entropy": float})
    # Maps of formats 1 and 2 could smooth towards a trend, and past an interval.
    is_new = emap.format_version >= 3
    bounded = [
        column.name
        for column in emap.columns
        if is_new and not column.by_level and emap.spec.for_column(column.name).smoothing == "auto"
    ]
    effects = {column.name: column.design_effect for column in emap.columns}
    stated = {
        "counts": pa.array(
            [[float(n) for n in group.counts] for _, group in named], pa.list_(pa.float64())
        ),
        **{
            field: pa.array([getattr(group, field) for _, group in named], pa.list_(pa.float64()))
            for field in ("probability", "woe")
        },
        "toward": pa.array(
            [None if is_new else group.toward for _, group in named], pa.list_(pa.float64())
        ),
        "design_effect": [effects[name] for name, _ in named],
        "smoothing": [float(group.smoothing) for _, group in named],
    }
    with statistics_session() as database:
        database.register(stated=pa.table(stated))
        prior = [count / max(sum(emap.counts), 1e-300) for count in emap.counts]
        expected = database.query(
            "measure/audit", prior=prior, nats_per_unit=emap.spec.nats_per_unit
        )
    audit["expected"] = expected["entropy"].to_numpy()
    audit["gap"] = expected["gap"].to_numpy()
    audit["outside"] = expected["outside"].to_numpy() * audit["column"].isin(bounded)
    return audit.assign(misfit=(audit["entropy"] - audit["expected"]).abs())


def _audit_column(emap: EntropyMap, column: ColumnMap) -> dict[str, Any]:
    listed = [level for group in column.groups for level in group.levels]
    overlaps = len(listed) - len(set(listed))
    if column.cuts is not None:
        overlaps += list(column.cuts) != sorted(set(column.cuts)) or not all(
            map(math.isfinite, column.cuts)
        )
        overlaps += max(sum(group.group > 0 for group in column.groups), 1) != len(column.cuts) + 1
    totals = [
        sum(group.counts[index] for group in column.groups) for index in range(len(emap.counts))
    ]
    return {
        "column": column.name,
        "homes": sum(group.missing for group in column.groups),
        "rows": sum(group.rows for group in column.groups),
        "count_gap": max(
            abs(found - stated) for found, stated in zip(totals, emap.counts, strict=True)
        ),
        "overlaps": overlaps,
    }
