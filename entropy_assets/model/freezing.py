"""A map's groups as the options that give them again."""

import math
from collections.abc import Sequence
from typing import Any

from entropy_assets.model.grouping import ANY_OTHER, ColumnSpec
from entropy_assets.model.groups import Axis, ColumnMap, Group
from entropy_assets.model.labels import reserved_slots
from entropy_assets.model.slots import MISSING
from entropy_assets.spelling import Number, ValueType, value_label

SAW_LABELS = "These groups have seen the labels of the rows that chose them."
_DAY = 86_400_000_000
# The options that still say something once the groups are fixed.
_KEPT = ("special", "unseen", "smoothing")


def frozen(column: ColumnMap, rules: ColumnSpec, version: str) -> dict[str, Any]:
    """In place of the `rules` that the column was fitted under."""
    observed = [group for group in column.groups if group.group > 0]
    if not observed:
        return rules.overrides
    if column.axes:
        fixed: dict[str, Any] = {"leaves": [_leaf(column.axes, group) for group in observed]}
    elif column.cuts is not None:
        fixed = {"cuts": [_written(cut, column.type) for cut in column.cuts]}
    else:
        fixed = _levels(column, observed, rules)
    home = next((group.group for group in column.groups if group.missing), None)
    if home == MISSING:
        fixed["missing"] = "separate"
    elif home and column.cuts is not None:
        fixed["missing"] = {"like": _value_in(home, column.cuts, column.type)}
    kept = {name: value for name, value in rules.overrides.items() if name in _KEPT}
    was_listed = rules.groups or rules.leaves or isinstance(rules.cuts, tuple)
    seen = "" if column.has_blind_groups else f" {SAW_LABELS}"
    said = [rules.reason, None if was_listed else f"Frozen from version {version}.{seen}"]
    return fixed | kept | ({"reason": " ".join(filter(None, said))} if any(said) else {})


def _levels(column: ColumnMap, observed: Sequence[Group], rules: ColumnSpec) -> dict[str, Any]:
    # Thousands of levels that mean the same as any new one are not worth a list.
    tells_new = len(column.groups) > 1 or rules.unseen == "error"
    is_listed = tells_new or column.by_level or column.kind != "high_cardinality"
    groups = [
        [
            *(group.levels if is_listed else ()),
            *([ANY_OTHER] if group.others or not is_listed else []),
            *([None] if group.missing else []),
        ]
        for group in observed
    ]
    return {"groups": groups} | ({"kind": "high_cardinality"} if column.by_level else {})


def _leaf(axes: Sequence[Axis], group: Group) -> dict[str, list[Any]]:
    ruled = zip(axes, group.rule, strict=True)
    return {axis.name: _condition(axis, allowed) for axis, allowed in ruled if allowed is not None}


def _condition(axis: Axis, allowed: Sequence[int]) -> list[Any]:
    observed = [slot for slot in allowed if slot > 0]
    items: list[Any] = []
    if axis.cuts is None:
        items = [axis.levels[slot - 1] for slot in observed]
    elif observed:
        ends = [None, *(_written(cut, axis.type) for cut in axis.cuts), None]
        items = [[ends[observed[0] - 1], ends[observed[-1]]]]
    reserved = reserved_slots(axis.special).items()
    return items + [None if slot == MISSING else name for name, slot in reserved if slot in allowed]


def _value_in(number: int, cuts: Sequence[Number], value_type: ValueType) -> Number | str:
    """The top of that interval or, of the last, the next whole number or day."""
    if number <= len(cuts):
        return _written(cuts[number - 1], value_type)
    step = _DAY if value_type == "datetime" else 1
    return _written(math.floor(cuts[-1]) + step if cuts else 0, value_type)


def _written(cut: Number, value_type: ValueType) -> Number | str:
    return value_label(cut, value_type) if value_type == "datetime" else cut
