"""Rows together with the map that is to encode them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from entropy_assets.checks import CheckReport, check_table
from entropy_assets.contract import Encoding, Folds, Rows, Totals, View
from entropy_assets.drafts import draft_of, replacing
from entropy_assets.engines.opening import Engine, is_spark_frame, open_rows
from entropy_assets.errors import DataError, OptionError
from entropy_assets.files import Files, Location, is_location
from entropy_assets.fitting.fit import Fitted
from entropy_assets.fitting.training import Training
from entropy_assets.measure import Drift, Stability, measure_drift, measure_stability
from entropy_assets.model import EncodeReport, EntropyMap, Lookup, Reading, Spec, Window, sources_of
from entropy_assets.spelling.dates import UTC, zone_named
from entropy_assets.spelling.periods import clock_span, moment_label, moment_of
from entropy_assets.tables import Table, output_path, stacked_frames
from entropy_assets.times import Times, read_times


class Draft(NamedTuple):
    path: Path
    report: EncodeReport
    checks: CheckReport


@dataclass(frozen=True)
class Batch:
    """New rows or, with `folds`, the training rows."""

    emap: EntropyMap
    rows: Rows
    plan: list[Lookup]
    reading: Reading
    folds: Folds | None = None
    split: View | None = None
    totals: Totals | None = None  # if the plan is a scorecard's

    @property
    def carried(self) -> list[str]:
        return [name for name in self.emap.spec.carried if name in self.rows.table]

    @property
    def sources(self) -> list[str]:
        return sources_of(self.plan)

    def encoding(self) -> Encoding:
        self.rows.table.require([*self.emap.spec.keys, *self.sources])
        own = (self.plan, self.carried, self.emap.constants, self.folds, self.split, self.totals)
        return Encoding(self.emap.version, *own)

    def encode(self, out: Location | None = None) -> Any:
        """The encoded table or, once it is written to `out`, an `EncodeReport`."""
        if not out:
            return self._in_memory(self.encoding())
        path = output_path(out, self.rows.table)
        with replacing(path) as draft:
            report = self.rows.write(self.encoding(), draft)
        report.path = path
        return report

    def _in_memory(self, encoding: Encoding) -> Any:
        table = self.rows.table
        if self.plan is self.emap.lookups and isinstance(table, Table) and table.rows == 1:
            encoded = self.emap.row_encoder.as_table(table, encoding)
            if encoded is not None:
                return encoded
        return self.rows.encode(encoding)

    @contextmanager
    def drafted(self, path: Path, engine: Engine) -> Iterator[Draft]:
        """The encoded table, written for `path` and checked, but not yet there."""
        with draft_of(output_path(path, self.rows.table)) as draft:
            report = self.rows.write(self.encoding(), draft)
            checks = check_encoded(self.emap, draft, engine, report.rows)
            yield Draft(draft, replace(report, path=path), checks)

    def drift(self, *, is_mature: bool = True) -> Drift:
        return measure_drift(self.emap, self.plan, self.rows, self.reading, is_mature=is_mature)

    def times(self, time: str | None = None) -> Times:
        """By default, of the map's own column."""
        if not (name := time or self.emap.spec.time):
            raise OptionError(
                "The map was fitted with no time. Pass time, as the column that says when each "
                "row was observed."
            )
        return read_times(self.rows, name, self.reading, self.emap.at_fit)

    def mature(self, times: Times, window: Spec | None = None) -> int | None:
        """The last moment whose labels are known, if they take time: by `window`, or the map."""
        if window and window.is_windowed:
            return times.bounds(window)[2]
        dates, delay = self.emap.dates, self.emap.spec.label_delay
        if not (dates and delay):
            return None
        # An extract of older rows is no older than the fit.
        as_ofs = (None, dates.as_of)
        return max(times.bounds(Window(as_of=own, label_delay=delay))[2] for own in as_ofs)

    def stability(
        self, every: str | None = None, time: str | None = None, window: Spec | None = None
    ) -> Stability:
        """Labels that have not matured by the date of `window`, or of the rows, are left out."""
        times = self.times(time)
        mature = self.mature(times, window)
        return measure_stability(
            self.emap, self.plan, self.rows, self.reading, times, every, mature
        )

    def during(self, start: datetime, end: datetime, time: str) -> Batch:
        """The rows from `start` until `end`."""
        times = self.times(time)
        first, last = clock_span(start, end)
        # A column keeps its own calendar. UTC is seldom one, so there the period's clock holds.
        after, through = first - 1, last
        if zone_named(times.zone) == UTC:
            after, through = (moment_of(pd.Timestamp(own)) - 1 for own in (start, end))
        within = times.between(after, through)
        self.rows.table.require(self.sources)
        steering = [name for _, name in self.emap.spec.roles() if name in self.rows.table]
        rows = self.rows.where(within, [*steering, *self.sources])
        if not rows.table.rows:
            raise DataError(
                f"{self.rows.table.origin} has no row from {moment_label(first)} through "
                f"{moment_label(last)}: {times.slots.column!r} runs from "
                f"{moment_label(times.first)} to {moment_label(times.last)}. Load those rows first."
            )
        return replace(self, rows=rows)

    def meets_training(self, start: datetime, end: datetime) -> bool:
        """Whether its times, or else `start` until `end`, overlap the training rows'."""
        if self.emap.dates is None:
            return False
        with suppress(DataError):
            times = self.times()
            return self.emap.dates.overlaps(times.first, times.last)
        return self.emap.dates.overlaps(*clock_span(start, end))


def open_batch(emap: EntropyMap, data: Any, engine: Engine = "local", **given: Any) -> Batch:
    """`given` are reading options, in place of the fit's."""
    reading = emap.spec.for_new_data(**given) if given else emap.reading
    plan = emap.plan_for(reading, {}) if given else emap.lookups
    return Batch(emap, open_rows(data, reading, engine, emap), plan, reading)


def training_batch(training: Training, fitted: Fitted) -> Batch:
    folded = fitted.refitted or fitted.emap
    plan = folded.plan_for(training.spec, fitted.fold_maps)
    # The fit may have found copies of rows, which share a fold.
    folds = training.folds and training.folds_by(folded.entities, training.folds.number)
    split = training.timeline.split if training.timeline else None
    return Batch(fitted.emap, training.rows, plan, training.spec, folds, split)


def stacked(parts: Sequence[Any]) -> Any:
    """The partitions of one table, as one: frames of one kind, or locations."""
    if all(map(is_location, parts)):
        return Files(parts) if parts[1:] else parts[0]
    if all(map(is_spark_frame, parts)):
        return reduce(lambda whole, part: whole.unionByName(part), parts)
    return stacked_frames(parts)


def check_encoded(
    emap: EntropyMap, table: Any, engine: Engine = "local", rows: int | None = None
) -> CheckReport:
    return check_table(emap, open_rows(table, Reading(), engine), rows)


def refuse_unpaired(X: Any, y: Any, rows: int, name: str = "y") -> None:
    """Rows pair by position, so two pandas objects must agree on their index. X has `rows`."""
    if len(y) != rows:
        raise DataError(
            f"X has {rows:,} rows and {name} has {len(y):,}. Pass a row for each value of {name}."
        )
    both_indexed = isinstance(X, pd.DataFrame) and isinstance(y, pd.Series | pd.DataFrame)
    if both_indexed and not X.index.equals(y.index):
        raise DataError(
            f"X and {name} have different indexes. Align them, or pass {name}.to_numpy() to pair "
            "by position."
        )
