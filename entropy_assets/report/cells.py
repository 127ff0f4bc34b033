"""One value as people read it: in the terminal, the Dagster UI and the report."""

from collections.abc import Mapping
from typing import Any


def cell_text(value: Any, form: str | None = None) -> str:
    """Nothing for a null. With no `form`, a number has thousands, or else four digits."""
    if value is None or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, Mapping):
        return ", ".join(f"{name} ({rows:,})" for name, rows in value.items())
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if isinstance(value, float):
        return format(value, form or (",.0f" if 1000 <= abs(value) < 1e15 else ".4g"))
    return format(value, form or ",") if form or type(value) is int else str(value)
