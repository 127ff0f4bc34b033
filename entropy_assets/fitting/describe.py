"""The profile that people read. Layouts follow the counted rows, and descriptions every row."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from entropy_assets.contract import Question, Strata, Survey
from entropy_assets.database.sessions import statistics_session
from entropy_assets.fitting.categories import level_counts
from entropy_assets.fitting.layout import Layout
from entropy_assets.fitting.profile import capacity_bits, lay_out_features, question_about
from entropy_assets.fitting.training import Training
from entropy_assets.model import Spec
from entropy_assets.spelling import plain, value_label

_TOP_LEVELS = 5
_QUARTILES = {"min": 0, "q1": 0.25, "median": 0.5, "q3": 0.75, "max": 1}
_FIELDS = (
    *("column", "type", "kind", "rows", "missing", "distinct", "entropy", "max_entropy"),
    *("capacity_bits", "identifier_like", *_QUARTILES, "top_levels", "read_as_missing"),
)


class Profile(NamedTuple):
    layouts: list[Layout]
    frame: pd.DataFrame


def profile(training: Training) -> Profile:
    """A column is surveyed a second time only if the first survey left some of its rows out."""
    rows, spec, features = training.rows, training.spec, training.features
    questions = {name: question_about(name, spec) for name in features}
    whole = {
        name
        for name in features
        if not training.unlabelled_rows and not questions[name].slots.special
    }
    first = [_describing(own) if name in whole else own for name, own in questions.items()]
    layouts, described = {}, {}
    for name, (layout, survey) in zip(
        features, lay_out_features(training.sample, spec, first), strict=True
    ):
        layouts[name] = layout
        if name in whole:
            described[name] = _describe(layout, survey, rows.table.rows)
    again = [
        _describing(own if layouts[name].slots.edges is not None else replace(own, ranks=None))
        for name, own in questions.items()
        if name not in whole
    ]
    for question, survey in zip(again, rows.sample(Strata()).survey(again), strict=True):
        name = question.slots.column
        described[name] = _describe(layouts[name], survey, rows.table.rows)
    frame = _as_frame([described[name] for name in features], rows.table.rows, spec)
    return Profile(list(layouts.values()), frame)


def _describing(question: Question) -> Question:
    own = question.ranks
    ranks = own and (lambda rows: np.append(own(rows), _quartile_ranks(rows)))
    return replace(question, ranks=ranks, describes=True)


def _quartile_ranks(rows: int) -> np.ndarray:
    places = np.array(list(_QUARTILES.values())) * (rows - 1)
    return np.column_stack([np.floor(places), np.ceil(places)]).astype(np.int64)


def _describe(layout: Layout, survey: Survey, rows: int) -> dict[str, Any]:
    slots, frequencies = layout.slots, survey.frequencies
    row: dict[str, Any] = {}
    if slots.edges is None:
        found = level_counts(survey, replace(slots, levels=slots.levels[:0], special={}))
        top = np.argsort(-found.counts, kind="stable")[:_TOP_LEVELS]
        names, frequencies = found.levels.take(top).to_pylist(), found.frequencies
        row["top_levels"] = dict(zip(names, found.counts[top].tolist(), strict=True))
        row["capacity_bits"] = (
            capacity_bits(found.levels, survey) if slots.type == "text" else np.nan
        )
    elif order := survey.order:
        pairs = order.at(_quartile_ranks(order.rows))
        for (name, share), pair in zip(_QUARTILES.items(), pairs, strict=True):
            low, high = map(plain, pair)
            is_settled = low == high or np.isinf(float(low))
            value = low if is_settled else low + (high - low) * (share * (order.rows - 1) % 1)
            row[name] = value_label(value, slots.type) if slots.type == "datetime" else value
    return row | {
        "column": slots.column,
        "type": slots.type,
        "kind": layout.kind,
        "rows": rows,
        "missing": rows - int(frequencies[0] @ frequencies[1]),
        "distinct": int(frequencies[1].sum()),
        "identifier_like": layout.identifier,
        "read_as_missing": list(survey.markers),
        "frequencies": frequencies,
    }


def _as_frame(described: list[dict[str, Any]], rows: int, spec: Spec) -> pd.DataFrame:
    parts = [np.column_stack([row["frequencies"], (row["missing"], 1)]) for row in described]
    frequency, repeats = np.hstack(parts)
    col = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
    with statistics_session() as database:
        database.register(
            frequencies=pa.table({"col": col, "frequency": frequency, "repeats": repeats})
        )
        entropies = database.query("measure/profile", rows=rows, nats_per_unit=spec.nats_per_unit)
    return pd.DataFrame(described, columns=_FIELDS).assign(
        **entropies.drop_columns("col").to_pandas()
    )
