"""Surveys the features and lays each out. No label is read here."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets import progress
from entropy_assets.contract import Question, Sample, Survey
from entropy_assets.database.templates import tuned
from entropy_assets.fitting import intervals
from entropy_assets.fitting.candidates import gaps_of, marked_ranks
from entropy_assets.fitting.categories import lay_out_levels, level_counts
from entropy_assets.fitting.layout import Layout
from entropy_assets.model import ColumnSpec, Slots, Spec
from entropy_assets.spelling import NUMERIC, spelled

_INFINITIES = 2


def question_about(name: str, spec: Spec) -> Question:
    options = spec.for_column(name)
    slots = replace(spec.slots(name), special=options.special_codes(name))
    if options.asked_kind == "categorical":
        return Question(slots, "categorical")
    resolution = intervals.resolution(options)
    ranks = partial(marked_ranks, resolution)
    return Question(slots, options.asked_kind, ranks, room=resolution + _INFINITIES)


def lay_out_features(
    sample: Sample, spec: Spec, questions: Sequence[Question]
) -> Iterator[tuple[Layout, Survey]]:
    surveys = progress.tracked("Profiling columns", sample.survey(questions), len(questions))
    for question, survey in zip(questions, surveys, strict=True):
        yield _lay_out(question.slots, survey, spec.for_column(question.slots.column)), survey


def _lay_out(slots: Slots, survey: Survey, options: ColumnSpec) -> Layout:
    if _is_continuous(survey, options):
        gaps = gaps_of(survey.order, intervals.resolution(options)) if survey.order else None
        layout = intervals.lay_out_intervals(replace(slots, type=survey.type), gaps, options)
        serial = gaps is not None and gaps.is_serial and gaps.rows >= tuned.identifier_least_rows
        return replace(layout, identifier=serial)
    found = level_counts(survey, slots)
    # Its maximum entropy is about the log of the rows, and it is too short to be prose.
    identifier = (
        found.rows >= tuned.identifier_least_rows
        and found.distinct >= tuned.identifier_distinct_share * found.rows
        and capacity_bits(found.levels, survey) <= tuned.identifier_most_bits
    )
    layout = lay_out_levels(replace(slots, type=found.type), found, options)
    return replace(layout, identifier=identifier)


def _is_continuous(survey: Survey, options: ColumnSpec) -> bool:
    """Numbers and dates are, unless they are two plain numbers, or the user says otherwise."""
    if survey.type not in NUMERIC or options.asked_kind:
        return options.asked_kind == "continuous"
    if survey.order is None:
        return bool(options.special)
    values = survey.order.values
    is_binary = survey.type == "number" and len(values) == 2 and survey.order.is_complete
    return not (is_binary and np.isfinite(values).all()) or bool(options.monotonic)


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
