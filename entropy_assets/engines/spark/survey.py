"""Surveys all the columns of a Spark table together, in a fixed number of passes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets import contract
from entropy_assets.columns import Columns, mostly_repeat
from entropy_assets.contract import Frequencies, Order, Question, Survey
from entropy_assets.engines.spark.order import orders_of
from entropy_assets.engines.spark.table import SparkTable, collected, extended, ordinary
from entropy_assets.errors import DataError
from entropy_assets.export import Locator
from entropy_assets.model import Reading
from entropy_assets.spelling import PLAIN, spelled
from entropy_assets.tables import ArrowTable, contiguous

_ROWS_THAT_STAND_FOR_ALL = 100_000  # a type goes by shares, which a larger table keeps


def survey_columns(table: SparkTable, frame: Any, questions: Sequence[Question]) -> list[Survey]:
    """Text that turns out to hold numbers is surveyed again, as numbers."""
    surveys = _survey(table, frame, questions, as_numbers=False)
    again = [at for at, own in enumerate(surveys) if _holds_numbers(questions[at], own)]
    numbers = (
        _survey(table, frame, [questions[at] for at in again], as_numbers=True) if again else []
    )
    by_place = dict(zip(again, numbers, strict=True))
    return [by_place.get(at, own) for at, own in enumerate(surveys)]


def _survey(
    table: SparkTable, frame: Any, questions: Sequence[Question], *, as_numbers: bool
) -> list[Survey]:
    """Within, each question goes by the name of a column that holds its values."""
    locator = Locator(table.dialect)
    asked, expressions = {}, {}
    for at, question in enumerate(questions):
        stored = table.value_type(question.slots.column)
        slots = replace(question.slots, type="number" if as_numbers else stored)
        asked[f"q{at}"] = replace(question, slots=slots)
        expressions[f"q{at}"] = (
            ordinary(slots, locator, with_special=question.describes or not question.ranks)
            if slots.is_numeric
            else table.dialect.column(slots.column)
        )
    frame = extended(frame, locator, expressions)
    ordered = {name: own for name, own in asked.items() if own.ranks and own.slots.is_numeric}
    found = _levels(table, frame, {name: own for name, own in asked.items() if name not in ordered})
    orders: dict[str, Order] = {}
    # Whole numbers go apart, since as doubles they would lose digits.
    for whole in {table.is_whole(own.slots.column) for own in ordered.values()}:
        family = {n: own for n, own in ordered.items() if table.is_whole(own.slots.column) == whole}
        orders |= orders_of(table, frame, family)
    found |= {name: Survey(own.slots.type, orders.get(name)) for name, own in ordered.items()}
    if described := [name for name in orders if asked[name].describes]:
        totals = _totals(table, frame, described)
        for name, frequencies in zip(described, _frequencies(totals, len(described)), strict=True):
            found[name] = replace(found[name], frequencies=frequencies)
    return [found[name] for name in asked]


def _levels(table: SparkTable, frame: Any, asked: Mapping[str, Question]) -> dict[str, Survey]:
    """Levels too rare to list stay on the cluster; only how many there are comes back."""
    if not asked:
        return {}
    listed, frequencies, least = _commonest(_totals(table, frame, list(asked)), len(asked))
    found = {}
    for col, (name, question) in enumerate(asked.items()):
        own, slots = listed.filter(pc.field("col") == col), question.slots
        levels = contiguous(own["level"])
        if slots.is_numeric:
            levels = levels.cast(pa.int64() if table.is_whole(slots.column) else pa.float64())
            levels = pa.array(table.in_stored_width(slots.column, levels.to_numpy()))
        found[name] = Survey(
            slots.type,
            values=levels,
            counts=own["row_count"].to_numpy(),
            frequencies=frequencies[col][:, frequencies[col][0] < least[col]],
        )
    return found


def _commonest(totals: Any, columns: int) -> tuple[pa.Table, list[Frequencies], list[int]]:
    """The levels to list, the frequencies if any are left out, and the rows that a level needs."""
    listed = collected(totals.limit(contract.MOST_LEVELS_LISTED + 1))
    if len(listed) <= contract.MOST_LEVELS_LISTED:
        return listed, [np.zeros((2, 0), np.int64)] * columns, [1] * columns
    totals = totals.persist()
    try:
        frequencies = _frequencies(totals, columns)
        least = [contract.least_rows_listed(each) for each in frequencies]
        listed = collected(totals.where(f"row_count >= array({', '.join(map(str, least))})[col]"))
    finally:
        totals.unpersist()
    return listed, frequencies, least


def _totals(table: SparkTable, frame: Any, names: Sequence[str]) -> Any:
    return table.sql("spark/levels", frame, texts=[f"cast({name} as string)" for name in names])


def _frequencies(totals: Any, columns: int) -> list[Frequencies]:
    found = collected(totals.groupBy("col", "row_count").count()).sort_by("row_count")
    col, *frequencies = (column.to_numpy() for column in found.columns)
    return [np.array(frequencies)[:, col == at] for at in range(columns)]


def _holds_numbers(question: Question, survey: Survey) -> bool:
    """By the rule of one machine. What Spark cannot parse, it must not quietly group as levels."""
    if survey.type != "text" or not question.ranks or not len(survey.values):
        return False
    is_steered = question.kind or question.slots.special
    are_digits = not pc.match_substring_regex(survey.values, r"^-?\d+$").false_count
    if are_digits and not is_steered and mostly_repeat(survey.counts):
        return False
    name, rows = question.slots.column, int(survey.counts.sum())
    repeats = np.ceil(survey.counts * min(1, _ROWS_THAT_STAND_FOR_ALL / rows)).astype(int)
    cells = pa.DictionaryArray.from_arrays(np.arange(len(repeats)).repeat(repeats), survey.values)
    reading = Reading(missing_values=question.slots.missing_values)
    columns = Columns(ArrowTable(pa.table({name: cells})), reading)
    found = columns.infer(question.slots, question.kind, is_label=question.is_target).type
    if found == "text":
        return False
    slots = replace(question.slots, type=found)
    written = spelled(survey.values)
    values = written.filter(pc.invert(pc.is_in(written, slots.markers)))
    is_plain = not pc.match_substring_regex(values, PLAIN).false_count
    if found != "number" or not is_plain or columns.written().conventions:
        raise DataError(
            f"Column {name!r} holds numbers or dates as text. "
            "For Spark, cast it, or give it kind=categorical."
        )
    return True
