"""The lookup plan: a map with every rule settled, so that executing it only looks values up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from entropy_assets.model.groups import ColumnMap
from entropy_assets.model.slots import FIRST_SPECIAL, MISSING, UNSEEN, Number, Slots

# For each column, the map that encodes each fold. A column that is absent uses the full map.
FoldMaps = Mapping[str, Sequence[ColumnMap]]


@dataclass(frozen=True)
class Lookup:
    """One feature's outputs, as arrays indexed by [fold, cell].

    A column has one axis, and its cell is the slot less the lowest. An interaction has an axis for each of its
    columns, the last changing fastest.
    """

    axes: tuple[Slots, ...]
    names: tuple[str, ...]
    values: dict[str, np.ndarray]
    groups: np.ndarray  # the index of the group, with unseen last
    novel: tuple[int, ...]  # the slots that the fit never met
    refuse_novel: bool
    imputed: str | None  # the name of the imputed column, if that output is wanted
    fills: tuple[Number | str | None, ...]
    limits: tuple[Number, Number] | None
    by_fold: bool


def slots_of(column: ColumnMap, variants: Sequence[ColumnMap] = ()) -> Slots:
    """The coarsest slots that tell apart the groups of a column and of its fold variants."""
    if column.cuts is not None:
        edges = sorted({cut for each in (column, *variants) for cut in each.cuts or ()})
        return Slots(column.name, column.type, edges=tuple(edges), special=column.special)
    levels = pa.array(
        [level for group in column.groups for level in group.levels], pa.large_string()
    )
    return Slots(column.name, column.type, levels=levels, special=column.special)


def compile_lookup(
    column: ColumnMap,
    variants: Sequence[ColumnMap],
    names: Mapping[str, tuple[str, int | None]],
    policy: str,
) -> Lookup:
    """`variants` encode the folds, `names` are the outputs, and `policy` is the option `unseen`."""
    axes = tuple(axis.slots() for axis in column.axes) or (slots_of(column, variants),)
    resolved = [(variant, resolve(variant, axes, policy)) for variant in variants]
    values = {
        name: np.stack([_values(variant, output, index)[chosen] for variant, chosen in resolved])
        for name, (output, index) in names.items()
        if output != "imputed"
    }
    met = {
        MISSING: any(g.missing for g in column.groups),
        UNSEEN: any(g.others for g in column.groups),
    }
    return Lookup(
        axes=axes,
        names=tuple(names),
        values=values,
        groups=np.stack([chosen for _, chosen in resolved]),
        novel=tuple(slot for slot in met if not met[slot]),
        refuse_novel=policy == "error",
        imputed=next((name for name, (output, _) in names.items() if output == "imputed"), None),
        fills=tuple(variant.fill for variant in variants),
        limits=column.limits,
        by_fold=len(variants) > 1,
    )


def resolve(column: ColumnMap, axes: Sequence[Slots], policy: str) -> np.ndarray:
    """For each cell, the index of the group that encodes it; one past the last means the table's mix."""
    # A column with one group is one constant, whatever arrives.
    prior = 0 if len(column.groups) == 1 else len(column.groups)
    if column.axes:
        return _resolve_rules(column, axes, prior)
    (slots,) = axes
    index = {group.group: position for position, group in enumerate(column.groups)}
    missing = next((index[g.group] for g in column.groups if g.missing), prior)
    unseen = next(
        (index[g.group] for g in column.groups if g.others),
        missing if policy == "missing" else prior,
    )
    special = [index[number] for number in range(slots.lowest, FIRST_SPECIAL + 1)]
    if slots.edges is None:
        owner = {level: index[group.group] for group in column.groups for level in group.levels}
        observed = [owner.get(level, unseen) for level in slots.levels.to_pylist()]
    else:
        cuts = set(column.cuts or ())
        numbers = 1 + np.cumsum([0, *(edge in cuts for edge in slots.edges)])
        observed = [index.get(number, unseen) for number in numbers.tolist()]
    return np.array([*special, unseen, missing, *observed])


def _resolve_rules(column: ColumnMap, axes: Sequence[Slots], prior: int) -> np.ndarray:
    grid = np.full([slots.size for slots in axes], prior)
    for position, group in enumerate(column.groups):
        allowed = [
            np.arange(slots.size) if rule is None else np.array(rule) - slots.lowest
            for slots, rule in zip(axes, group.rule, strict=True)
        ]
        grid[np.ix_(*allowed)] = position
    return grid.ravel()


def _values(column: ColumnMap, output: str, index: int | None) -> np.ndarray:
    values = np.array([getattr(group, output) for group in (*column.groups, column.unseen)])
    return values if index is None else values[:, index]
