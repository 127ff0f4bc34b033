"""SQL as text: the statements in `sql/`, their tuned constants, and quoting."""

import tomllib
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import jinja2

# An install puts the folder inside the package. In a checkout it stands beside it.
_PACKAGE = Path(__file__).parents[1]
FOLDER = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"

# sql/README.md gives the reason for each.
tuned = SimpleNamespace(**tomllib.loads((FOLDER / "tuned.toml").read_text(encoding="utf-8")))

_environment = jinja2.Environment(
    loader=jinja2.FileSystemLoader(FOLDER),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    auto_reload=False,
)
_environment.globals["tuned"] = tuned
# Jinja's own filter would also break lines at other characters, inside users' text.
_environment.filters["indent"] = lambda text, width: text.replace("\n", "\n" + " " * width)


def template(statement: str) -> jinja2.Template:
    return _environment.get_template(f"{statement}.sql")


@cache
def macros(file: str) -> Any:
    """A file's Jinja macros, as functions that return SQL."""
    return template(file).module


def quoted(name: str, mark: str = '"') -> str:
    return mark + name.replace(mark, 2 * mark) + mark


def string_literal(text: str) -> str:
    return quoted(text, "'")
