"""DuckDB, which refuses text where numbers or dates were fitted."""

import re
from collections.abc import Mapping, Sequence

from entropy_assets.export.dialects.base import Dialect, escapes, listed

_BLANK = "[" + escapes(r"\x{{{{{0:x}}}}}") + "]"
_ONE_STRING = re.compile("'([^']|'')*'")  # and not several, joined
_LEAST_IN_AN_ENUM = 20


class DuckDB(Dialect):
    stored = {
        "number": True,
        "datetime": True,
        "timestamp": "typeof({0}) like 'TIMESTAMP%'",
        "zoned": "typeof({0}) = 'TIMESTAMP WITH TIME ZONE'",
        "float32": "typeof({0}) = 'FLOAT'",
        "fraction": "regexp_matches(typeof({0}), '^(FLOAT|DOUBLE|DECIMAL.*,[1-9].*)$')",
    }
    number = "nullif(+{0}, cast('NaN' as double))"  # the sign refuses text
    keeps_type = True
    microseconds = "epoch_us({0})"
    moment = "make_timestamp(epoch_us({0}))"
    failure = "error({0})"
    trimmed = f"regexp_replace({{0}}, '^{_BLANK}+|{_BLANK}+$', '', 'g')"
    composed = "nfc_normalize({0})"
    exactly = '({0} collate "C")'
    with_name = "list_transform([{1}], lambda {0}: {2})[1]"
    item: str = "[{0}][{1}]"
    first_place = 1

    def among(self, subject: str, literals: Sequence[str]) -> str:
        """DuckDB's `in` tries each literal in turn. A cast to an enum looks one up."""
        if len(literals) < _LEAST_IN_AN_ENUM or not all(map(_ONE_STRING.fullmatch, literals)):
            return super().among(subject, literals)
        return f"try_cast({subject} as enum({listed(literals)})) is not null"

    def short_cut(self, text: str, results: Mapping[str, object]) -> str:
        kept = {own: result for own, result in results.items() if _ONE_STRING.fullmatch(own)}
        if not kept or not all(isinstance(result, int) for result in kept.values()):
            return super().short_cut(text, results)
        place = f"cast(enum_code(try_cast({text} as enum({listed(kept)}))) as integer) + 1"
        return self.item.format(listed(kept.values()), place)
