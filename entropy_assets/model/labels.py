"""Readable names for intervals and sets of levels."""

from collections.abc import Iterable, Sequence

from entropy_assets.model.grouping import ANY_OTHER
from entropy_assets.model.groups import Axis, ColumnMap, Group, Rule
from entropy_assets.model.slots import FIRST_SPECIAL, MISSING, UNSEEN
from entropy_assets.spelling import Number, ValueType, value_label

LEVELS_SHOWN = 6


def interval_label(cuts: Sequence[Number], number: int, value_type: ValueType) -> str:
    low = "-inf" if number == 1 else value_label(cuts[number - 2], value_type)
    high = "inf)" if number > len(cuts) else value_label(cuts[number - 1], value_type) + "]"
    return f"({low}, {high}"


def levels_label(levels: Sequence[str], most: int | None = LEVELS_SHOWN) -> str:
    rest = len(levels[most:]) if most else 0
    return " | ".join(levels[:most]) + (f" | … {rest:,} more" if rest > 0 else "")


def span_label(edges: Sequence[Number], first: int, last: int, value_type: ValueType) -> str:
    """The interval that slots `first` to `last` cover."""
    bounds = [edges[at] for at in (first - 2, last - 1) if 0 <= at < len(edges)]
    return interval_label(bounds, 1 if first == 1 else 2, value_type)


def rule_label(axes: Sequence[Axis], rule: Rule, most: int | None = LEVELS_SHOWN) -> str:
    conditions = [
        _condition(axis, slots, most)
        for axis, slots in zip(axes, rule, strict=True)
        if slots is not None
    ]
    return " and ".join(conditions) or "(all rows)"


def labels_in_full(column: ColumnMap) -> dict[int, str]:
    """Of the groups whose own labels leave levels out."""

    def label(group: Group, most: int | None) -> str:
        axes = column.axes
        return rule_label(axes, group.rule, most) if axes else levels_label(group.levels, most)

    whole = ((group, label(group, None)) for group in column.groups)
    return {group.group: text for group, text in whole if text != label(group, LEVELS_SHOWN)}


def reserved_slots(special: Iterable[str]) -> dict[str, int]:
    """The slots that hold no ordinary value, by their labels."""
    codes = {f"special: {name}": FIRST_SPECIAL - at for at, name in enumerate(special)}
    return {"(missing)": MISSING, ANY_OTHER: UNSEEN} | codes


def _condition(axis: Axis, allowed: Sequence[int], most: int | None) -> str:
    observed = [slot for slot in allowed if slot > 0]
    if axis.cuts is not None and observed:
        parts = [span_label(axis.cuts, observed[0], observed[-1], axis.type)]
    else:
        parts = [levels_label([axis.levels[slot - 1] for slot in observed], most)]
    parts += [name for name, slot in reserved_slots(axis.special).items() if slot in allowed]
    choices = " | ".join(filter(None, parts))
    return f"{axis.name} in {{{choices}}}" if " | " in choices else f"{axis.name} in {choices}"
