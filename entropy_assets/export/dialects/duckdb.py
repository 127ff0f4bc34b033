"""DuckDB, which refuses text where numbers or dates were fitted."""

from entropy_assets.export.dialects.base import Dialect, escapes

_BLANK = "[" + escapes(r"\x{{{{{0:x}}}}}") + "]"


class DuckDB(Dialect):
    stored = {
        "number": True,
        "datetime": True,
        "timestamp": "typeof({0}) like 'TIMESTAMP%'",
        "zoned": "typeof({0}) = 'TIMESTAMP WITH TIME ZONE'",
        "float32": "typeof({0}) = 'FLOAT'",
        "fraction": "regexp_matches(typeof({0}), '^(FLOAT|DOUBLE|DECIMAL.*,[1-9].*)$')",
    }
    number = "case when not isnan({0}) then {0} end"
    microseconds = "epoch_us({0})"
    moment = "make_timestamp(epoch_us({0}))"
    failure = "error({0})"
    trimmed = f"regexp_replace({{0}}, '^{_BLANK}+|{_BLANK}+$', '', 'g')"
    composed = "nfc_normalize({0})"
