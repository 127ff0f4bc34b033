"""What a database must spell for the SELECT. It holds no rule about values: the plan has those."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import batched
from typing import Any, ClassVar, Literal

from entropy_assets.database import macros, quoted, string_literal
from entropy_assets.spelling import BLANKS, Number

# "number" and "datetime" hold for whatever need not be parsed. "fraction" is any type that can
# hold one: floats, and decimals with a scale.
Stored = Literal["number", "datetime", "timestamp", "zoned", "float32", "fraction"]
Condition = str | bool  # as SQL, or already known

_ITEMS_IN_A_LINE = 8
# The SELECT is indented as it is built, so until it is whole this stands for a line break.
BREAK_IN_A_NAME = "\0"
# A control character is written by its code. And dbt would run {{, {% and {#, and Spark would
# fill in ${…}, even inside a string.
_APART = re.compile(
    r"(?<=\{)(?=[{%#])|(?<=\$)(?=\{)|(?<=.)(?=[\0-\x1f])|(?<=[\0-\x1f])(?=.)", re.DOTALL
)


class Dialect:
    """In the patterns, `{0}` stands for a column or an expression."""

    stored: ClassVar[Mapping[Stored, Condition]]  # whether a column is stored as that
    number: str  # of a column of numbers; null where it is NaN
    keeps_type = False  # whether `number` is of the column's own type
    exact_number: str | None = None  # the same, if `number` loses digits of vast whole numbers
    microseconds: str  # of a column of dates or times, since 1970 in UTC
    moment: str  # the same as a timestamp
    failure: str  # stops the query with the text `{0}`
    # For types that `stored` leaves in doubt: the trimmed text `{0}` of the column `{1}` as a
    # number or as microseconds, or null unless it is written plainly.
    parsed: ClassVar[Mapping[str, str]] = {}
    trimmed: str  # without `BLANKS` at either end
    composed: str | None = None  # in Unicode's NFC. Without it, `holds` is needed
    character = "chr({0})"
    greatest = "greatest"
    timestamp = "timestamp {0}"
    infinity = "cast('Infinity' as double)"
    double, string, quote = "double", "text", '"'
    apart = "{0}"  # wraps one expression of each step
    fence = ""  # keeps a step from being copied into every output that uses it
    exactly = "{0}"  # text that equals only the same characters, whatever its column's collation
    # `{2}`, in which the name `{0}` stands for `{1}`. It runs only for rows that need it.
    with_name = "(select {2}\nfrom (select {1} as {0}{fence}) as own)"
    item: str | None = None  # of the constants `{0}`, that at place `{1}`
    first_place = 0
    most_columns: int | None = None  # in a view, or in any step of a query

    def stored_as(self, column: str, stored: Stored) -> Condition:
        test = self.stored[stored]
        return test if isinstance(test, bool) else test.format(column)

    def as_number(self, column: str) -> str:
        return self.number.format(column)

    def lowered(self, text: str, letters: str) -> str:
        """Each character in lower case by itself. It need only be right if it gives `letters`."""
        return f"lower({text})"

    def holds(self, text: str, patterns: Sequence[str]) -> str:
        """Whether the text holds one of the patterns, each a run of sets such as [ab][c]."""
        raise NotImplementedError

    def mapped(self, subject: str, choices: Mapping[Any, str]) -> str:
        """The choice for the literal that `subject` equals, or else null."""
        whens = "".join(f"\n    when {key} then {choice}" for key, choice in choices.items())
        return f"case {subject}{whens}\nend"

    def pick(self, subject: str, choices: Mapping[int, str]) -> str:
        """The same, for a small whole number that is sure to have a choice."""
        if self.item is None:
            return self.mapped(subject, choices)
        first = min(choices)
        items = (choices.get(key, choices[first]) for key in range(first, max(choices) + 1))
        return self.item.format(listed(items), f"{subject} + {self.first_place - first}")

    def among(self, subject: str, literals: Sequence[str]) -> str:
        return f"{subject} in ({listed(literals)})"

    def members(self, subject: str, results: Mapping[str, object]) -> list[tuple[str, object]]:
        """A condition for each result, given literals with their results."""
        by_result = defaultdict(list)
        for literal, result in results.items():
            by_result[result].append(literal)
        return [(self.among(subject, own), result) for result, own in by_result.items()]

    def short_cut(self, text: str, results: Mapping[str, object]) -> str:
        """The result of the literal that `text` is, or null. It may pass over some of them."""
        return case(self.members(text, results), "null")

    def named(self, name: str, expression: str, body: str) -> str:
        return self.with_name.format(name, expression, body, fence=self.fence)

    def column(self, name: str) -> str:
        """A column of the user's table."""
        return self.name(name)

    def carried(self, name: str) -> str:
        """The same, as it is to pass through."""
        return self.column(name)

    def name(self, name: str) -> str:
        return quoted(name, self.quote).replace("\n", BREAK_IN_A_NAME)

    def text(self, text: str) -> str:
        return " || ".join(
            self.character.format(ord(part)) if "\0" <= part[:1] < " " else self.escaped(part)
            for part in _APART.split(text)
        )

    def escaped(self, text: str) -> str:
        return string_literal(text)

    def literal(self, value: Number, *, narrow: bool = False) -> str:
        """A short decimal is exact in every type. A long one must be read as a double."""
        if math.isinf(value):
            return self.infinity if value > 0 else f"-{self.infinity}"
        text = repr(value)
        return as_double(value) if isinstance(value, float) and (narrow or len(text) > 15) else text


def listed(items: Iterable[object]) -> str:
    lines = batched(map(str, items), _ITEMS_IN_A_LINE, strict=False)
    return ",\n        ".join(map(", ".join, lines))


def case(first: Sequence[tuple[str, object]], otherwise: object) -> str:
    """The result of the first condition that holds."""
    return macros("export/locate").locate(first, "", [], [otherwise]) if first else str(otherwise)


def as_double(value: float) -> str:
    return repr(value) if "e" in repr(value) else f"{value!r}e0"


def escapes(pattern: str, characters: str = BLANKS) -> str:
    """Characters that cannot be seen, each as `pattern` writes its code."""
    return "".join(pattern.format(ord(character)) for character in characters)
