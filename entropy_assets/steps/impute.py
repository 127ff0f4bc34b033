"""What the output `imputed` fills in: the typical value of the group most like the missing rows."""

import numpy as np

from entropy_assets.engines.arrays import interval_numbers
from entropy_assets.model.groups import ColumnMap
from entropy_assets.model.labels import whole_if_possible
from entropy_assets.model.slots import Number
from entropy_assets.steps.assemble import Assembled
from entropy_assets.steps.candidates import plain
from entropy_assets.steps.survey import LocalSurvey


def with_fills(survey: LocalSurvey, variants: list[Assembled]) -> list[ColumnMap]:
    """Where the fit met no missing value, the typical value is the whole column's. No class is read here."""
    if variants[0][0].cuts is None:
        found = survey.levels()
        rows = dict(zip(found.levels.to_pylist(), found.counts.tolist(), strict=True))
        return [c.model_copy(update={"fill": _commonest(c, nearest, rows)}) for c, nearest in variants]
    ordered = survey.ordered[np.isfinite(survey.ordered)]
    limits = (plain(ordered[0]), plain(ordered[-1])) if len(ordered) else (0, 0)
    return [
        c.model_copy(update={"fill": _median(c, nearest, ordered), "limits": limits})
        for c, nearest in variants
    ]


def _commonest(column: ColumnMap, nearest: int | None, rows: dict[str, int]) -> str | None:
    alike = next((group.levels for group in column.groups if group.group == nearest), None)
    return max(alike or rows, key=lambda level: rows.get(level, 0), default=None)


def _median(column: ColumnMap, nearest: int | None, ordered: np.ndarray) -> Number:
    alike = ordered[interval_numbers(ordered, column.cuts or ()) == nearest]
    alike = alike if len(alike) else ordered
    if not len(alike):
        return 0
    low, high = plain(alike[(len(alike) - 1) // 2]), plain(alike[len(alike) // 2])
    return int(low + high) // 2 if column.type == "datetime" else whole_if_possible(low / 2 + high / 2)
