"""PostgreSQL 14 or later, on a database in UTF-8."""

import numpy as np

from entropy_assets.errors import OptionError
from entropy_assets.export.dialects.base import Dialect, escapes
from entropy_assets.spelling import PLAIN, Number, capitals, plain

_MOST_BYTES_IN_A_NAME = 63


class Postgres(Dialect):
    stored = {
        "number": "pg_typeof({0}) not in ('text'::regtype, 'varchar'::regtype, 'bpchar'::regtype)",
        "datetime": True,
        "timestamp": "pg_typeof({0}) in ('timestamp'::regtype, 'timestamptz'::regtype)",
        "zoned": "pg_typeof({0}) = 'timestamptz'::regtype",
        "float32": "pg_typeof({0}) = 'real'::regtype",
        "fraction": "pg_typeof({0}) in ('real'::regtype, 'float8'::regtype, 'numeric'::regtype)",
    }
    # A numeric is exact for every type, and a real becomes the decimal that it prints as.
    number = "nullif(cast(cast({0} as text) as numeric), 'NaN')"
    microseconds = "extract(epoch from {0}) * 1000000"
    moment = "to_timestamp(extract(epoch from {0})) at time zone 'UTC'"
    failure = "cast({0} as integer)"
    parsed = {"number": f"cast(substring({{0}} from '{PLAIN}') as numeric)"}
    trimmed = "btrim({0}, E'" + escapes(r"\u{0:04x}") + "')"
    composed = 'normalize({0} collate "C", NFC)'
    infinity = "cast('Infinity' as numeric)"
    double = "double precision"
    fence = " offset 0"
    exactly = '({0} collate "C")'
    most_columns = 1600

    def lowered(self, text: str, letters: str) -> str:
        """Under any collation but C, `lower` follows the server's language."""
        return f"translate(lower({text}), {', '.join(map(self.text, capitals(letters)))})"

    def name(self, name: str) -> str:
        if len(name.encode()) > _MOST_BYTES_IN_A_NAME:
            raise OptionError(
                f"The name {name!r} is over this database's {_MOST_BYTES_IN_A_NAME} bytes. "
                "Rename its column."
            )
        return super().name(name)

    def escaped(self, text: str) -> str:
        literal = super().escaped(text.replace("\\", "\\\\"))
        return f"E{literal}" if "\\" in text else literal

    def literal(self, value: Number, *, narrow: bool = False) -> str:
        return super().literal(plain(np.float32(value)) if narrow else value)
