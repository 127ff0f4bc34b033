"""SQLite, where any column can hold text, and letters beyond ASCII have no case."""

from collections.abc import Sequence

from entropy_assets.database.templates import macros
from entropy_assets.export.dialects.base import Dialect, escapes
from entropy_assets.spelling import letters as unicode


class SQLite(Dialect):
    stored = {
        "number": "typeof({0}) <> 'text'",
        "datetime": False,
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
    infinity = "9e999"
    double = "real"
    fence = " limit -1 offset 0"

    def lowered(self, text: str, letters: str) -> str:
        capitals = unicode.capitals(letters)
        pairs = (self.text("".join(side)) for side in (capitals, capitals.values()))
        return macros("export/sqlite").lowered(text, *pairs) if capitals else f"lower({text})"

    def holds(self, text: str, runs: Sequence[unicode.Run]) -> str:
        patterns = ("".join(f"[{each}]" for each in run) for run in runs)
        return " or ".join(f"{text} glob {self.text(f'*{pattern}*')}" for pattern in patterns)
