"""SQLite, where any column can hold text, and letters beyond ASCII have no case."""

from collections.abc import Sequence

from entropy_assets.database import macros
from entropy_assets.export.dialects.base import Dialect, escapes
from entropy_assets.spelling import capitals


class SQLite(Dialect):
    stored = {
        "number": "typeof({0}) <> 'text'",
        "datetime": False,
        "timestamp": False,
        "zoned": "{0} glob '*:*[Zz+-]*'",
        "float32": False,
        "fraction": "typeof({0}) = 'real'",
    }
    number = moment = timestamp = "{0}"
    failure = "json_extract('[]', {0})"
    parsed = {
        "number": "case when cast({1} as numeric) = {1} then cast({1} as numeric) end",
        "datetime": macros("export/sqlite").microseconds("trim({1})"),
    }
    trimmed = "trim({0}, char(" + escapes("{0}, ").removesuffix(", ") + "))"
    character = "char({0})"
    greatest = "max"
    infinity = "9e999"
    double = "real"
    fence = " limit -1 offset 0"
    exactly = "({0} collate binary)"
    most_columns = 2000

    def lowered(self, text: str, letters: str) -> str:
        return macros("export/sqlite").lowered(text, *map(self.text, capitals(letters)))

    def holds(self, text: str, patterns: Sequence[str]) -> str:
        return " or ".join(f"{text} glob {self.text(f'*{pattern}*')}" for pattern in patterns)
