"""Dates and times as people write them, read as microseconds since 1970 in UTC."""

import re
from contextlib import suppress
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

ORDERS = ("dmy", "mdy")

_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
)
_MONTHS = {
    name[:length]: number
    for names in _MONTH_NAMES
    for number, name in enumerate(names.split(), start=1)
    for length in (3, 4, None)
}
_NAME = r"(?P<m>[a-z]{3,10})\.?"
_YEAR = r"(?P<y>\d{4}|\d\d)"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th)?"
_SPELLINGS = [
    re.compile(spelling)
    for spelling in (
        r"(?P<y>\d{4})([-/.])(?P<m>\d\d?)\2(?P<d>\d\d?)",
        rf"(?P<first>\d\d?)([-/])(?P<second>\d\d?)\2{_YEAR}",
        r"(?P<first>\d\d?)\.(?P<second>\d\d?)\.(?P<y>\d{4})",
        r"(?P<first>\d\d)\.(?P<second>\d\d)\.(?P<y>\d\d)",
        rf"(?:[a-z]+, )?{_DAY}(?: de |[-/. ]*){_NAME}(?: del? |[-/, ]*){_YEAR}",
        rf"(?:[a-z]+, )?{_NAME} {_DAY},? (?P<y>\d{{4}})",
        r"(?P<y>(?:19|20)\d\d)-(?P<m>\d\d)",
        rf"{_NAME}[- ](?P<y>\d{{4}})",
    )
]
_DAY_AND_TIME = r"^(?P<day>.*?)(?:(?:[T:]|,? +)(?P<time>\d\d?:\d\d.*))?$"
_TIME = re.compile(
    r"(?P<h>\d\d?):(?P<m>[0-5]\d)(?::(?P<s>[0-5]\d)(?:[.,](?P<fraction>\d+))?)?\s*(?:(?P<half>[ap])\.?\s?m\.?)?"
    r"\s*(?:z|utc|(?P<sign>[+-])(?P<zone_h>\d\d):?(?P<zone_m>\d\d)?)?"
)
_EPOCH = date(1970, 1, 1)
_MICROSECONDS_IN_DAY = 86_400_000_000


def readings(text: pa.Array) -> dict[str, pa.Array]:
    """The values read day first and month first; null where that reading is no date."""
    if pc.all(pc.match_substring_regex(text, r"^\d{4}-\d\d-\d\d"), min_count=0).as_py():
        for iso in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
            with suppress(pa.ArrowInvalid):
                return dict.fromkeys(ORDERS, text.cast(iso).cast(pa.int64()))
    parts = pc.extract_regex(text, _DAY_AND_TIME)
    # Days and times repeat, so each is parsed once.
    days, times = (
        pc.dictionary_encode(pc.utf8_lower(pc.struct_field(parts, name)))
        for name in ("day", "time")
    )
    offsets = pa.array([_time(each) for each in times.dictionary.to_pylist()], pa.int64()).take(
        times.indices
    )
    return {
        order: pc.add(
            pa.array([_day(each, order) for each in days.dictionary.to_pylist()], pa.int64()).take(
                days.indices
            ),
            offsets,
        )
        for order in ORDERS
    }


def year_may_lead(text: pa.Array) -> bool:
    """As in 21-02-03 to 24-12-30: a few high values come first, and many that could be days last."""
    if pc.match_substring_regex(
        text, r"^(1[3-9]|[23]\d)[-/.](0\d|1[0-2])[-/.]([0-2]\d|3[01])\b"
    ).false_count:
        return False
    first, last = (
        pc.count_distinct(pc.utf8_slice_codeunits(text, at, at + 2)).as_py() for at in (0, 6)
    )
    return bool(first < last)


def _day(text: str, order: str) -> int | None:
    found = next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None)
    if found is None:
        return None
    fields = found.groupdict()
    if "first" in fields:
        fields |= dict(zip(order, (fields["first"], fields["second"]), strict=False))
    year = int(fields["y"])
    if len(fields["y"]) == 2:
        year += 2000 if year < 69 else 1900
    try:
        day = date(year, _MONTHS.get(fields["m"]) or int(fields["m"]), int(fields.get("d", 1)))
    except ValueError:
        return None
    return (day - _EPOCH).days * _MICROSECONDS_IN_DAY


def _time(text: str) -> int | None:
    if not text:
        return 0
    found = _TIME.fullmatch(text)
    if found is None or int(found["h"]) > 23:
        return None
    hour = int(found["h"]) % 12 + 12 * (found["half"] == "p") if found["half"] else int(found["h"])
    zone = (60 * int(found["zone_h"] or 0) + int(found["zone_m"] or 0)) * (
        -1 if found["sign"] == "-" else 1
    )
    seconds = (60 * hour + int(found["m"]) - zone) * 60 + int(found["s"] or 0)
    return seconds * 1_000_000 + int((found["fraction"] or "").ljust(6, "0")[:6])
