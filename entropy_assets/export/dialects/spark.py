"""Spark SQL, for an exported SELECT and for the Spark engine."""

from collections.abc import Mapping, Sequence
from typing import Any

from entropy_assets.export.dialects.base import Dialect, escapes
from entropy_assets.spelling import PLAIN

# A time with a zone is left out, since a cast would drop the zone.
_ISO = "^[0-9][0-9][0-9][0-9]-[0-9]+-[0-9]+(?:[T ][0-9]+:[0-9:.]+)?$"


class Spark(Dialect):
    stored = {
        "number": "typeof({0}) <> 'string'",
        "datetime": "typeof({0}) <> 'string'",
        "timestamp": "typeof({0}) like 'timestamp%'",
        "zoned": "typeof({0}) = 'timestamp'",
        "float32": "typeof({0}) = 'float'",
        "fraction": "typeof({0}) rlike '^(float|double|decimal.*,[1-9].*)$'",
    }
    number = "nanvl(cast({0} as double), null)"
    exact_number: str | None = "if(isnan({0}), null, {0})"
    microseconds = (
        "if(typeof({0}) = 'timestamp', unix_micros(cast({0} as timestamp)), timestampdiff("
        "microsecond, timestamp_ntz '1970-01-01 00:00:00', cast({0} as timestamp_ntz)))"
    )
    moment = "timestampadd(microsecond, " + microseconds + ", timestamp_ntz '1970-01-01 00:00:00')"
    failure = "raise_error({0})"
    parsed = {
        "number": f"try_cast(regexp_extract({{0}}, '{PLAIN}', 0) as double)",
        "datetime": "timestampdiff(microsecond, timestamp_ntz '1970-01-01 00:00:00', "
        f"try_cast(regexp_extract({{0}}, '{_ISO}', 0) as timestamp_ntz))",
    }
    trimmed = "btrim({0}, '" + escapes(r"\u{0:04x}") + "')"
    character = "'\\u{0:04x}'"
    timestamp = "timestamp_ntz {0}"
    with_name = "transform(array({1}), {0} -> {2})[0]"
    item = "array({0})[{1}]"
    string, quote = "string", "`"
    # Spark compiles a whole step as one method, which the JVM only interprets if it is long. A
    # function that Spark cannot compile makes it compile each expression apart: five times faster.
    apart = "array_sort(array({0}))[0]"

    def lowered(self, text: str, letters: str) -> str:
        """Spark's `lower` gives these two by their context, or as two characters."""
        return f"lower(replace(replace({text}, 'İ', 'i'), 'Σ', 'σ'))"

    def holds(self, text: str, patterns: Sequence[str]) -> str:
        return f"rlike({text}, {self.text('|'.join(patterns))})"

    def mapped(self, subject: str, choices: Mapping[Any, str]) -> str:
        """Spark cannot plan a CASE of very many branches."""
        pairs = ", ".join(f"{key}, {choice}" for key, choice in choices.items())
        return f"try_element_at(map({pairs}), {subject})"

    def escaped(self, text: str) -> str:
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
