"""What a map's counts show before smoothing, and its groups as a table."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa

from entropy_assets.database import statistics_session
from entropy_assets.model.groups import ColumnMap, Group

if TYPE_CHECKING:
    from entropy_assets.model.entropy_map import EntropyMap


def stated_groups(columns: Sequence[ColumnMap]) -> pa.Table:
    rows = [(col, group) for col, column in enumerate(columns) for group in column.groups]
    counts = pa.array(
        [[float(n) for n in group.counts] for _, group in rows], pa.list_(pa.float64())
    )
    return pa.table(
        {
            "col": [col for col, _ in rows],
            "grp": [group.group for _, group in rows],
            "counts": counts,
            "design_effect": [columns[col].design_effect for col, _ in rows],
            **means_of([group for _, group in rows]),
        }
    )


def means_of(groups: Sequence[Group]) -> dict[str, pa.Array]:
    """What a continuous target adds to a table of groups; for classes, nulls."""
    return {
        field: pa.array([getattr(group, field) for group in groups], pa.float64())
        for field in ("mean", "observed_mean", "deviation")
    }


def figures_of(columns: Sequence[ColumnMap]) -> list[dict[str, Any]]:
    """A row of sql/measure/figures.sql for each group, in order."""
    with statistics_session(classes=len(columns[0].unseen.counts)) as database:
        database.register(stated=stated_groups(columns))
        return database.query("measure/figures").to_pylist()


def groups_frame(emap: EntropyMap) -> pd.DataFrame:
    def by_class(name: str, values: Sequence[Any]) -> dict[str, Any]:
        fields = {} if emap.continuous else emap.output_fields("woe")
        return {name + field.removeprefix("woe"): values[at or 0] for field, at in fields.items()}

    def row(column: ColumnMap, group: Group, figures: dict[str, Any]) -> dict[str, Any]:
        counts = zip(emap.classes, group.counts, strict=True)
        observed = {"observed_mean": group.observed_mean, "deviation": group.deviation}
        return {
            "column": column.name,
            "kind": column.kind,
            "group": group.group,
            "label": group.label,
            "rows": group.rows,
            **{f"count_{name}": count for name, count in counts},
            "entropy": group.entropy,
            **({"mean": group.mean} if emap.continuous else {}),
            **by_class("woe", group.woe),
            **by_class("probability", group.probability),
            "missing": group.missing,
            "share": figures["share"],
            **(observed if emap.continuous else {}),
            **by_class("rate", figures["rate"]),
            **by_class("observed_woe", figures["observed_woe"]),
            "iv": figures["iv"],
            "smoothing": group.smoothing,
            **({"positive": emap.positive} if emap.is_binary else {}),
        }

    groups = [(column, group) for column in emap.columns for group in column.groups]
    listed = zip(groups, figures_of(emap.columns), strict=True)
    return pd.DataFrame([row(*pair, figures) for pair, figures in listed])
