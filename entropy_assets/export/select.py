"""A lookup plan as one SELECT: to hand to a warehouse, or for Spark to run."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from entropy_assets.database.sessions import template
from entropy_assets.export.dialects import Dialect
from entropy_assets.export.locate import Case, case_of, is_numeric, parsed_or_failure
from entropy_assets.model.entropy_map import EntropyMap
from entropy_assets.model.groups import ColumnMap
from entropy_assets.model.plan import Lookup
from entropy_assets.model.slots import MISSING, Slots, strides_of
from entropy_assets.model.spec import MOST_CATEGORIES

_DBT_RELATION = re.compile(r"\{\{ *(ref|source)\( *(['\"][\w.-]+['\"] *,? *){1,2}\) *\}\}")
_EXACT_IN_A_DOUBLE = 2**53


@dataclass(frozen=True)
class Origin:
    """How the SELECT reads its table. An engine that knows the columns' types can read them more directly."""

    table: str
    carried: Sequence[str]
    name: Callable[[str], str]
    cleaned: Callable[[Slots], str]
    narrow: frozenset[str] = field(default_factory=frozenset)
    fold: str | None = None


def export_sql(emap: EntropyMap, table: str, dialect: Dialect, carry: Sequence[str]) -> str:
    def cleaned(slots: Slots) -> str:
        column = dialect.name(slots.column)
        if not is_numeric(slots):
            return dialect.cleaned_text(column)
        vast = any(
            isinstance(edge, int) and abs(edge) >= _EXACT_IN_A_DOUBLE for edge in slots.edges or ()
        )
        if slots.type == "number" and vast and dialect.indexes_arrays:
            return column
        value = (dialect.number if slots.type == "number" else dialect.microseconds).format(column)
        if not dialect.is_untyped:
            return value
        checked = parsed_or_failure(value, column, slots, dialect, emap.spec.markers)
        # Numbers sort before all text, which is the cheapest way to spare them the check.
        return (
            f"case when {column} < '' then {column} else {checked} end"
            if slots.type == "number"
            else checked
        )

    relation = (
        table if _DBT_RELATION.fullmatch(table) else ".".join(map(dialect.name, table.split(".")))
    )
    return select_of(emap, emap.plan, Origin(relation, carry, dialect.name, cleaned), dialect)


def select_of(emap: EntropyMap, plan: list[Lookup], origin: Origin, dialect: Dialect) -> str:
    markers, name = emap.spec.markers, origin.name
    cleaned = {name(column): name(column) for column in origin.carried}
    cleaned |= {
        name(f"{slots.column}__value"): origin.cleaned(slots)
        for lookup in plan
        for slots in lookup.axes
    }
    cleaned |= {"fold_number": origin.fold} if origin.fold else {}
    placed, grouped = [], []
    outputs = [(name(column), name(column)) for column in origin.carried]

    def case(slots: Slots, results: Sequence[object]) -> Case:
        value = name(f"{slots.column}__value")

        def lowered(_: str) -> str:
            cleaned[key := name(f"{slots.column}__key")] = f"lower({cleaned[value]})"
            return key

        return case_of(
            slots,
            value,
            results,
            dialect,
            markers,
            narrow=slots.column in origin.narrow,
            lowered=lowered,
        )

    for column, lookup in zip(emap.columns, plan, strict=True):
        keys, group = _keys(column, lookup), name(f"{column.name}__place")
        if column.axes:
            positions = [name(f"{column.name}__axis{at}") for at in range(len(lookup.axes))]
            placed += [
                (case(slots, range(slots.size)), at)
                for slots, at in zip(lookup.axes, positions, strict=True)
            ]
            grouped.append((_in_grid(lookup, positions, keys), group))
        else:
            grouped.append((case(lookup.axes[0], _or_failure(lookup, keys, dialect, name)), group))
        for output in lookup.names:
            if output == lookup.imputed:
                (slots,) = lookup.axes
                missing = case(
                    slots, [slot == MISSING for slot in range(slots.lowest, slots.highest + 1)]
                )
                observed = missing.value
                if slots.type == "text" and len(slots.levels) <= MOST_CATEGORIES:
                    spellings = [
                        *[observed] * (1 - slots.lowest),
                        *map(dialect.text, slots.levels.to_pylist()),
                    ]
                    placed.append(
                        (case(slots, spellings), observed := name(f"{slots.column}__spelled"))
                    )
                outputs.append(
                    (_imputed(lookup, missing, observed, dialect, name, cleaned), name(output))
                )
            else:
                outputs.append(
                    (_looked_up(group, keys, lookup.values[output], dialect), name(output))
                )
    steps = [
        (step, columns) for step, columns in (("placed", placed), ("grouped", grouped)) if columns
    ]
    renamed = [(expression, alias) for alias, expression in cleaned.items()]
    return template("scan/encode").render(
        version=emap.version,
        table=origin.table,
        cleaned=renamed,
        located=steps,
        outputs=outputs,
        fence=dialect.fence,
        apart=dialect.apart,
    )


def _keys(column: ColumnMap, lookup: Lookup) -> list[int]:
    """For each cell, a number that it shares with the cells that encode alike: its group's, unless folds differ."""
    if lookup.by_fold:
        return np.unique(lookup.groups, axis=1, return_inverse=True)[1].ravel().tolist()
    return np.array([group.group for group in (*column.groups, column.unseen)])[
        lookup.groups[0]
    ].tolist()


def _or_failure(
    lookup: Lookup, keys: list[int], dialect: Dialect, name: Callable[[str], str]
) -> list[object]:
    (slots,), results = lookup.axes, list[object](keys)
    message = dialect.text(
        f"Column {slots.column!r} holds a value that the fit never met, and unseen=error. "
    )
    for slot in lookup.novel if lookup.refuse_novel else ():
        results[slot - slots.lowest] = dialect.failure.format(
            name(f"{slots.column}__value"), message
        )
    return results


def _in_grid(lookup: Lookup, positions: list[str], keys: list[int]) -> Case:
    strides = strides_of([slots.size for slots in lookup.axes])
    cell = (
        "("
        + " + ".join(f"{stride} * {at}" for stride, at in zip(strides, positions, strict=True))
        + ")"
    )
    changes = np.flatnonzero(np.diff(keys)).tolist()
    return Case(
        cell,
        [(f"{cell} < 0", keys[0])],
        list(map(str, changes)),
        [keys[at] for at in (*changes, -1)],
    )


def _looked_up(group: str, keys: list[int], values: np.ndarray, dialect: Dialect) -> str:
    cells = dict(sorted({key: cell for cell, key in enumerate(keys)}.items()))
    literal = (
        (lambda value: f"{value!r}e0" if "e" not in repr(value) else repr(value))
        if values.dtype.kind == "f"
        else str
    )
    stored = dialect.double if values.dtype.kind == "f" else "bigint"
    if dialect.indexes_arrays:
        first, span = min(cells), range(min(cells), max(cells) + 1)
        items = ", ".join(literal(row[cells.get(key, 0)].item()) for row in values for key in span)
        fold = f" + {len(span)} * fold_number" if len(values) > 1 else ""
        return f"cast(array({items})[{group} - ({first}){fold}] as {stored})"
    whens = "".join(
        f"\n    when {key} then {literal(values[0, cell].item())}" for key, cell in cells.items()
    )
    return f"cast(case {group}{whens}\nend as {stored})"


def _imputed(
    lookup: Lookup,
    missing: Case,
    observed: str,
    dialect: Dialect,
    name: Callable[[str], str],
    cleaned: dict[str, str],
) -> str:
    (slots,), value = lookup.axes, missing.value
    absent = " or ".join(condition for condition, is_missing in missing.first if is_missing)
    if slots.type == "empty":
        return f"cast(0 as {dialect.double})"
    if slots.type == "number":
        fills = [dialect.literal(float(fill or 0)) for fill in lookup.fills]
        least, greatest = (dialect.literal(float(limit)) for limit in lookup.limits or (0, 0))
        ends = f" when {value} < -1.7e308 then {least} when {value} > 1.7e308 then {greatest}"
        return f"cast(case when {absent} then {_by_fold(fills)}{ends} else {value} end as {dialect.double})"
    if slots.type == "datetime":
        raw = name(f"{slots.column}__moment")
        cleaned[raw] = dialect.moment.format(name(slots.column))
        labels = (
            str(np.datetime64(fill if isinstance(fill, str) else int(fill or 0), "us")).replace(
                "T", " "
            )
            for fill in lookup.fills
        )
        fills = [dialect.timestamp.format(dialect.text(label)) for label in labels]
        return f"case when {absent} then {_by_fold(fills)} else {raw} end"
    fills = [dialect.text(str(fill)) for fill in lookup.fills]
    text = f"case when {absent} then {_by_fold(fills)} else {observed} end"
    return f"lower({text}) in ('true', '1', '1.0')" if slots.type == "boolean" else text


def _by_fold(literals: list[str]) -> str:
    return literals[0] if len(literals) == 1 else f"array({', '.join(literals)})[fold_number]"
