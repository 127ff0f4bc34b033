"""Surveys the features: a layout of each for the fit and, where asked, a description for people."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets import progress
from entropy_assets.contract import Question, Strata, Survey
from entropy_assets.database import statistics_session, tuned
from entropy_assets.fitting import intervals
from entropy_assets.fitting.categories import LevelCounts, lay_out_levels, level_counts
from entropy_assets.fitting.habits import with_range
from entropy_assets.fitting.intervals import gaps_of, marked_ranks
from entropy_assets.fitting.layout import Layout
from entropy_assets.fitting.overrides import with_missing_placed
from entropy_assets.fitting.training import Training
from entropy_assets.model import ColumnSpec, Slots, Spec, Spread
from entropy_assets.spelling import NEARLY_ALL, NUMERIC, plain, spelled, value_label

_TOP_LEVELS = 5
_QUARTILES = {"min": 0, "q1": 0.25, "median": 0.5, "q3": 0.75, "max": 1}
_FIELDS = (
    *("column", "type", "kind", "rows", "missing", "distinct", "entropy", "max_entropy"),
    *("capacity_bits", "identifier_like", *_QUARTILES, "top_levels", "read_as_missing"),
)


def question_about(name: str, spec: Spec) -> Question:
    options = spec.for_column(name)
    slots = replace(spec.slots(name), special=options.special_codes(name))
    if options.asked_kind == "categorical":
        return Question(slots, "categorical")
    resolution = intervals.resolution(options)
    ranks = partial(marked_ranks, resolution)
    return Question(slots, options.asked_kind, ranks, room=resolution + 2)  # and two infinities


def lay_out_features(
    training: Training, questions: Sequence[Question]
) -> Iterator[tuple[Layout, Survey]]:
    sample, spec = training.sample, training.spec
    surveys = progress.tracked("Profiling columns", sample.survey(questions), len(questions))
    for question, survey in zip(questions, surveys, strict=True):
        layout = _lay_out(question.slots, survey, spec.for_column(question.slots.column))
        layout = with_missing_placed(layout)
        if survey.type in NUMERIC:
            layout = with_range(layout, survey)
        yield replace(layout, agreement=_agreement(survey, training.counted_rows)), survey


def _agreement(survey: Survey, rows: int) -> float:
    """Values that the survey did not list are rare, and missing is one more value."""
    counts = survey.order.through - survey.order.below if survey.order else survey.counts
    unlisted = int(survey.frequencies[0] @ survey.frequencies[1])
    known = survey.order.rows if survey.order else int(counts.sum()) + unlisted
    shares = np.append(counts, max(rows - known, 0)) / rows
    if survey.order and not survey.order.is_complete:
        # A value was met in proportion to its rows, unless it is so common that it must be.
        is_common = shares[:-1] * len(counts) > 1
        rare = counts[~is_common]
        left = known / rows - shares[:-1][is_common].sum()
        typical = rare.mean() / rows if len(rare) else 0
        return float(
            shares[:-1][is_common] @ shares[:-1][is_common] + shares[-1] ** 2 + left * typical
        )
    return float(shares @ shares + unlisted / rows**2)


def _lay_out(slots: Slots, survey: Survey, options: ColumnSpec) -> Layout:
    if _is_continuous(survey, options):
        gaps = gaps_of(survey.order, intervals.resolution(options)) if survey.order else None
        layout = intervals.lay_out_intervals(replace(slots, type=survey.type), gaps, options)
        serial = gaps is not None and gaps.is_serial and gaps.rows >= tuned.identifier_least_rows
        ties = survey.order.through - survey.order.below if survey.order else survey.counts[:0]
        spread = Spread(known=gaps.rows if gaps else 0, commonest=int(ties.max(initial=0)))
        return replace(layout, identifier=serial, spread=spread)
    found = level_counts(survey, slots)
    # Its maximum entropy is about the log of the rows, and it is too short to be prose.
    identifier = (
        found.rows >= tuned.identifier_least_rows
        and found.distinct >= tuned.identifier_distinct_share * found.rows
        and capacity_bits(found.levels, survey) <= tuned.identifier_most_bits
    )
    layout = lay_out_levels(replace(slots, type=found.type), found, options)
    spread = Spread(known=found.rows, commonest=int(found.counts.max(initial=0)))
    is_digits = found.type == "text" and not options.asked_kind and _are_digits(found, survey)
    return replace(layout, identifier=identifier, is_digits=is_digits, spread=spread)


def _are_digits(found: LevelCounts, survey: Survey) -> bool:
    if survey.is_ordered or not found.rows:
        return False
    if survey.examples is not None:
        digits = pc.ascii_is_decimal(spelled(survey.examples))
        return bool(digits.true_count >= NEARLY_ALL * len(digits))
    digits = np.asarray(pc.ascii_is_decimal(found.levels))
    return bool(found.counts[digits].sum() >= NEARLY_ALL * found.rows)


def _is_continuous(survey: Survey, options: ColumnSpec) -> bool:
    """Numbers and dates are, unless they are two plain numbers, or the user says otherwise."""
    if survey.type not in NUMERIC or options.asked_kind:
        return options.asked_kind == "continuous"
    if survey.order is None:
        return bool(options.special)
    values = survey.order.values
    is_binary = survey.type == "number" and len(values) == 2 and survey.order.is_complete
    return not (is_binary and np.isfinite(values).all()) or options.orders_two_values


def capacity_bits(levels: pa.Array, survey: Survey) -> float:
    """The longest length × log₂ of the alphabet."""
    if survey.examples is not None:
        levels = pa.concat_arrays([levels, spelled(survey.examples, survey.type).drop_null()])
    if not len(levels):
        return 0.0
    together = pa.LargeListArray.from_arrays([0, len(levels)], levels)
    text = pc.binary_join(together, pa.scalar("", levels.type))[0].as_py()
    alphabet = np.count_nonzero(np.bincount(np.frombuffer(text.encode("utf-32-le"), np.uint32)))
    return float(pc.max(pc.utf8_length(levels)).as_py() * np.log2(alphabet))


class Profile(NamedTuple):
    layouts: list[Layout]
    frame: pd.DataFrame


def profile(training: Training) -> Profile:
    """Layouts follow the counted rows, and descriptions every row.

    A column is surveyed a second time only if the first survey left some of its rows out.
    """
    rows, spec = training.rows, training.spec
    asked = [question_about(name, spec) for name in training.features]
    is_whole = training.counted_rows == rows.table.rows and not spec.frequency
    first = [_describing(own) if is_whole and not own.slots.special else own for own in asked]
    layouts, described, again = [], {}, {}
    for at, (layout, survey) in enumerate(lay_out_features(training, first)):
        layouts.append(layout)
        if first[at].describes:
            described[at] = _describe(layout, survey, rows.table.rows)
        else:
            again[at] = _describing(
                replace(asked[at], ranks=None) if layout.slots.edges is None else asked[at]
            )
    for at, survey in zip(again, rows.sample(Strata()).survey(list(again.values())), strict=True):
        described[at] = _describe(layouts[at], survey, rows.table.rows)
    return Profile(
        layouts, _as_frame([described[at] for at in sorted(described)], rows.table.rows, spec)
    )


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
