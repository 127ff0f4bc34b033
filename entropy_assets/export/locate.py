"""Looks values up in a column's slots, as SQL: what `engines/local/arrays.py` does with arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from entropy_assets.database import macros
from entropy_assets.export import values
from entropy_assets.export.dialects.base import Dialect, case
from entropy_assets.model import MISSING, UNSEEN, Slots
from entropy_assets.spelling import TEXT, in_form, lowered, rewritten_by

_STEPS = ("cleaned", "lowered", "placed", "grouped")


class TextTables(NamedTuple):
    """The slots of texts as they are, and then of texts in lower case."""

    exact: dict[str, int]
    lowered: dict[str, int]

    @property
    def letters(self) -> str:
        return "".join(set("".join([*self.exact, *self.lowered])))


class Locator:
    """Writes expressions, and gathers the `steps` that must come before them, each by its name."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.steps: dict[str, dict[str, str]] = {step: {} for step in _STEPS}
        self._named: dict[str, tuple[str, str, str]] = {}  # in lower case, as databases match names

    def keep(self, step: str, label: str, expression: str) -> str:
        """The name under which `step` computes the expression, once."""
        name = self.dialect.name(label)
        # Two views of one column may need different expressions, and a user's name may be taken.
        own = (step, name, expression)
        if self._named.setdefault(name.lower(), own) != own:
            return self.keep(step, f"{label}_", expression)
        self.steps.setdefault(step, {})[name] = expression
        return name

    def carry(self, column: str) -> None:
        """Passes a column of the table through, under its own name. It comes before any `keep`."""
        self._named[column.lower()] = ("cleaned", column, column)
        self.steps["cleaned"][column] = column

    def value(self, slots: Slots) -> str:
        return self.keep("cleaned", f"{slots.column}__value", values.value_of(slots, self.dialect))

    def by_width(self, slots: Slots, narrow: str, wide: str) -> str:
        """`narrow` where the column is of float32, and else `wide`."""
        if self.dialect.keeps_type:  # then the planner drops the other branch
            return values.either(self.dialect.stored_as(self.value(slots), "float32"), narrow, wide)
        is_narrow = self.dialect.stored_as(self.dialect.column(slots.column), "float32")
        if isinstance(is_narrow, str) and narrow != wide:
            is_narrow = self.keep("cleaned", f"{slots.column}__f32", is_narrow)
        return values.either(is_narrow, narrow, wide)

    def locate(self, slots: Slots, results: Sequence[object]) -> str:
        """Each row's result, from `results`, which has one for each slot, from the lowest."""
        by_slot = dict(zip(slots.every, results, strict=True))
        if not slots.is_numeric:
            return self._among_texts(slots, by_slot)
        wide = self._among_numbers(slots, by_slot, narrow=False)
        if slots.type == "datetime" or slots.numbers() == slots.numbers(narrow=True):
            return wide
        return self.by_width(slots, self._among_numbers(slots, by_slot, narrow=True), wide)

    def _among_numbers(self, slots: Slots, results: dict[int, object], *, narrow: bool) -> str:
        value, (named, edges) = self.value(slots), slots.numbers(narrow=narrow)
        listed = {
            self.dialect.literal(n, narrow=narrow): results[slot] for n, slot in named.items()
        }
        first = [(f"{value} is null", results[MISSING]), *self.dialect.members(value, listed)]
        if edges is None:
            return case(first, results[UNSEEN])
        bounds = [self.dialect.literal(edge, narrow=narrow) for edge in edges]
        return intervals(first, value, bounds, [results[slot] for slot in slots.every if slot > 0])

    def respelled(self, slots: Slots, listed: Sequence[str]) -> str:
        """Each row's literal in `listed`, which has one for each level and "" for other slots."""
        value, by_slot = self.value(slots), dict(zip(slots.every, listed, strict=True))
        tables = text_tables(slots, self.dialect)
        lower = values.lowered(value, tables.letters, self.dialect)
        subjects = (value, self.keep("lowered", f"{slots.column}__key", lower))
        choices = (
            {literal: by_slot[slot] for literal, slot in table.items() if slot > 0}
            for table in self._as_literals(tables)
        )
        found = [
            self.dialect.mapped(subject, own)
            for subject, own in zip(subjects, choices, strict=True)
            if own
        ]
        # Most rows are spelled as the map lists them, and need not try one level after another.
        as_listed = self.dialect.members(value, {literal: value for literal in listed if literal})
        expression = case(as_listed, f"coalesce({', '.join([*found, value, 'null'])})")
        return self.keep("placed", f"{slots.column}__level", expression)

    def _among_texts(self, slots: Slots, results: dict[int, object]) -> str:
        """Text that is written as the map lists it is not cleaned."""
        dialect, tables = self.dialect, text_tables(slots, self.dialect)
        text = self.keep("cleaned", f"{slots.column}__text", values.as_text(slots, dialect))
        value, key = dialect.name("spelled text"), dialect.name("lowered text")
        first = [(f"{value} is null", results[MISSING])]
        for subject, table in zip((value, key), self._as_literals(tables), strict=True):
            first += dialect.members(subject, {own: results[slot] for own, slot in table.items()})
        found = case([*first, *doubts(slots, value, tables, dialect)], results[UNSEEN])
        found = dialect.named(key, values.lowered(value, tables.letters, dialect), found)
        found = dialect.named(value, values.spelled(text, dialect), found)
        listed = {dialect.text(own): results[slot] for own, slot in slots.listed_levels().items()}
        otherwise = case([(f"{text} is null", results[MISSING])], found)
        return f"coalesce(\n{dialect.short_cut(text, listed)},\n{otherwise})"

    def _as_literals(self, tables: TextTables) -> list[dict[str, int]]:
        return [{self.dialect.text(text): slot for text, slot in own.items()} for own in tables]


def text_tables(slots: Slots, dialect: Dialect) -> TextTables:
    """The plan's tables, with no text that the second would settle alike.

    For a database that cannot compose accents, each text also stands with its accents apart.
    """
    forms: Any = ["NFC"] if dialect.composed else ["NFC", "NFD"]
    tables = TextTables({}, {})
    for table in slots.spellings():
        own = tables.lowered if table.is_lowered else tables.exact
        settled = table.slots if table.is_lowered else slots.of_text(table.texts)
        for form in forms:
            for text, slot in zip(
                in_form(form, table.texts).to_pylist(), settled.tolist(), strict=True
            ):
                own.setdefault(text or "", slot)
    keys = lowered(in_form("NFC", pa.array(list(tables.exact), TEXT))).to_pylist()
    exact = zip(tables.exact.items(), keys, strict=True)
    needed = {text: slot for (text, slot), key in exact if tables.lowered.get(key) != slot}
    return tables._replace(exact=needed)


def doubts(slots: Slots, value: str, tables: TextTables, dialect: Dialect) -> list[tuple[str, str]]:
    """Text in neither Unicode form is in no table, but may be a level. It stops the query."""
    runs = (
        [] if dialect.composed else [rewritten_by(form, tables.letters) for form in ("NFC", "NFD")]
    )
    if not (runs and all(runs)):
        return []
    is_mixed = " and ".join(f"({dialect.holds(value, each)})" for each in runs)
    cause = "holds text that mixes Unicode forms. Normalise it to NFC:"
    return [(is_mixed, values.failure(slots, cause, value, dialect))]


def intervals(
    first: Sequence[tuple[str, object]],
    value: str,
    bounds: Sequence[object],
    results: Sequence[object],
) -> str:
    """`results` has one more item than `bounds`. A bound between equal results is left out."""
    changes = [at for at in range(len(bounds)) if results[at] != results[at + 1]]
    kept = [results[at] for at in (*changes, -1)]
    return macros("export/locate").locate(first, value, [bounds[at] for at in changes], kept)
