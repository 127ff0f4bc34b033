"""The one place where users' text meets markup. Every template escapes it."""

from functools import cache
from typing import Any

import jinja2

from entropy_assets.report.cells import cell_text


def render(template: str, **context: Any) -> str:
    return _templates().get_template(template).render(**context)


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("entropy_assets.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_without_control_codes,
    )
    environment.filters["number"] = _number
    return environment


def _number(value: Any, form: str = ".3f") -> str:
    text = cell_text(value, form)
    return f"−{text[1:]}" if text.startswith("-") else text


def _without_control_codes(value: Any) -> Any:
    """XML forbids them, so one in a level would blank a whole chart."""
    return value.translate(_CONTROL_CODES) if type(value) is str else value


_CONTROL_CODES = dict.fromkeys(set(range(32)) - {9, 10, 13}, "\ufffd")
