"""Dates and times as people write them, read as microseconds since 1970 in UTC."""

from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.database import statistics_session
from entropy_assets.spelling import centuries, numbers
from entropy_assets.spelling.months import MONTH_BEGINS, period_named
from entropy_assets.spelling.numbers import Number

ORDERS = ("dmy", "mdy")
ENDS_IN_OFFSET = r"(?i):\d\d.*?(z|utc|gmt|[+-]\d\d(?::?\d\d)?)\s*$"
UTC = "UTC"
NO_ZONE = ""
OFFSETS = "offsets"  # such as -05:00, which name no zone

_DAY_AND_TIME = r"^(?P<day>.*?)(?:(?:[T:]|,? +)(?P<time>\d\d?:\d\d.*))?$"
# Text with nothing like a day in it needs no query.
_MAY_BE_A_DAY = rf"(?i)\d[-/.]\d+[-/.]\d|({MONTH_BEGINS}).*\d{{4}}$"
# Digits alone, and 2021.12, are numbers.
MAY_BE_A_PERIOD = (
    r"(?i)^(\d{4}[-/_ ]?[a-z]\w*|\d{4}[-/_]\d\d?|\d\d?[-/]\d{4}|[qt]\d\W?\d{4}"
    rf"|({MONTH_BEGINS})[a-z]*\W*\d\d(\d\d)?)$"
)
_YEAR = r"(19|20)\d\d"
_LOOKS_LIKE_A_DATE = "(?i)" + "|".join(
    (
        rf"^{_YEAR}(-?W\d\d(-?\d)?$|[-/.]\d\d?[-/.]\d\d?(\s|T|$)|年)",
        rf"^\d\d?[-/.]\d\d?[-/.]{_YEAR}(\s|T|$)",
        rf"^(\w+,? )?\d\d?\W+[^\d\s]{{3,10}}\W+{_YEAR}(\s|$)",
        rf"^\d\d?[- ]({MONTH_BEGINS})$",
        rf"\d:\d\d.*\b{_YEAR}\b|\b{_YEAR}.*\d:\d\d|^\d+:\d\d:\d\d$",
    )
)
_CLOCK = r"(?i)^\d\d?:\d\d[\d:.,]*\s*([ap]\W*m\.?)?$"
_NAMES_OF_UTC = ("UTC", "Etc/UTC", "GMT", "Etc/GMT", "Z", "+00:00")


def readings(text: pa.Array) -> dict[str, pa.Array]:
    """The values read day first and month first; null where that reading is no date."""
    if (moments := plainly(text)) is not None:
        return dict.fromkeys(ORDERS, moments.cast(pa.int64()))
    return readings_of(*days_and_times(text), centuries.USUAL)


def readings_of(
    days: pa.DictionaryArray, times: pa.DictionaryArray, first_year: int
) -> dict[str, pa.Array]:
    """A year of two digits lies in the hundred that begin with `first_year`."""
    written = centuries.written_out(_with_first_days(days.dictionary), first_year)
    if not pc.match_substring_regex(written, _MAY_BE_A_DAY).true_count:
        return dict.fromkeys(ORDERS, pa.nulls(len(days), pa.int64()))
    with statistics_session() as database:
        database.register(
            days=pa.table({"written": written}), times=pa.table({"written": times.dictionary})
        )
        midnights = database.query("scan/days")
        since = database.query("scan/times")["since_midnight"].take(times.indices)
    return {
        order: pc.add(midnights[order].take(days.indices), since).combine_chunks()
        for order in ORDERS
    }


def plainly(text: pa.Array) -> pa.Array | None:
    """The quick way, for ISO text: timestamps that have a zone if the text has."""
    if not pc.match_substring_regex(text, r"^\d{4}-\d\d-\d\d").false_count:
        for iso in (pa.timestamp("us"), pa.timestamp("us", UTC)):
            with suppress(pa.ArrowInvalid):
                return text.cast(iso)
    return None


def named(texts: pa.Array) -> list[int | None]:
    """The moment that each level or option names, if it names just one."""
    day_first, month_first = readings(texts).values()
    is_ambiguous = pc.not_equal(day_first, month_first).fill_null(False)
    return pc.if_else(is_ambiguous, None, pc.coalesce(day_first, month_first)).to_pylist()


def number_or_clock(text: str) -> Number | None:
    """The number that an option names, with a time of day as its seconds."""
    if ":" not in text:
        return numbers.named(text)
    return numbers.whole_if_possible(seconds_of_day(pa.array([text]))[0].as_py())


def look_like_dates(text: pa.Array) -> pa.Array:
    """Also in forms that `readings` cannot read."""
    return pc.match_substring_regex(text, _LOOKS_LIKE_A_DATE)


def seconds_of_day(text: pa.Array) -> pa.Array:
    """Null where the text is no time of day."""
    clocks = pc.if_else(pc.match_substring_regex(text, _CLOCK), text, None)
    if clocks.null_count == len(clocks):
        return pa.nulls(len(text), pa.float64())
    moments = readings(pc.utf8_replace_slice(clocks, 0, 0, "1970-01-01 "))["dmy"]
    return pc.divide(moments.cast(pa.float64()), 1e6)


def zone_named(stored: str | None) -> str:
    return UTC if stored in _NAMES_OF_UTC else stored or NO_ZONE


def zone_of(times: pa.Array) -> str:
    """Of times of day, or whole moments, as they are written."""
    zoned = times.filter(pc.match_substring_regex(times, ENDS_IN_OFFSET))
    if not len(zoned):
        return NO_ZONE
    in_utc = pc.match_substring_regex(zoned, r"(?i)(z|utc|gmt|[+-]00(:?00)?)\s*$")
    return OFFSETS if in_utc.false_count else UTC


def days_and_times(text: pa.Array) -> tuple[pa.DictionaryArray, pa.DictionaryArray]:
    """Days and times repeat, so each is parsed once."""
    parts = pc.extract_regex(text, _DAY_AND_TIME)
    days, times = pc.struct_field(parts, "day"), pc.struct_field(parts, "time")
    return days.dictionary_encode(), times.dictionary_encode()


def _with_first_days(days: pa.Array) -> pa.Array:
    """A month or a quarter stands for its first day."""
    is_period = pc.match_substring_regex(days, MAY_BE_A_PERIOD)
    firsts = [(period_named(day) or (day,))[0] for day in days.filter(is_period).to_pylist()]
    return pc.replace_with_mask(days, is_period, pa.array(firsts, days.type))
