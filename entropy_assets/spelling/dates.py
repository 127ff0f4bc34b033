"""Dates and times as people write them, read as microseconds since 1970 in UTC."""

from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.database import statistics_session

ORDERS = ("dmy", "mdy")

_DAY_AND_TIME = r"^(?P<day>.*?)(?:(?:[T:]|,? +)(?P<time>\d\d?:\d\d.*))?$"
# Text with nothing like a day in it needs no query.
_MAY_BE_A_DAY = r"(?i)\d[-/.]\d+[-/.]\d|\d{4}-\d\d|\d.*[a-z]{3}.*\d\d$|[a-z]{3}.*[- ]\d{4}$"


def readings(text: pa.Array) -> dict[str, pa.Array]:
    """The values read day first and month first; null where that reading is no date."""
    if not pc.match_substring_regex(text, r"^\d{4}-\d\d-\d\d").false_count:
        for iso in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
            with suppress(pa.ArrowInvalid):
                return dict.fromkeys(ORDERS, text.cast(iso).cast(pa.int64()))
    parts = pc.extract_regex(text, _DAY_AND_TIME)
    # Days and times repeat, so each is parsed once.
    days, times = (pc.struct_field(parts, name).dictionary_encode() for name in ("day", "time"))
    if not pc.match_substring_regex(days.dictionary, _MAY_BE_A_DAY).true_count:
        return dict.fromkeys(ORDERS, pa.nulls(len(text), pa.int64()))
    with statistics_session() as database:
        database.register(
            days=pa.table({"written": days.dictionary}),
            times=pa.table({"written": times.dictionary}),
        )
        midnights = database.query("scan/days")
        since = database.query("scan/times")["since_midnight"].take(times.indices)
    return {
        order: pc.add(midnights[order].take(days.indices), since).combine_chunks()
        for order in ORDERS
    }


def named(texts: pa.Array) -> list[int | None]:
    """The moment that each level or option names, if it names just one."""
    day_first, month_first = readings(texts).values()
    is_ambiguous = pc.not_equal(day_first, month_first).fill_null(False)
    return pc.if_else(is_ambiguous, None, pc.coalesce(day_first, month_first)).to_pylist()


def year_may_lead(text: pa.Array) -> bool:
    """As in 21-02-03 to 24-12-30: a few high values come first, and many possible days last."""
    shape = r"^(1[3-9]|[23]\d)[-/.](0\d|1[0-2])[-/.]([0-2]\d|3[01])\b"
    if pc.match_substring_regex(text, shape).false_count:
        return False
    first, last = (pc.utf8_slice_codeunits(text, at, at + 2) for at in (0, 6))
    return bool(pc.count_distinct(first).as_py() < pc.count_distinct(last).as_py())
