"""The flags that commands share. Most come from the fields of `Spec`, and so are defined once."""

from collections.abc import Callable
from typing import Any

import click
import yaml

from entropy_assets.core import ENGINES
from entropy_assets.errors import OptionError
from entropy_assets.files import as_path
from entropy_assets.model import Options, Spec
from entropy_assets.scorecard import DEFAULT_REASONS

_LISTS = ("features", "exclude", "keys", "entity", "carry", "outputs", "missing_values", "stop_on")
_HINTS = {
    "model": " Alone, after DATA, it means true.",
    "columns": " As YAML.",
    "interactions": " As 'age,region;income,debt', or YAML.",
}
_SWITCH: dict[str, Any] = {"is_flag": False, "flag_value": "true"}  # its value may be left out

PATH = click.types.FuncParamType(as_path)
PATH.name = "path"
engine_flag = click.option(
    "--engine", type=click.Choice(ENGINES), default="local", help="What touches the rows."
)
reasons_flag = click.option(
    "--reasons",
    default=DEFAULT_REASONS,
    show_default=True,
    help="How many a scorecard gives a row.",
)


def flags_of(model: type[Options]) -> Callable[[Any], Any]:
    def decorate(command: Any) -> Any:
        for name, field in reversed(model.model_fields.items()):
            default = ",".join(field.default) if isinstance(field.default, tuple) else field.default
            how = " Repeat the flag, or use commas." if name in _LISTS else _HINTS.get(name, "")
            how = " Alone, after DATA, it means true." if field.annotation is bool else how
            shown = f"  [default: {default}]" if default else ""
            spellings = dict.fromkeys([f"--{name.replace('_', '-')}", f"--{name}"])
            command = click.option(
                *spellings,
                name,
                multiple=name in _LISTS,
                help=f"{field.description}{how}{shown}",
                **(_SWITCH if field.annotation is bool or name == "model" else {}),
            )(command)
        return command

    return decorate


def spec_flags(command: Any) -> Any:
    return click.option(
        "--spec", metavar="FILE", help="A YAML file of options. Flags override it."
    )(flags_of(Spec)(command))


def given(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that were typed, as option values."""
    return {name: _value(name, typed) for name, typed in flags.items() if typed not in (None, ())}


def spec_from(spec: str | None, **flags: Any) -> Spec:
    return Spec.load(spec).updated(**given(flags)) if spec else Spec(**given(flags))


def _value(name: str, typed: Any) -> Any:
    if name in _LISTS:
        return [item.strip() for text in typed for item in text.split(",") if text]
    if name == "interactions" and typed != "auto" and not typed.startswith("["):
        return [[column.strip() for column in columns.split(",")] for columns in typed.split(";")]
    try:
        if name in ("cuts", "missing") and ":" in typed and typed.lstrip("{")[:1].isalpha():
            option, _, value = typed.strip("{}").partition(":")
            return {
                option.strip(): yaml.safe_load(value if name == "missing" else _bracketed(value))
            }
        if name == "cuts" and not typed.isalpha():
            return yaml.safe_load(_bracketed(typed))
        return yaml.safe_load(typed) if name in _HINTS else typed
    except yaml.YAMLError as error:
        raise OptionError(
            f"--{name} is not valid YAML: {typed!r}. Mend it, or put it in a --spec file."
        ) from error


def _bracketed(items: str) -> str:
    return f"[{items.strip('[] ')}]"
