"""Periods as spans of moments, lengths of time, and the calendar's sums.

A moment is microseconds since 1970.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.spelling import dates
from entropy_assets.spelling.dates import ENDS_IN_OFFSET
from entropy_assets.spelling.levels import TEXT, value_label
from entropy_assets.spelling.months import MONTH_BEGINS, period_named

DAY = 86_400_000_000


_MAY_BE_A_TIME = re.compile(
    rf"\d[-/.mqt]\d|[qt]\d\W?\d|\d\W[qt]\d|(?:{MONTH_BEGINS}).*\d\d", re.IGNORECASE
)
_LENGTH = re.compile(r"(\d{1,5}) ?(hour|day|week|month|quarter|year)s?", re.IGNORECASE)
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_MOST_YEARS = 200  # keeps every sum within the calendar


def are_dates(texts: pa.Array) -> list[bool]:
    """Whether each is one, read day first or month first."""
    return pc.coalesce(*dates.readings(texts).values()).is_valid().to_pylist()


def are_times(texts: pa.Array) -> bool:
    """Whether there are some, and all are dates, quarters or months. Digits alone may be codes."""
    listed = texts.to_pylist()
    if not listed or not all(_MAY_BE_A_TIME.search(text) for text in listed):
        return False
    return all(are_dates(first_days(listed)))


def first_days(texts: list[str]) -> pa.Array:
    """With each year, quarter and month written as its first day."""
    return pa.array([(period_named(text) or (text,))[0] for text in texts], TEXT)


def last_moment(text: str, zone: str | None = None) -> int | None:
    """Of a year, month or day; a time stands for itself. None if the text names no one moment.

    A time with an offset is put on the clock of `zone`, or else left on its own.
    """
    first_day, months = period_named(text.strip()) or (text.strip(), 0)
    offset = offset_in(first_day)
    written = first_day if zone else first_day.removesuffix(offset).strip()
    (moment,) = dates.named(pa.array([written], TEXT))
    if moment is None or not 1900 <= timestamp(moment).year < 2200:
        return None
    if offset and zone:
        moment = int(on_clock(np.array([moment]), zone)[0])
    if months:
        return moment_of(timestamp(moment) + pd.DateOffset(months=months)) - 1
    return end_of_day(moment) if moment % DAY == 0 else moment


def offset_in(text: str) -> str:
    """As it is written at the end of a time, such as Z or +01:00; empty if there is none."""
    found = re.search(ENDS_IN_OFFSET, text)
    return found[1] if found else ""


def end_of_month(moment: int) -> int:
    return end_of_day(moment_of(timestamp(moment) + pd.offsets.MonthEnd(0)))


def end_of_day(moment: int) -> int:
    return moment - moment % DAY + DAY - 1


def moment_label(moment: int) -> str:
    """A day's first and last moments both go by its date."""
    is_end = moment == end_of_day(moment)
    return value_label(moment + 1 - DAY if is_end else moment, "datetime")


def length_named(text: str) -> str | None:
    """In its one spelling, such as `3 months`."""
    match = _LENGTH.fullmatch(text.strip())
    if match is None:
        return None
    length = f"{int(match[1])} {match[2].lower()}{'' if int(match[1]) == 1 else 's'}"
    with suppress(ValueError, OverflowError):
        if timestamp(earlier(0, length)).year >= 1970 - _MOST_YEARS:
            return length
    return None


def earlier(moment: int, length: str | None) -> int:
    """Months before the end of a month is the end of a month, since snapshots are taken there."""
    if length is None:
        return moment
    number, unit = length.removesuffix("s").split()
    then = timestamp(moment)
    if unit not in _MONTHS_IN:
        return moment_of(then - pd.DateOffset(**{f"{unit}s": int(number)}))
    moved = then - pd.DateOffset(months=int(number) * _MONTHS_IN[unit])
    return moment_of(moved + pd.offsets.MonthEnd(0) if then.is_month_end else moved)


def on_clock(moments: np.ndarray, zone: str | None) -> np.ndarray:
    """Moments in UTC, as a zone's clocks show them."""
    return (
        pc.local_timestamp(pa.array(moments, pa.timestamp("us", zone))).cast(pa.int64()).to_numpy()
    )


def in_utc(ends: Sequence[int], zone: str | None) -> list[int]:
    """The last moments at which a zone's clocks show at most these."""
    if zone is None:
        return list(ends)
    shown = pa.array(ends, pa.timestamp("us"))
    zoned = pc.assume_timezone(shown, zone, ambiguous="latest", nonexistent="earliest")
    return zoned.cast(pa.int64()).to_pylist()


def clock_span(start: datetime, end: datetime) -> tuple[int, int]:
    """The first and the last moment from `start` until `end`, on their own clock."""
    first, after = (moment_of(pd.Timestamp(own.replace(tzinfo=None))) for own in (start, end))
    return first, after - 1


def timestamp(moment: int) -> pd.Timestamp:
    return pd.Timestamp(moment, unit="us").as_unit("us")


def moment_of(time: pd.Timestamp) -> int:
    return int(time.as_unit("us").asm8.view("i8"))
