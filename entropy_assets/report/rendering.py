"""Values as people read them, and the one place where users' text meets markup, escaped."""

from collections.abc import Mapping
from typing import Any

import jinja2


def _number(value: Any, form: str = ".3f") -> str:
    text = cell_text(value, form)
    if not text.startswith("-"):
        return text
    return f"−{text[1:]}" if text.strip("-0.%") else text[1:]


def p_value_text(value: float) -> str:
    return "< 0.0001" if value < 0.0001 else cell_text(value, ".2g")


def _without_control_codes(value: Any) -> Any:
    """XML forbids them, so one in a level would blank a whole chart."""
    return value.translate(_CONTROL_CODES) if type(value) is str else value


_CONTROL_CODES = dict.fromkeys(set(range(32)) - {9, 10, 13}, "\ufffd")


def cell_text(value: Any, form: str | None = None) -> str:
    """Nothing for a null. With no `form`, a number has thousands, or else four digits."""
    if value is None or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, Mapping):
        return ", ".join(f"{name} ({cell_text(own)})" for name, own in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    if isinstance(value, float):
        return format(value, form or (",.0f" if 1000 <= abs(value) < 1e15 else ".4g"))
    return format(value, form or ",") if form or type(value) is int else str(value)


_environment = jinja2.Environment(
    loader=jinja2.PackageLoader("entropy_assets.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
    finalize=_without_control_codes,
)
_environment.filters |= {"number": _number, "p_value": p_value_text}


def render(template: str, **context: Any) -> str:
    return _environment.get_template(template).render(**context)
