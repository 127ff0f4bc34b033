"""How each SQL engine quotes names and text, and spells the few functions that encoding needs."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from entropy_assets.errors import OptionError, suggestion
from entropy_assets.model.slots import Number

_BLANKS = (9, 10, 13)
# dbt would run {{, {% and {#, and Spark would fill in ${…}, even inside a string.
_TEMPLATING = re.compile(r"(?<=\{)(?=[{%#])|(?<=\$)(?=\{)")


def _doubling_quotes(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


@dataclass(frozen=True)
class Dialect:
    """In the patterns, `{0}` stands for a column."""

    number: str  # null where it is NaN
    microseconds: str
    failure: str  # raises the message `{1}`
    moment: str = "{0}"
    timestamp: str = "timestamp {0}"
    double: str = "double"
    string: str = "text"
    trim: str = "trim"
    character: str = "chr"
    mark: str = '"'
    escaped: Callable[[str], str] = _doubling_quotes
    longest_name: int | None = None
    indexes_arrays: bool = False
    is_untyped: bool = (
        False  # any column can hold text, for which `number` and `microseconds` are null
    )
    # Spark compiles a whole step as one method, which the JVM only interprets if it is long. A function that Spark
    # cannot compile, around one expression, makes it compile each expression apart: five times faster.
    apart: str = "{0}"
    fence: str = ""  # keeps a step from being copied into every output that uses it

    def name(self, name: str) -> str:
        if self.longest_name and len(name.encode()) > self.longest_name:
            raise OptionError(
                f"The name {name!r} is over this database's {self.longest_name} bytes. Rename its column."
            )
        return self.mark + name.replace(self.mark, 2 * self.mark) + self.mark

    def text(self, text: str) -> str:
        return " || ".join(map(self.escaped, _TEMPLATING.split(text)))

    def cleaned_text(self, column: str) -> str:
        blanks = " || ".join(["' '", *(f"{self.character}({code})" for code in _BLANKS)])
        spaced = f"replace(cast({column} as {self.string}), {self.character}(160), ' ')"
        return f"nullif({self.trim}({spaced}, {blanks}), '')"

    def literal(self, value: Number) -> str:
        """A short decimal takes the type of what it is compared with. A long one must be read as a double."""
        text = repr(value)
        return (
            f"{text}e0" if isinstance(value, float) and len(text) > 15 and "e" not in text else text
        )


DUCKDB = Dialect(
    number="case when not isnan({0}) then {0} end",
    microseconds="epoch_us({0})",
    failure="error({1})",
    moment="make_timestamp(epoch_us({0}))",
)
SPARK = Dialect(
    # Through text, a float's 0.1 is 0.1.
    number="nanvl(cast(cast({0} as string) as double), null)",
    microseconds="if(typeof({0}) = 'timestamp', unix_micros(cast({0} as timestamp)), "
    "timestampdiff(microsecond, timestamp_ntz '1970-01-01 00:00:00', cast({0} as timestamp_ntz)))",
    failure="raise_error({1})",
    moment="cast({0} as timestamp_ntz)",
    timestamp="timestamp_ntz {0}",
    string="string",
    trim="btrim",
    mark="`",
    escaped=lambda text: "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'",
    indexes_arrays=True,
    apart="array_sort(array({0}))[0]",
)
DIALECTS = {
    "duckdb": DUCKDB,
    "postgres": Dialect(
        number="nullif(cast(cast({0} as text) as numeric), 'NaN')",
        microseconds="extract(epoch from {0}) * 1000000",
        failure="cast({1} || coalesce(cast({0} as text), '') as integer)",
        moment="to_timestamp(extract(epoch from {0})) at time zone 'UTC'",
        double="double precision",
        trim="btrim",
        escaped=lambda text: "E" * ("\\" in text) + _doubling_quotes(text.replace("\\", "\\\\")),
        longest_name=63,
        fence=" offset 0",
    ),
    "sqlite": Dialect(
        number="case when cast({0} as numeric) = {0} then cast({0} as numeric) end",
        microseconds="strftime('%s', {0}) * 1000000 + substr(strftime('%f', {0}), 4) * 1000",
        failure="json_extract('[]', {1})",
        timestamp="{0}",
        double="real",
        character="char",
        is_untyped=True,
    ),
    "spark": SPARK,
}


def dialect_named(name: str) -> Dialect:
    known = DIALECTS.get({"postgresql": "postgres"}.get(name.lower(), name.lower()))
    if known is None:
        raise OptionError(f"Unknown dialect {name!r}. {suggestion(name, DIALECTS)}")
    return known
