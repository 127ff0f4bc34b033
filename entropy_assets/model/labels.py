"""Readable names for intervals and sets of levels."""

from collections.abc import Sequence

from entropy_assets.model.groups import Axis
from entropy_assets.model.slots import FIRST_SPECIAL, MISSING, UNSEEN
from entropy_assets.spelling import Number, ValueType, value_label

LEVELS_SHOWN = 6


def interval_label(cuts: Sequence[Number], number: int, value_type: ValueType) -> str:
    low = "-inf" if number == 1 else value_label(cuts[number - 2], value_type)
    high = "inf)" if number > len(cuts) else value_label(cuts[number - 1], value_type) + "]"
    return f"({low}, {high}"


def levels_label(levels: Sequence[str]) -> str:
    rest = len(levels) - LEVELS_SHOWN
    return " | ".join(levels[:LEVELS_SHOWN]) + (f" | … {rest:,} more" if rest > 0 else "")


def span_label(edges: Sequence[Number], first: int, last: int, value_type: ValueType) -> str:
    """The interval that slots `first` to `last` cover."""
    bounds = [edges[at] for at in (first - 2, last - 1) if 0 <= at < len(edges)]
    return interval_label(bounds, 1 if first == 1 else 2, value_type)


def rule_label(axes: Sequence[Axis], rule: Sequence[Sequence[int] | None]) -> str:
    conditions = [
        _condition(axis, slots) for axis, slots in zip(axes, rule, strict=True) if slots is not None
    ]
    return " and ".join(conditions) or "(all rows)"


def _condition(axis: Axis, allowed: Sequence[int]) -> str:
    observed = [slot for slot in allowed if slot > 0]
    if axis.cuts is not None and observed:
        parts = [span_label(axis.cuts, observed[0], observed[-1], axis.type)]
    else:
        parts = [levels_label([axis.levels[slot - 1] for slot in observed])]
    reserved = {MISSING: "(missing)", UNSEEN: "(any other)"}
    reserved |= {FIRST_SPECIAL - at: f"special: {name}" for at, name in enumerate(axis.special)}
    parts += [name for slot, name in reserved.items() if slot in allowed]
    choices = " | ".join(filter(None, parts))
    return f"{axis.name} in {{{choices}}}" if " | " in choices else f"{axis.name} in {choices}"
