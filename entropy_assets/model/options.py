"""What all sets of options share: plain values, one readable error, and a YAML file."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from itertools import islice
from textwrap import fill
from typing import Annotated, Any

import numpy as np
import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic_core import to_jsonable_python

from entropy_assets.drafts import write_text
from entropy_assets.errors import OptionError, listing, suggestion
from entropy_assets.files import Location, as_path

MOST_SPEC_BYTES = 2_000_000


def _plain(value: Any) -> Any:
    """As the values that JSON holds. A set is sorted, or its order would reach the version."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | BaseModel):
        items = [_plain(item) for item in value]
        return sorted(items, key=str) if isinstance(value, set | frozenset) else items
    if isinstance(value, np.number | np.bool_):
        return float(str(value)) if isinstance(value, np.floating) else value.item()
    return (
        to_jsonable_python(value, fallback=str)
        if isinstance(value, date | np.datetime64)
        else value
    )


def _items(value: Any) -> Iterator[Any]:
    """The values nested in a document."""
    waiting = [value]
    while waiting:
        yield (value := waiting.pop())
        waiting += (
            value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        )


def listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


Value = bool | int | float | str
Values = Annotated[tuple[Value, ...], BeforeValidator(listed)]
Names = Annotated[tuple[str, ...], BeforeValidator(listed)]


def refuse_repeats(column: str, what: str, items: Iterable[object]) -> None:
    if repeated := [item for item, times in Counter(items).items() if times > 1]:
        raise OptionError(
            f"Column {column!r} names the {what} {listing(repeated)} twice. Keep one."
        )


class Options(BaseModel):
    """Immutable options whose mistakes come out as one readable `OptionError`."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False
    )

    def __init__(self, /, **options: Any) -> None:
        fields = type(self).model_fields
        for name in options:
            if name not in fields:
                raise OptionError(f"Unknown option {name!r}. {self._instead_of(name)}")
        try:
            super().__init__(**_plain(options))
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0]) if problem["loc"] else ""
            if isinstance(cause := problem.get("ctx", {}).get("error"), OptionError):
                where = f"Column {problem['loc'][1]!r}: " if name == "columns" else ""
                raise OptionError(f"{where}{cause}") from None
            raise OptionError(
                f"Option {name!r} cannot be {options[name]!r}. {fields[name].description}"
            ) from None

    @classmethod
    def _instead_of(cls, unknown: str) -> str:
        return suggestion(unknown, cls.model_fields)

    @classmethod
    def documented(cls, *, without: Iterable[str] = ()) -> str:
        """Each option with its default and meaning, for a docstring."""
        entries = (
            fill(
                f"{name} (default {field.default!r}): {field.description}",
                width=92,
                initial_indent=" " * 4,
                subsequent_indent=" " * 8,
            )
            for name, field in cls.model_fields.items()
            if name not in without
        )
        return "\n".join(entries)


def read_options(path: Location) -> dict[str, Any]:
    try:
        with as_path(path).open("rb") as file:
            text = file.read(MOST_SPEC_BYTES + 1)
        options = yaml.safe_load(text) if len(text) <= MOST_SPEC_BYTES else None
    except OSError as error:
        raise OptionError(
            f"Cannot read the spec {path}: {error.strerror}. Check the path."
        ) from error
    except (yaml.YAMLError, RecursionError) as error:
        raise OptionError(f"The spec {path} is not valid YAML: {error}") from error
    # Aliases can make a small file stand for a vast one.
    if len(text) > MOST_SPEC_BYTES or list(
        islice(_items(options), MOST_SPEC_BYTES, MOST_SPEC_BYTES + 1)
    ):
        raise OptionError(
            f"The spec {path} is over the limit of {MOST_SPEC_BYTES:,} bytes. Is it a spec?"
        )
    if not isinstance(options, dict):
        raise OptionError(
            f"The spec {path} must hold `option: value` lines, such as `target: bad`."
        )
    return _plain(options)


def as_yaml(options: Mapping[str, Any]) -> str:
    """Each option on a line of its own, with a list of plain values on that line."""

    class Dumper(yaml.SafeDumper):
        def ignore_aliases(self, data: Any) -> bool:
            return True

    Dumper.add_representer(
        dict, lambda own, data: own.represent_mapping("tag:yaml.org,2002:map", data, False)
    )
    return yaml.dump(
        dict(options), Dumper=Dumper, allow_unicode=True, sort_keys=False, default_flow_style=None
    )


def write_options(path: Location, options: Mapping[str, Any]) -> None:
    text = as_yaml(options)
    if len(text.encode()) > MOST_SPEC_BYTES:
        raise OptionError(
            f"The spec is over the limit of {MOST_SPEC_BYTES:,} bytes for a file. "
            "Leave columns of very many levels out of to_spec, or use it without saving."
        )
    write_text(path, text)
