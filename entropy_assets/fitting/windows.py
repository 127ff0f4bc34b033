"""Parts the rows by their time: those that train, those held out, and the rest."""

from dataclasses import dataclass

from entropy_assets.contract import Rows, Sample, Strata, View
from entropy_assets.errors import DataError, OptionError
from entropy_assets.model import SPLITS, Dates, Spec
from entropy_assets.spelling.periods import moment_label
from entropy_assets.times import Times, read_times


@dataclass(frozen=True)
class Timeline:
    """The views are None where the options leave every row to train, or hold none out."""

    times: Times
    bounds: tuple[int | None, int, int, int]  # as `Spec.bounds` gives them
    split: View | None = None
    training: View | None = None
    holdout: View | None = None

    def holds_out(self, dates: Dates) -> bool:
        """Whether the holdout meets the training rows of a fit with those dates."""
        _, trained, mature, _ = self.bounds
        return bool(self.holdout) and dates.overlaps(trained + 1, mature)

    def dates(self, counted: Sample) -> Dates:
        before, trained, mature, as_of = self.bounds
        first, last = self.times.span_in(counted)
        return Dates(
            as_of=moment_label(as_of),
            train_after=None if before is None else moment_label(before),
            train_through=moment_label(trained),
            holdout_through=moment_label(mature) if self.holdout else None,
            first=moment_label(first),
            last=moment_label(last),
        )


def timeline_of(rows: Rows, spec: Spec) -> Timeline | None:
    if spec.time is None:
        if spec.is_windowed:
            raise OptionError(
                "as_of, label_delay, holdout and window choose rows by their time. "
                "Set time to the column that says when each row was observed."
            )
        if spec.max_psi is not None:
            raise OptionError(
                "max_psi compares periods. Set time to the column that says when each row was "
                "observed."
            )
        return None
    times = read_times(rows, spec.time, spec)
    before, trained, mature, _ = bounds = times.bounds(spec)
    if not spec.is_windowed:
        return Timeline(times, bounds)

    stretches = [
        (before, "unused"),
        (trained, "train"),
        (mature if spec.holdout else None, "holdout"),
    ]
    closed = [(end, SPLITS.index(name)) for end, name in stretches if end is not None]
    ends, places = zip(*closed, strict=True)
    split = times.parted(ends, [*places, SPLITS.index("unused")])
    (tally,) = rows.sample(Strata()).tally([[split]])
    held = dict(zip(SPLITS, tally.rows.sum(axis=(1, 2)), strict=False))
    if not held["train"]:
        raise _empty("training window", before, trained, times, "Lengthen window, shorten")
    if spec.holdout and not held["holdout"]:
        raise _empty("holdout", trained, mature, times, "Change")
    holdout = times.between(trained, mature) if spec.holdout else None
    return Timeline(times, bounds, split, times.between(before, trained), holdout)


def _empty(what: str, after: int | None, through: int, times: Times, verb: str) -> DataError:
    start = "" if after is None else f"after {moment_label(after)} "
    return DataError(
        f"The {what}, {start}through {moment_label(through)}, holds no row: "
        f"{times.slots.column!r} runs from {moment_label(times.first)} to "
        f"{moment_label(times.last)}. {verb} holdout or label_delay, or move as_of."
    )
