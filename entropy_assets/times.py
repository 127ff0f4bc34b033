"""Reads the column `time` on any engine, and parts the rows by it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.columns import Columns
from entropy_assets.contract import Question, Rows, Sample, Strata, Survey, View
from entropy_assets.errors import DataError
from entropy_assets.model import Reading, Slots, Window, Written
from entropy_assets.spelling import TEXT, periods, spelled
from entropy_assets.tables import ArrowTable

_MOST_NUMBERED_DAYS = 100_000
_MOST_DAYS_OFF = 4  # a weekend and two holidays
_REMEDY = "Write each as a date, a time, a month such as 2026-03 or 202603, or a year."


@dataclass(frozen=True)
class Times:
    """A month or a year stands for its first moment.

    Moments are on the clock of the column's own `zone`, so that its months are its own.
    """

    slots: Slots
    moments: np.ndarray | None  # of each of its levels, unless it holds moments itself
    rows: int
    first: int
    last: int
    by_months: bool
    zone: str | None = None

    def bounds(self, window: Window) -> tuple[int | None, int, int, int]:
        return window.bounds(self.last, self.zone, by_months=self.by_months)

    def parted(self, ends: Sequence[int], positions: Sequence[int] | None = None) -> View:
        """By the periods that close at `ends`, and one after. Each takes one of `positions`."""
        by_period = np.arange(len(ends) + 1) if positions is None else np.array(positions)
        if self.moments is None:
            slots, by_slot = (
                replace(self.slots, edges=tuple(periods.in_utc(ends, self.zone))),
                by_period,
            )
        else:
            slots, by_slot = self.slots, by_period[np.searchsorted(ends, self.moments)]
        return View(slots, np.append(np.zeros(1 - slots.lowest, int), by_slot))

    def between(self, after: int | None, through: int) -> View:
        """With those rows at position 1."""
        if after is None:
            return self.parted([through], [1, 0])
        return self.parted([after, through], [0, 1, 0])

    def span_in(self, sample: Sample) -> tuple[int, int]:
        """The first and the last moment among some of the rows."""
        if self.moments is None:
            (survey,) = sample.survey([_about_amounts(self.slots)])
            assert survey.order
            met = periods.on_clock(survey.order.values, self.zone)
        else:
            (tally,) = sample.tally([[View(self.slots)]])
            met = self.moments[tally.rows[1 - self.slots.lowest :].any(axis=(1, 2))]
        return int(met.min()), int(met.max())


def read_times(rows: Rows, name: str, reading: Reading, at_fit: Written | None = None) -> Times:
    """Every row must have a time, or it would belong to no period."""
    rows.table.require_rows()
    slots, sample = reading.slots(rows.table.resolve(name, "time")), rows.sample(Strata())
    try:
        (survey,) = sample.survey([_about_amounts(slots)])
    except DataError:  # such as 2026Q1, which is neither a number nor a date
        (survey,) = sample.survey([Question(slots, "categorical")])
        if survey.frequencies.size:
            raise
    slots = replace(slots, type=survey.type)
    if survey.order and survey.type == "datetime":
        zone = "UTC" if _has_offsets(rows.examples(slots.column)) else rows.zone(slots.column)
        met = periods.on_clock(survey.order.values, zone)
        by_months = survey.order.is_complete and _by_months(met)
        times = Times(slots, None, survey.order.rows, int(met[0]), int(met[-1]), by_months, zone)
    else:
        times = _from_levels(slots, survey, reading, at_fit)
    if absent := rows.table.rows - times.rows:
        raise DataError(
            f"The time {slots.column!r} is missing in {absent:,} of {rows.table.rows:,} rows. "
            "Give every row its time, or leave those rows out."
        )
    return times


def _has_offsets(examples: pa.Array) -> bool:
    if pa.types.is_temporal(examples.type):
        return False
    return bool(pc.match_substring_regex(examples.cast(TEXT), periods.ENDS_IN_OFFSET).true_count)


def _by_months(moments: np.ndarray) -> bool:
    """All are near the start of a month, or all near its end, as its working days allow."""
    days = np.unique(moments // periods.DAY).astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    since = (days - months).astype(int)
    until = (months + np.timedelta64(1, "M") - days).astype(int) - 1
    return len(np.unique(since)) > 1 and min(since.max(), until.max()) <= _MOST_DAYS_OFF


def _about_amounts(slots: Slots) -> Question:
    return Question(slots, "continuous", lambda rows: np.zeros(1, int), room=_MOST_NUMBERED_DAYS)


def _from_levels(slots: Slots, survey: Survey, reading: Reading, at_fit: Written | None) -> Times:
    values, counts = survey.values, survey.counts
    if order := survey.order:
        values, counts = pa.array(order.values), order.through - order.below
    levels = spelled(values, survey.type).fill_null("")
    texts = levels.to_pylist()
    markers = {"", *replace(slots, type="datetime").markers.to_pylist()}
    written = periods.first_days(texts)
    for text, is_date in zip(texts, periods.are_dates(written), strict=True):
        if not is_date and text not in markers:
            raise DataError(
                f"The time {slots.column!r} holds {text!r}, which is no time. {_REMEDY}"
            )
    columns = Columns(ArrowTable(pa.table({slots.column: written})), reading, at_fit)
    read = columns.read_part(replace(slots, type="datetime"), None).data
    known = read.is_valid()
    moments = read.filter(known).to_numpy()
    ends = (int(moments.min()), int(moments.max())) if len(moments) else (0, 0)
    slots = replace(slots, levels=levels.filter(known))
    return Times(slots, moments, int(counts[np.asarray(known)].sum()), *ends, _by_months(moments))
