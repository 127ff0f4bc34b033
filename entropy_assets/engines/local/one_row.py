"""Executes a plan on one row, in microseconds.

It holds no rule. A plain number or date, or a listed level, is looked up in the plan's tables.
Any other value goes through `Encoder`, as a table of one cell, and the answer is remembered.
"""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from entropy_assets.columns import Columns, has_own_scale
from entropy_assets.contract import Encoding
from entropy_assets.engines.local.encode import Encoder
from entropy_assets.engines.local.totals import added_up_once
from entropy_assets.errors import DataError
from entropy_assets.model import (
    MISSING,
    EncodeReport,
    Lookup,
    Reading,
    Slots,
    Written,
    sources_of,
    strides_of,
)
from entropy_assets.spelling import EXACT_IN_A_DOUBLE
from entropy_assets.tables import Table, open_table

Row = Mapping[str, Any]
Outputs = dict[str, Any]  # shared between rows, and so never changed
Finder = Callable[[Any], Outputs]

_PLAIN_NUMBERS = frozenset({float, int, np.float64, np.int64})
_PLAIN_MOMENTS = frozenset({datetime, pd.Timestamp})
_EPOCH, _MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)
# These bound what a service holds for one column, whatever it is sent.
_MOST_REMEMBERED = 4096
_LONGEST_REMEMBERED = 100


class RowEncoder:
    """Threads may share one: all that changes is a dict of answers, one item at a time."""

    def __init__(self, plan: Sequence[Lookup], reading: Reading, at_fit: Written) -> None:
        self._plan, self._reading, self._at_fit = plan, reading, at_fit
        self._finders = [
            (itemgetter(*(slots.column for slots in lookup.axes)), self._finder(lookup))
            for lookup in plan
        ]
        self._blank = dict.fromkeys(name for lookup in plan for name in lookup.names)
        self._amounts = [own.column for lookup in plan for own in lookup.axes if own.is_numeric]
        # A level that pandas loses needs the warning that `Encoder` gives.
        self._gives_floats = all(
            not (own.imputation or own.levels_like_missing)
            and all(table.dtype == float for table in own.values.values())
            for own in plan
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return RowEncoder, (self._plan, self._reading, self._at_fit)

    def encode(self, row: Row) -> Outputs:
        return self._joined(self.parts(row))

    def as_table(self, table: Table, encoding: Encoding) -> Any:
        """What `Encoder.result` gives, in a third of its time; or None unless there is one row."""
        row = table.only_row() if self._gives_floats and not encoding.constants else None
        # A cell that is parsed or placed in a zone costs more alone than in a table.
        if row is None or any(map(_needs_reading, map(row.get, self._amounts))):
            return None
        report, parts = EncodeReport(encoding.version, 1, out_of_fold=False), self.parts(row)
        encoded = self._joined(parts)
        for part in parts:
            if isinstance(part, _Counted):
                report.add(part.report)
        columns = np.array([*encoded.values()])[:, None]
        outputs = dict.fromkeys(encoding.carried) | dict(zip(encoded, columns, strict=True))
        return table.result(outputs, encoding.carried, report)

    def parts(self, row: Row) -> list[Outputs]:
        """Each lookup's outputs."""
        if type(row) is dict:
            try:
                return [find(values_in(row)) for values_in, find in self._finders]
            except KeyError, TypeError:  # a name is spelled otherwise, or a value is no scalar
                pass
        return self._parts_of_any(row)

    def _joined(self, parts: list[Outputs]) -> Outputs:
        encoded = self._blank.copy()  # it need not grow
        for part in parts:
            encoded |= part
        return encoded

    def _parts_of_any(self, row: Row) -> list[Outputs]:
        if not isinstance(row, Mapping | pd.Series):
            raise DataError(f"A row must be a dict of its values, not a {type(row).__name__}.")
        names, values = list(row.keys()), [value for _, value in row.items()]
        header = open_table(pa.table([pa.nulls(0)] * len(names), list(map(str, names))))
        header.origin = "the row"
        sources = sources_of(self._plan)
        header.require(sources)
        own = {name: values[header.position(name)] for name in sources}
        if nested := [name for name in sources if not _is_one_value(own[name])]:
            raise DataError(
                f"The row holds a {type(own[nested[0]]).__name__} for {nested[0]!r}. "
                "Give one value, or use encode for several rows."
            )
        return [find(values_in(own)) for values_in, find in self._finders]

    def _finder(self, lookup: Lookup) -> Finder:
        by_cell = _outputs_by_cell(lookup)
        if len(lookup.axes) > 1:
            return _in_grid([self._finder(own) for own in _axes_of(lookup)], by_cell)
        (slots,), rule = lookup.axes, lookup.imputation
        general = _remembered(partial(self._through_a_table, lookup))
        is_plain = slots.type == "number" and not has_own_scale(slots.column, self._at_fit)
        observed = by_cell[1 - slots.lowest :]
        if is_plain and slots.edges is not None:
            return _among_intervals(slots, observed, rule.name if rule else None, general)
        if slots.type == "datetime" and slots.edges is not None and not (rule or slots.needs_zone):
            return _among_moments(slots, observed, general)
        # A number's `imputed` depends on its width, which a dict's key does not tell.
        listed = _listed_values(slots) if slots.type == "text" or (is_plain and not rule) else {}
        if rule:
            spellings = zip(by_cell, rule.listed.to_pylist(), strict=True)
            by_cell = [outputs | {rule.name: level} for outputs, level in spellings]
        known = {value: by_cell[slot - slots.lowest] for value, slot in listed.items()}
        return _Known(known, general).__getitem__

    def _through_a_table(self, lookup: Lookup, value: Any) -> Outputs:
        name = lookup.axes[0].column
        try:
            table = open_table(pd.DataFrame([{name: value}]))
        except UnicodeError as error:
            raise DataError(f"Column {name!r} holds {value!r}, which is not valid text.") from error
        columns = Columns(table, self._reading, self._at_fit)
        encoder = Encoder(columns, Encoding("", [lookup], (), {}), None)
        found = _Counted(pa.table(encoder.outputs()).to_pylist()[0])
        found.report = encoder.report
        return found


class RowScorer:
    """For the `encoding` of a scorecard."""

    def __init__(self, encoding: Encoding, reading: Reading, at_fit: Written) -> None:
        assert encoding.totals
        self._totals, self._columns = encoding.totals, [own.name for own in encoding.plan]
        self._encoder = RowEncoder(encoding.plan, reading, at_fit)

    def predict(self, row: Row) -> Outputs:
        return added_up_once(self._totals, self._columns, self._encoder.parts(row))


class _Counted(dict[str, Any]):
    """Outputs, with whether their value was missing, unseen or infinite."""

    report: EncodeReport


class _Known(dict[Any, Outputs]):
    def __init__(self, known: Mapping[Any, Outputs], general: Finder) -> None:
        super().__init__(known)
        self._general = general

    def __missing__(self, value: Any) -> Outputs:
        return self._general(value)


def _outputs_by_cell(lookup: Lookup) -> list[Outputs]:
    groups, first_cells, inverse = np.unique(lookup.groups[0], True, True)
    tables = {name: table[0, first_cells].tolist() for name, table in lookup.values.items()}
    by_group = [{name: own[at] for name, own in tables.items()} for at in range(len(groups))]
    return [by_group[at] for at in inverse.tolist()]


def _listed_values(slots: Slots) -> dict[Any, int]:
    """The levels, with their slots."""
    if slots.is_numeric:
        named = slots.numbers().named.items()
        return {n: slot for n, slot in named if slot > MISSING and abs(n) < EXACT_IN_A_DOUBLE}
    return slots.listed_levels()


def _among_intervals(
    slots: Slots, by_interval: list[Outputs], imputed: str | None, general: Finder
) -> Finder:
    named, edges = slots.numbers()
    floats = [float(edge) for edge in edges or ()]  # Python compares two floats fastest
    least, most = -float(EXACT_IN_A_DOUBLE), float(EXACT_IN_A_DOUBLE)

    def find(value: Any) -> Outputs:
        if type(value) in _PLAIN_NUMBERS and least < value < most:
            if named and value in named:
                return general(value)
            found = by_interval[bisect_left(floats, value)]
            return found | {imputed: float(value)} if imputed else found
        return general(value)

    return find


def _among_moments(slots: Slots, by_interval: list[Outputs], general: Finder) -> Finder:
    named, edges = slots.numbers()

    def find(value: Any) -> Outputs:
        moment = datetime.combine(value, time()) if type(value) is date else value
        if type(moment) in _PLAIN_MOMENTS and moment.tzinfo is None:
            microseconds, finer = divmod(moment - _EPOCH, _MICROSECOND)
            if not finer and microseconds not in named:
                return by_interval[bisect_left(edges or (), microseconds)]
        return general(value)

    return find


def _needs_reading(amount: Any) -> bool:
    return isinstance(amount, str) or getattr(amount, "tzinfo", None) is not None


def _is_one_value(value: Any) -> bool:
    return isinstance(value, Hashable) and not pd.api.types.is_list_like(value)


def _axes_of(lookup: Lookup) -> list[Lookup]:
    """For each column of an interaction, a lookup whose output is its part of the cell."""
    axes = []
    for slots, stride in zip(
        lookup.axes, strides_of([own.size for own in lookup.axes]), strict=True
    ):
        places = np.arange(slots.size)[None]
        outputs = {"names": ("cell",), "values": {"cell": places * stride}, "groups": places}
        axes.append(replace(lookup, axes=(slots,), novel=(), **outputs))  # type: ignore[arg-type]
    return axes


def _in_grid(axes: list[Finder], by_cell: list[Outputs]) -> Finder:
    def find(values: tuple[Any, ...]) -> Outputs:
        cell = 0
        for at, axis in enumerate(axes):
            cell += axis(values[at])["cell"]
        return by_cell[cell]

    return find


def _remembered(find: Finder) -> Finder:
    """By how a value prints, which tells 1 from True and 1.0, and takes every NaN for one."""
    answers: dict[str, Outputs] = {}

    def remembered(value: Any) -> Outputs:
        key = repr(value)
        if (found := answers.get(key)) is None:
            found = find(value)
            if len(answers) >= _MOST_REMEMBERED:
                answers.clear()
            if len(key) <= _LONGEST_REMEMBERED:
                answers[key] = found
        return found

    return remembered
