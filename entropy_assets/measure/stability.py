"""How a map's groups hold up from period to period."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from entropy_assets.contract import Rows
from entropy_assets.database import tuned
from entropy_assets.errors import DataError, OptionError, suggestion
from entropy_assets.measure.drift import Stretches, compare
from entropy_assets.model import Dates, EntropyMap, Lookup, Reading
from entropy_assets.spelling.periods import DAY, moment_label, moment_of, timestamp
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

    @property
    def full_periods(self) -> list[str]:
        """Without a first or last period of which the table has only a sliver."""
        rows = self.columns.groupby("period")["rows"].max()
        ends = rows.index[[0, -1]]
        is_sliver = rows.index.isin(ends) & (rows < tuned.least_period_share * rows.median())
        return list(rows.index[~is_sliver])

    def by_column(self) -> pd.DataFrame:
        return self.columns[["column", "period", *_MEASURES]]

    def by_group(self) -> pd.DataFrame:
        """A group's measures are its parts of the column's."""
        groups = self.groups.assign(rows=self.groups["new_rows"], share=self.groups["new_share"])
        level = "mean" if "mean" in groups else "rate"
        return groups[
            ["column", "period", "group", "label", *_MEASURES, "share", level, "changes_order"]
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
    every, labels, stretches, places = calendar_of(emap.dates, times, every, mature)
    found = compare(emap, plan, rows, reading, stretches)
    # A period takes the place of most of its rows.
    sizes = pd.DataFrame(
        {
            "period": np.array(labels)[stretches.periods],
            "place": places,
            "rows": found.rows_by_stretch,
        }
    )
    most = sizes[sizes["rows"] > 0].sort_values(["period", "rows"], kind="stable")
    columns, groups = (
        own.assign(period=own["period"].map(dict(enumerate(labels))))
        for own in (found.columns, found.groups)
    )
    return Stability(every, dict(zip(most["period"], most["place"], strict=True)), columns, groups)


class Calendar(NamedTuple):
    every: str
    labels: list[str]  # of each period
    stretches: Stretches
    places: np.ndarray  # of each stretch: earlier, train, holdout or later


def calendar_of(
    dates: Dates | None, times: Times, every: str | None, mature: int | None
) -> Calendar:
    days = (times.last - times.first) // DAY
    every = every or next(
        (own for own, most in _MOST_DAYS_SHOWN_BY.items() if days <= most), "year"
    )
    labels, ends = _periods(times, every)
    places = dates.ends() if dates else {}
    bounds = np.unique([*ends, *places.values(), *filter(None, [mature])])
    bounds = bounds[bounds <= ends[-1]]
    stretches = Stretches(
        times.parted(bounds[:-1].tolist()),
        np.searchsorted(ends, bounds),
        bounds <= (ends[-1] if mature is None else mature),
    )
    own = np.array([*places, "later"])[np.searchsorted(list(places.values()), bounds)]
    return Calendar(every, labels, stretches, own)


def _periods(times: Times, every: str) -> tuple[list[str], list[int]]:
    """Each period's label, and its last moment. A week goes by its Monday."""
    if every not in PERIODS:
        raise OptionError(f"every cannot be {every!r}. {suggestion(every, PERIODS)}")
    unit, form = PERIODS[every]
    first, last = (pd.Period(timestamp(moment), unit) for moment in (times.first, times.last))
    if last.ordinal - first.ordinal >= MOST_PERIODS:
        remedy = "Mend the stray times" + ("" if every == "year" else ", or set a longer every")
        raise DataError(
            f"{times.slots.column!r} runs from {moment_label(times.first)} to "
            f"{moment_label(times.last)}, which is over {MOST_PERIODS:,} {every}s. {remedy}."
        )
    periods = pd.period_range(first, last + 1)
    ends = [moment_of(own.start_time) - 1 for own in periods[1:]]
    labelled = periods.asfreq("D", "start") if every == "week" else periods
    return list(labelled.strftime(form)[:-1]), ends
