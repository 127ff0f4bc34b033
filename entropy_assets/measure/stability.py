"""How a map's groups hold up from period to period."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from entropy_assets.contract import Rows
from entropy_assets.errors import OptionError, suggestion
from entropy_assets.measure.drift import Stretches, compare
from entropy_assets.model import EntropyMap, Lookup, Reading
from entropy_assets.spelling.periods import DAY, last_moment, moment_label, moment_of, timestamp
from entropy_assets.times import Times

# Each with pandas' name for it, and the form of its label.
PERIODS = {
    "day": ("D", "%Y-%m-%d"),
    "week": ("W", "%Y-%m-%d"),
    "month": ("M", "%Y-%m"),
    "quarter": ("Q", "%Y-Q%q"),
    "year": ("Y", "%Y"),
}
MOST_PERIODS = 2000
_MOST_DAYS_SHOWN_BY = {"day": 27, "month": 5 * 366}
_MEASURES = ["rows", "psi", "information_value", "gain_kept"]


@dataclass(frozen=True)
class Stability:
    """The fields of `compare`. `periods` gives each one's place against the map's training rows."""

    every: str
    periods: dict[str, str]
    columns: pd.DataFrame
    groups: pd.DataFrame

    def by_column(self) -> pd.DataFrame:
        return self.columns[["column", "period", *_MEASURES]]

    def by_group(self) -> pd.DataFrame:
        """A group's measures are its parts of the column's."""
        groups = self.groups.assign(rows=self.groups["new_rows"], share=self.groups["new_share"])
        return groups[
            ["column", "period", "group", "label", *_MEASURES, "share", "rate", "changes_order"]
        ]


def measure_stability(
    emap: EntropyMap,
    plan: list[Lookup],
    rows: Rows,
    reading: Reading,
    times: Times,
    every: str | None,
    mature: int | None,
) -> Stability:
    """With no `every`, the period suits the span. Labels after `mature` are left out."""
    days = (times.last - times.first) // DAY
    every = every or next(
        (own for own, most in _MOST_DAYS_SHOWN_BY.items() if days <= most), "year"
    )
    labels, starts, ends = _calendar(times, every)
    bounds = np.union1d(ends, [] if mature is None else [mature]).astype(np.int64)
    bounds = bounds[bounds <= ends[-1]]
    stretches = Stretches(
        times.parted(bounds[:-1].tolist()),
        np.searchsorted(ends, bounds),
        bounds <= (ends[-1] if mature is None else mature),
    )
    found = compare(emap, plan, rows, reading, stretches)
    met = found.columns["period"].unique()
    places = {labels[at]: _place(emap, starts[at], ends[at]) for at in met}
    columns, groups = (
        own.assign(period=own["period"].map(dict(enumerate(labels))))
        for own in (found.columns, found.groups)
    )
    return Stability(every, places, columns, groups)


def _calendar(times: Times, every: str) -> tuple[list[str], list[int], list[int]]:
    """Each period's label, and its first and last moments. A week goes by its Monday."""
    if every not in PERIODS:
        raise OptionError(f"every cannot be {every!r}. {suggestion(every, PERIODS)}")
    unit, form = PERIODS[every]
    first, last = (pd.Period(timestamp(moment), unit) for moment in (times.first, times.last))
    if last.ordinal - first.ordinal >= MOST_PERIODS:
        raise OptionError(
            f"{times.slots.column!r} runs from {moment_label(times.first)} to "
            f"{moment_label(times.last)}, which is over {MOST_PERIODS:,} {every}s. "
            "Choose a longer period for every, or mend the stray times."
        )
    periods = pd.period_range(first, last + 1)
    starts = [moment_of(own.start_time) for own in periods]
    labelled = periods.asfreq("D", "start") if every == "week" else periods
    return list(labelled.strftime(form)[:-1]), starts[:-1], [start - 1 for start in starts[1:]]


def _place(emap: EntropyMap, start: int, end: int) -> str:
    """`train` if it overlaps the rows of the fit; else `holdout`, `earlier` or `later`."""
    if emap.dates is None:
        return "later"
    if emap.dates.overlaps(start, end):
        return "train"
    if end < (last_moment(emap.dates.last) or 0):
        return "earlier"
    return (
        "holdout"
        if start <= (last_moment(emap.dates.holdout_through or "") or start - 1)
        else "later"
    )
