"""Lays out an interaction whose groups the user has listed."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np
import pyarrow as pa

from entropy_assets.errors import OptionError, listing
from entropy_assets.fitting.intervals import listed_cuts
from entropy_assets.fitting.layout import Layout, Trial
from entropy_assets.model import ColumnSpec, Rule, Slots, first_rules, places_among, reserved_slots
from entropy_assets.spelling import TEXT, Number, name_key, spelled_options

MOST_CELLS = 1_000_000


def lay_out_leaves(name: str, members: Sequence[Slots], options: ColumnSpec) -> Layout:
    """A row is in the first leaf that it meets. Any that meet none form one more group."""
    leaves = [
        {name_key(column): own for column, own in leaf.items()} for leaf in options.leaves or ()
    ]
    keys = [name_key(slots.column) for slots in members]
    if strangers := [key for leaf in leaves for key in leaf if key not in keys]:
        raise OptionError(f"The leaves of {name!r} name {listing(strangers)}, none of its columns.")
    axes = tuple(
        _axis(slots, [item for leaf in leaves for item in leaf.get(key, ())])
        for key, slots in zip(keys, members, strict=True)
    )
    if (cells := prod(axis.size for axis in axes)) > MOST_CELLS:
        raise OptionError(
            f"The leaves of {name!r} make {cells:,} cells, and the limit is {MOST_CELLS:,}. "
            "Name fewer cuts and levels."
        )
    rules: tuple[Rule, ...] = tuple(
        tuple(
            _allowed(axis, leaf[key]) if key in leaf else None
            for key, axis in zip(keys, axes, strict=True)
        )
        for leaf in leaves
    )
    return lay_out_rules(name, "listed leaves", axes, rules, options)


def lay_out_rules(
    name: str, method: str, axes: tuple[Slots, ...], rules: tuple[Rule, ...], options: ColumnSpec
) -> Layout:
    owners = first_rules(rules, axes, len(rules))
    if unmet := sorted(set(range(len(rules))) - set(owners.tolist())):
        raise OptionError(
            f"No row can reach leaf {unmet[0] + 1} of {name!r}. Remove it, or list it earlier."
        )
    trial = Trial(method, "fixed", dict(enumerate((owners + 1).tolist(), start=1)))
    slots = Slots(name, "text", cells=len(owners))
    return Layout(slots, "interaction", options, (trial,), axes=axes, rules=rules)


def _axis(slots: Slots, items: list[Any]) -> Slots:
    """With just the cuts or the levels that the leaves name."""
    ordinary = [
        own for own in items if own is not None and own not in reserved_slots(slots.special)
    ]
    spans = [own for own in ordinary if isinstance(own, tuple)]
    if len(spans) != (0 if slots.edges is None else len(ordinary)):
        wanted = "levels" if slots.edges is None else "intervals, such as [[30, 50]]"
        raise OptionError(f"For column {slots.column!r}, a leaf must list {wanted}.")
    if slots.edges is None:
        return replace(slots, levels=pa.array(dict.fromkeys(spelled_options(ordinary)), TEXT))
    ends = {_number(slots, end) for span in spans for end in span if end is not None}
    return replace(slots, edges=tuple(sorted(ends)))


def _allowed(axis: Slots, items: Sequence[Any]) -> tuple[int, ...]:
    reserved, edges = reserved_slots(axis.special), axis.edges or ()
    allowed: set[int] = set()
    for item in items:
        if item is None or item in reserved:
            allowed.add(reserved[item or "(missing)"])
        elif isinstance(item, tuple):
            low, high = (None if end is None else edges.index(_number(axis, end)) for end in item)
            first = 1 if low is None else low + 2
            last = axis.highest if high is None else high + 1
            allowed.update(range(first, last + 1))
        else:
            allowed.update(
                places_among(axis.levels, pa.array(spelled_options([item]), TEXT)).tolist()
            )
    observed = [slot for slot in allowed if slot > 0]
    if not allowed or (axis.edges and observed and np.ptp(observed) >= len(observed)):
        raise OptionError(f"For column {axis.column!r}, a leaf must allow one unbroken range.")
    return tuple(sorted(allowed))


def _number(slots: Slots, end: int | float | str) -> Number:
    return listed_cuts(slots, (end,))[0]
