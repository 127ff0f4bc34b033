"""Years, quarters and months as people write them."""

import re

_YEAR = r"(?P<year>(?:19|20|21)\d\d)"
_MONTH = r"(?P<month>0?[1-9]|1[0-2])"
_QUARTER = r"[qt](?P<quarter>[1-4])"
_PERIODS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        _YEAR,
        _YEAR + r"(?P<month>0[1-9]|1[0-2])(?P<day>\d\d)?",
        _YEAR + r"(?:[-/_]|-?m)" + _MONTH,
        _YEAR + r"[.](?P<month>0[1-9]|1[0-2])",
        _MONTH + r"[-/.]" + _YEAR,
        _YEAR + r"[-/ ]?" + _QUARTER,
        _QUARTER + r"[-/ ]?" + _YEAR,
    )
]
MONTH_BEGINS = "jan|ene|feb|mar|apr|abr|may|jun|jul|aug|ago|sep|oct|nov|dec|dic"
_WORDED_MONTH = re.compile(rf"((?:{MONTH_BEGINS})[a-z]*)\.?[-/ ]?(\d\d|\d{{4}})", re.IGNORECASE)


def period_named(text: str) -> tuple[str, int] | None:
    """The first day of a year, quarter or month, as `dates` reads it, and its months.

    A day written as eight digits has none.
    """
    # The year may come first, as in 2026-Mar.
    if worded := _WORDED_MONTH.fullmatch(re.sub(r"^(\d{4})[-/ ]?(\D+)$", r"\2 \1", text)):
        return f"1 {worded[1]} {worded[2]}", 1
    match = next(filter(None, (form.fullmatch(text) for form in _PERIODS)), None)
    if match is None:
        return None
    parts = {name: int(digits) for name, digits in match.groupdict().items() if digits}
    month = parts.get("month", 3 * parts.get("quarter", 1) - 2)
    months = 0 if "day" in parts else 1 if "month" in parts else 3 if "quarter" in parts else 12
    return f"{parts['year']}-{month:02}-{parts.get('day', 1):02}", months
