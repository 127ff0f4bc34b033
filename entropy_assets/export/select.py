"""A plan as one SELECT: to hand to a warehouse, or for Spark to run."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from entropy_assets.contract import Encoding
from entropy_assets.database import template
from entropy_assets.errors import OptionError
from entropy_assets.export.dialects.base import BREAK_IN_A_NAME, Dialect, as_double, case
from entropy_assets.export.locate import Locator, intervals
from entropy_assets.export.totals import added_up
from entropy_assets.export.values import failure
from entropy_assets.model import SPLIT_COLUMN, SPLITS, Imputation, Lookup, Slots, strides_of

_DBT_RELATION = re.compile(r"\{\{ *(ref|source)\( *(['\"][\w.-]+['\"] *,? *){1,2}\) *\}\}")


def export_sql(encoding: Encoding, table: str, dialect: Dialect) -> str:
    is_dbt = _DBT_RELATION.fullmatch(table)
    relation = table if is_dbt else ".".join(map(dialect.name, table.split(".")))
    return select_of(encoding, relation, dialect).replace(BREAK_IN_A_NAME, "\n")


def select_of(encoding: Encoding, relation: str, dialect: Dialect, fold: str = "0") -> str:
    """`fold` is an expression for the row's fold."""
    _refuse_too_wide(len(encoding.names), dialect)
    locator = Locator(dialect)
    outputs = {column: column for column in map(dialect.carried, encoding.carried)}
    for column in outputs:
        locator.carry(column)
    if encoding.folds:
        fold = locator.keep("cleaned", "fold number", fold)
    if split := encoding.split:
        part = locator.keep("grouped", "split", locator.locate(split.slots, split.results))
        names = dict(enumerate(map(dialect.text, SPLITS)))
        outputs[dialect.name(SPLIT_COLUMN)] = dialect.pick(part, names)
        if encoding.folds:
            is_training = f"{part} = {SPLITS.index('train')}"
            fold = f"({case([(is_training, fold)], encoding.folds.number)})"
    parts = {}
    for lookup in encoding.plan:
        keys = _keys(lookup)
        place = locator.keep("grouped", f"{lookup.name}__place", _place(lookup, keys, locator))
        found = {
            name: _looked_up(table, keys, place, fold, dialect)
            for name, table in lookup.values.items()
        }
        if rule := lookup.imputation:
            found[rule.name] = _imputed(rule, lookup.axes[0], fold, locator)
        parts[lookup.name] = {name: found[name] for name in lookup.names}
    for named in [added_up(encoding.totals, parts, locator)] if encoding.totals else parts.values():
        outputs |= {dialect.name(name): expression for name, expression in named.items()}
    outputs |= {
        dialect.name(name): f"cast({dialect.text(text)} as {dialect.string})"
        for name, text in encoding.constants.items()
    }
    steps = {step: columns for step, columns in locator.steps.items() if columns}
    return template("export/select").render(
        version=encoding.version,
        card=encoding.totals and encoding.totals.version,
        table=relation,
        steps=list(zip(steps, _passed_on(steps, outputs, dialect), steps.values(), strict=True)),
        outputs=outputs,
        fence=dialect.fence,
        apart=dialect.apart,
    )


def _passed_on(
    steps: dict[str, dict[str, str]], outputs: dict[str, str], dialect: Dialect
) -> list[list[str]]:
    """For each step, the earlier columns that it keeps: all, unless they would be too many."""
    most, (first, *later) = dialect.most_columns, steps.values()
    if most is None or sum(map(len, steps.values())) <= most:
        return [[], *[["*"]] * len(later)]
    kept: list[list[str]] = []
    used = "\n".join(outputs.values())  # names are quoted, so none is found within another
    for at in reversed(range(len(later))):
        kept.insert(0, [name for step in (first, *later[:at]) for name in step if name in used])
        used += "\n".join(later[at].values())
    kept.insert(0, [])
    widths = (len(names) + len(own) for names, own in zip(kept, steps.values(), strict=True))
    _refuse_too_wide(max(widths), dialect)
    return kept


def _refuse_too_wide(columns: int, dialect: Dialect) -> None:
    if dialect.most_columns and columns > dialect.most_columns:
        raise OptionError(
            f"The query would need {columns:,} columns at once, and this database allows "
            f"{dialect.most_columns:,}. Fit with fewer outputs or features."
        )


def _keys(lookup: Lookup) -> list[int]:
    """For each cell, a number shared by all that encode alike: its group's, unless by fold."""
    if lookup.by_fold:
        # The outputs `group` and `label` follow the map's groups, and not the folds'.
        named = (table for table in lookup.values.values() if table.dtype.kind != "f")
        codes = (np.unique(table, return_inverse=True)[1].reshape(table.shape) for table in named)
        alike = np.vstack([lookup.groups, *codes])
        return np.unique(alike, axis=1, return_inverse=True)[1].ravel().tolist()
    return lookup.group_numbers[lookup.groups[0]].tolist()


def _place(lookup: Lookup, keys: list[int], locator: Locator) -> str:
    if len(lookup.axes) > 1:
        positions = (
            locator.keep(
                "placed", f"{lookup.name}__axis{at}", locator.locate(slots, range(slots.size))
            )
            for at, slots in enumerate(lookup.axes)
        )
        strides = strides_of([slots.size for slots in lookup.axes])
        cell = "(" + " + ".join(map("{} * {}".format, strides, positions, strict=True)) + ")"
        return intervals([(f"{cell} < 0", keys[0])], cell, range(len(keys) - 1), keys)
    (slots,), results = lookup.axes, list[object](keys)
    for slot in lookup.novel if lookup.refuse_novel else ():
        shown = f"cast({locator.value(slots)} as {locator.dialect.string})"
        cause = "holds a value that the fit never met, and unseen=error:"
        results[slot - slots.lowest] = failure(slots, cause, shown, locator.dialect)
    return locator.locate(slots, results)


def _looked_up(table: np.ndarray, keys: list[int], place: str, fold: str, dialect: Dialect) -> str:
    cells = dict(sorted({key: cell for cell, key in enumerate(keys)}.items()))
    write, stored = {
        "f": (lambda value: as_double(value.item()), dialect.double),
        "i": (str, "bigint"),
        "O": (dialect.text, dialect.string),
    }[table.dtype.kind]
    span = max(cells) + 1
    choices = {
        key + span * number: write(row[cell])
        for number, row in enumerate(table)
        for key, cell in cells.items()
    }
    index = f"{place} + {span} * {fold}" if len(table) > 1 else place
    return f"cast({dialect.pick(index, choices)} as {stored})"


def _imputed(rule: Imputation, slots: Slots, fold: str, locator: Locator) -> str:
    dialect, own = locator.dialect, _own_value(rule, slots, locator)
    fills = _literals(rule.fills, dialect)
    fill = dialect.pick(fold, dict(enumerate(fills))) if len(fills) > 1 else fills[0]
    listed = _literals(rule.listed, dialect)
    if slots.type == "text":
        own, listed = locator.respelled(slots, listed), [""] * slots.size
    choices = zip(listed, rule.is_kept, strict=True)
    imputed = locator.locate(slots, [level or (own if kept else fill) for level, kept in choices])
    return f"cast({imputed} as {dialect.double})" if rule.fills.type == pa.float64() else imputed


def _own_value(rule: Imputation, slots: Slots, locator: Locator) -> str:
    dialect, value = locator.dialect, locator.value(slots)
    if slots.type == "datetime":
        moment = dialect.moment.format(dialect.column(slots.column))
        return locator.keep("cleaned", f"{slots.column}__moment", moment)
    if slots.type != "number":
        return value
    as_printed = f"cast(cast(cast({value} as real) as {dialect.string}) as {dialect.double})"
    number = locator.by_width(slots, as_printed, f"cast({value} as {dialect.double})")
    infinities = (f"{value} = -{dialect.infinity}", f"{value} = {dialect.infinity}")
    ends = list(zip(infinities, map(dialect.literal, rule.limits or ()), strict=False))
    return case(ends, number) if ends else number


def _literals(values: pa.Array, dialect: Dialect) -> Sequence[str]:
    """With "" for a null."""
    if pa.types.is_timestamp(values.type):
        texts = _literals(values.cast(pa.string()), dialect)
        return [text and dialect.timestamp.format(text) for text in texts]
    write: Any = {pa.float64(): dialect.literal, pa.bool_(): str}.get(values.type, dialect.text)
    return ["" if value is None else write(value) for value in values.to_pylist()]
