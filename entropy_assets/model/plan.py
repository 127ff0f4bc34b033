"""The plan: a map with every rule settled, so that executing it only looks values up."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.model.groups import ColumnMap, Rule
from entropy_assets.model.slots import FIRST_SPECIAL, MISSING, UNSEEN, Slots
from entropy_assets.spelling import NUMERIC, TEXT, loose

# For each column, the map that encodes each fold. A column that is absent uses the full map.
FoldMaps = Mapping[str, Sequence[ColumnMap]]
# Given a column's name, its slots before any is laid out: they say how it is read.
Blank = Callable[[str], Slots]
_LOST_BY_PANDAS = pa.array(
    ["NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "NaN", "nan", "None"], TEXT
)


@dataclass(frozen=True)
class Imputation:
    """The output `imputed`. A row takes the first of these three that gives it a value."""

    name: str
    listed: pa.Array  # by slot, from the lowest: the map's own spelling of a level
    is_kept: np.ndarray  # by slot: the row keeps its value, with an infinity moved to `limits`
    fills: pa.Array  # by fold
    limits: tuple[float, ...] | None


@dataclass(frozen=True)
class Lookup:
    """One feature's outputs, as arrays indexed by [fold, cell].

    A column has one axis, and its cell is the slot less the lowest. An interaction has an axis for
    each of its columns, the last changing fastest.
    """

    name: str
    axes: tuple[Slots, ...]
    names: tuple[str, ...]
    values: dict[str, np.ndarray]
    groups: np.ndarray  # the index of the group, with unseen last
    group_numbers: np.ndarray  # by that index, in the full map
    novel: tuple[int, ...]  # the slots that the fit never met
    refuse_novel: bool
    imputation: Imputation | None

    @property
    def by_fold(self) -> bool:
        return len(self.groups) > 1

    @cached_property
    def levels_like_missing(self) -> dict[str, int]:
        """Levels such as None and NA, which other readers take for missing, with their slots."""
        if len(self.axes) > 1 or self.axes[0].type != "text":
            return {}
        levels = self.axes[0].levels
        places = np.flatnonzero(pc.is_in(levels, _LOST_BY_PANDAS)).tolist()
        return {levels[at].as_py(): at + 1 for at in places}


def sources_of(plan: Iterable[Lookup]) -> list[str]:
    """The raw columns that a plan reads."""
    return list(dict.fromkeys(slots.column for lookup in plan for slots in lookup.axes))


def slots_of(column: ColumnMap, blank: Blank, variants: Sequence[ColumnMap] = ()) -> Slots:
    """The coarsest slots that tell apart the groups of a column and of its fold variants."""
    slots = replace(blank(column.name), type=column.type, special=column.special)
    if column.cuts is not None:
        edges = {cut for each in (column, *variants) for cut in each.cuts or ()}
        return replace(slots, edges=tuple(sorted(edges)))
    levels = [level for group in column.groups for level in group.levels]
    return replace(slots, levels=pa.array(levels, TEXT))


def compile_lookup(
    column: ColumnMap,
    variants: Sequence[ColumnMap],
    blank: Blank,
    names: Mapping[str, tuple[str, int | None]],
    policy: str,
) -> Lookup:
    """`variants` encode the folds, `names` are the outputs, and `policy` is the option `unseen`."""
    axes = tuple(axis.slots(blank(axis.name)) for axis in column.axes)
    axes = axes or (slots_of(column, blank, variants),)
    resolved = [(variant, resolve(variant, axes, policy)) for variant in variants]
    values, imputation = {}, None
    for name, (output, index) in names.items():
        if output == "imputed":
            imputation = _imputation(name, axes[0], column, variants)
        elif output in ("group", "label"):
            values[name] = _values(column, output, None)[
                _named_groups(column, axes, policy, variants)
            ]
        else:
            values[name] = np.stack([_values(v, output, index)[chosen] for v, chosen in resolved])
    met = {
        MISSING: any(group.missing for group in column.groups),
        UNSEEN: any(group.others for group in column.groups),
    }
    return Lookup(
        name=column.name,
        axes=axes,
        names=tuple(names),
        values=values,
        groups=np.stack([chosen for _, chosen in resolved]),
        group_numbers=_values(column, "group", None),
        novel=tuple(slot for slot in met if not met[slot]),
        refuse_novel=policy == "error",
        imputation=imputation,
    )


def resolve(column: ColumnMap, axes: Sequence[Slots], policy: str) -> np.ndarray:
    """For each cell, the index of its group; one past the last means the table's mix."""
    # A column with one group is one constant, whatever arrives.
    prior = 0 if len(column.groups) == 1 else len(column.groups)
    if column.axes:
        return first_rules([group.rule for group in column.groups], axes, prior)
    (slots,) = axes
    index = {group.group: position for position, group in enumerate(column.groups)}
    missing = next((index[group.group] for group in column.groups if group.missing), prior)
    unseen = next(
        (index[group.group] for group in column.groups if group.others),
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


def first_rules(rules: Sequence[Rule], axes: Sequence[Slots], otherwise: int) -> np.ndarray:
    """For each cell, the index of the first rule that allows it."""
    grid = np.full([slots.size for slots in axes], otherwise)
    for position, rule in reversed(list(enumerate(rules))):
        allowed = [
            np.array(slots.every if own is None else own, int) - slots.lowest
            for slots, own in zip(axes, rule, strict=True)
        ]
        grid[np.ix_(*allowed)] = position
    return grid.ravel()


def _named_groups(
    column: ColumnMap, axes: Sequence[Slots], policy: str, variants: Sequence[ColumnMap]
) -> np.ndarray:
    """By [fold, cell], the index of the map's own group, whatever groups the fold has.

    But a fold of many levels names the `counterpart` of its group, which saw none of its labels.
    """
    own = resolve(column, axes, policy)
    index = {group.group: at for at, group in enumerate(column.groups)}
    named = np.tile(own, (len(variants), 1))
    for row, variant in zip(named, variants, strict=True):
        if variant.unseen.counterpart is not None:
            alike = np.array([index[g.counterpart or 1] for g in (*variant.groups, variant.unseen)])
            slots = np.array(axes[0].every)
            is_level = (slots > MISSING) | (slots == UNSEEN)
            row[is_level] = alike[resolve(variant, axes, "prior")[is_level]]
    return named


def _values(column: ColumnMap, output: str, index: int | None) -> np.ndarray:
    listed = [getattr(group, output) for group in (*column.groups, column.unseen)]
    values = np.array(listed, object if output == "label" else None)
    return values if index is None else values[:, index]


def _imputation(
    name: str, slots: Slots, column: ColumnMap, variants: Sequence[ColumnMap]
) -> Imputation:
    given = [variant.fill for variant in variants]
    listed = pa.concat_arrays([pa.nulls(slots.size - len(slots.levels), TEXT), slots.levels])
    match slots.type:
        case "text":
            fills = pa.array(given, TEXT)
        case "boolean":
            listed, fills = (pc.equal(loose(own), "1") for own in (listed, pa.array(given, TEXT)))
        case "datetime":
            fills = pa.array(np.array([fill or 0 for fill in given], object).astype("M8[us]"))
        case _:
            fills = pa.array([float(fill or 0) if slots.is_numeric else 0.0 for fill in given])
    return Imputation(
        name,
        listed if listed.type == fills.type else pa.nulls(slots.size, fills.type),
        (np.array(slots.every) != MISSING) & (slots.type in ("text", *NUMERIC)),
        fills,
        column.limits and tuple(map(float, column.limits)) if slots.type == "number" else None,
    )
