"""Years of two digits. Each lies among a hundred years, which go by the first of them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

USUAL = 1969  # as in POSIX
UNKNOWN = 0

_ENDS_IN_SHORT_YEAR = (
    r"(?i)^(?P<start>\d\d?[-/]\d\d?[-/]|\d\d\.\d\d\.|\D*\d?\d?\D*[a-z]{3}\D*)(?P<year>\d\d)$"
)
_FIRST_IN_DOUBT = 30  # from 30 to 68, a year is as likely a birth as a maturity
_LEAST_GAP = 10  # empty years that show where a column's years begin
_STAND_INS = (1900, 2099)  # years up to the first and from the last mean "none" and "never"
_LEAST_DAYS_OF_A_MONTH = 20


def written_out(days: pa.Array, first_year: int) -> pa.Array:
    parts = pc.extract_regex(days, _ENDS_IN_SHORT_YEAR)
    is_short = parts.is_valid()
    whole = [
        f"{own['start']}{first_year + (int(own['year']) - first_year) % 100}"
        for own in parts.filter(is_short).to_pylist()
    ]
    return pc.replace_with_mask(days, is_short, pa.array(whole, days.type))


def short_years(days: pa.Array) -> list[int]:
    """The distinct ones, rising."""
    parts = pc.extract_regex(days, _ENDS_IN_SHORT_YEAR).drop_null()
    return sorted(map(int, pc.unique(parts.field("year")).to_pylist()))


def from_short_years(years: list[int]) -> int:
    """The years begin after their widest gap: 45 to 99 and 00 to 04 are 1945 to 2004."""
    in_doubt = [_FIRST_IN_DOUBT <= year < USUAL % 100 for year in years]
    if not any(in_doubt):
        return USUAL
    gaps = np.diff(years, prepend=years[-1] - 100)
    if all(in_doubt) or gaps.max() <= _LEAST_GAP:
        return UNKNOWN
    first = years[gaps.argmax()]
    is_recent = first == years[0] and years[-1] < USUAL % 100
    return (2000 if is_recent else 1900) + first


def around(moments: np.ndarray) -> int:
    """The usual hundred years if these lie well within them, and else those centred on these."""
    years = moments.astype("datetime64[us]").astype("datetime64[Y]").astype(int) + 1970
    years = years[(years > _STAND_INS[0]) & (years < _STAND_INS[1])]
    if not len(years):
        return USUAL
    first, last = int(years.min()), int(years.max())
    if last - first >= 100:
        return UNKNOWN
    return min((first + last + 1) // 2 - 50, max(USUAL, last - 99))


def year_may_lead(days: pa.Array) -> bool:
    """As in 21-02-03 to 24-12-30: a few high values come first, and many possible days last."""
    shape = r"^(1[3-9]|[23]\d)[-/.](0\d|1[0-2])[-/.]([0-2]\d|3[01])$"
    if pc.match_substring_regex(days, shape).false_count:
        return False
    first, last = (pc.utf8_slice_codeunits(days, at, at + 2) for at in (0, 6))
    return bool(pc.count_distinct(first).as_py() < pc.count_distinct(last).as_py())


def may_lack_years(days: pa.Array) -> bool:
    """As in Jan 15, or Jan-01 to Dec-31. A spreadsheet writes a month and its year as Dec-21."""
    if pc.match_substring_regex(days, r"(?i)^[a-z]+\W*(0[1-9]|[12]\d|3[01])$").false_count:
        return False
    if pc.match_substring_regex(days, r"[-/'’]").false_count:
        return True
    numbers = short_years(days)
    return len(numbers) >= _LEAST_DAYS_OF_A_MONTH and numbers[-1] >= _FIRST_IN_DOUBT
