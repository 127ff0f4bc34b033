"""Every option and its default, defined once for every interface."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from itertools import islice
from textwrap import fill
from typing import Annotated, Any, Literal, Self

import numpy as np
import yaml
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_serializer,
    field_validator,
    model_validator,
)
from pydantic_core import to_jsonable_python

from entropy_assets.errors import OptionError, listing, suggestion
from entropy_assets.files import Location, as_path
from entropy_assets.model.slots import Slots
from entropy_assets.spelling import name_key, spelled_options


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


def refuse_repeats(column: str, what: str, items: Iterable[object]) -> None:
    if repeated := [item for item, times in Counter(items).items() if times > 1]:
        raise OptionError(
            f"Column {column!r} names the {what} {listing(repeated)} twice. Keep one."
        )


Kind = Literal["binary", "categorical", "high_cardinality", "continuous"]
Output = Literal["entropy", "woe", "group", "probability", "imputed"]
CutMethod = Literal["optimal", "median", "quantile", "chimerge", "mdlp", "tree", "search"]
Value = bool | int | float | str
Values = Annotated[tuple[Value, ...], BeforeValidator(listed)]
Names = Annotated[tuple[str, ...], BeforeValidator(listed)]

MOST_CATEGORIES = 500
MOST_SPEC_BYTES = 2_000_000

# These are no part of a version, and new rows do not inherit them.
_FINDING_THE_DATA = {"sheet", "table"}


class Options(BaseModel):
    """Immutable options whose mistakes come out as one readable `OptionError`."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False
    )

    def __init__(self, /, **options: Any) -> None:
        fields = type(self).model_fields
        for name in options:
            if name not in fields:
                misplaced = "columns" in fields and name in ColumnSpec.model_fields
                hint = f"Set it for a column, as in columns={{'age': {{{name!r}: …}}}}."
                raise OptionError(
                    f"Unknown option {name!r}. {hint if misplaced else suggestion(name, fields)}"
                )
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


class Reading(Options):
    """How text becomes values. These settle what a file leaves ambiguous."""

    missing_values: Names | None = Field(
        None,
        description="Texts that mean missing, in place of NA, N/A, NaN, NULL, None, ?, . and #N/A.",
    )
    sheet: str | None = Field(None, description="The sheet of a workbook; by default the first.")
    table: str | None = Field(
        None, description="The table or view in a DuckDB file, if it holds several."
    )
    decimal: Literal["auto", ".", ","] = Field(
        "auto", description="The decimal mark: auto, '.' or ','."
    )
    date_order: Literal["auto", "dmy", "mdy"] = Field(
        "auto", description="How to read 03/04/2026: auto, dmy or mdy."
    )

    def slots(self, name: str) -> Slots:
        """A column's slots before any is laid out: they say how it is read."""
        return Slots(name, missing_values=self.missing_values)


class Grouping(Options):
    """Options that hold for the whole table and that a column may override."""

    cuts: CutMethod | tuple[int | float | str, ...] = Field(
        "optimal",
        description="How continuous columns are cut: optimal, median, quantile, chimerge, mdlp, "
        "tree, "
        "search, or a list of cut points.",
    )
    criterion: Literal["entropy", "gain_ratio", "gini"] = Field(
        "entropy", description="What a tree split improves: entropy, gain_ratio or gini."
    )
    search_score: Literal["bic", "aic", "cv"] = Field(
        "bic", description="The goodness of fit that compares groupings: bic, aic or cv."
    )
    merge: Literal["chi2", "proportion", "none"] = Field(
        "chi2", description="How categories merge: chi2, proportion or none."
    )
    tolerance: float = Field(
        0.05,
        ge=0,
        le=1,
        description="The widest gap in class share that merge=proportion closes, 0 to 1.",
    )
    missing: Literal["auto", "separate", "merge"] = Field(
        "auto", description="Where missing values go: auto, separate or merge."
    )
    unseen: Literal["prior", "missing", "error"] = Field(
        "prior", description="What a value first met at scoring gets: prior, missing or error."
    )
    max_categories: Annotated[int, Field(ge=2, le=MOST_CATEGORIES)] | Literal["auto"] = Field(
        50, description=f"The most levels of a categorical column: 2 to {MOST_CATEGORIES}, or auto."
    )
    max_groups: int | None = Field(
        None,
        ge=1,
        le=1000,
        description="The most groups of observed values in a column, 1 to 1000.",
    )
    min_group_share: float = Field(
        0.0025,
        ge=0,
        le=0.5,
        description="The least share of the rows in a group of observed values, 0 to 0.5.",
    )
    alpha: float = Field(
        0.05, gt=0, le=1, description="The significance level of every test, above 0 up to 1."
    )
    smoothing: Annotated[float, Field(ge=0)] | Literal["auto"] = Field(
        "auto",
        description="Rows at the table's class mix added to each group: 0 or more, "
        "or auto to estimate it.",
    )


class ColumnSpec(Grouping):
    """An analyst's controls for one column."""

    kind: Kind | None = Field(
        None, description="One of binary, categorical, high_cardinality, continuous."
    )
    special: Values | dict[str, Values] = Field(
        (), description="Codes kept in groups of their own: a list, or names to lists."
    )
    groups: tuple[Annotated[tuple[Value | None, ...], BeforeValidator(listed)], ...] | None = Field(
        None,
        min_length=1,
        description="Fixed groups: a list of lists of levels; null stands for missing.",
    )
    order: Values | None = Field(
        None, description="The levels of an ordered category, lowest first."
    )
    monotonic: Literal["ascending", "descending", "auto"] | None = Field(
        None, description="The trend of the positive class: ascending, descending or auto."
    )
    reason: str | None = Field(None, description="Free text that says why, kept in the map.")

    @model_validator(mode="after")
    def _refuse_conflicts(self) -> Self:
        cut_here = "cuts" in self.model_fields_set
        fixed = len(self.groups or ()) or (
            len(self.cuts) + 1 if isinstance(self.cuts, tuple) else 0
        )
        conflicts = {
            "groups fixes levels, so it cannot go with cuts, monotonic or kind=continuous.": (
                self.groups and (cut_here or self.monotonic or self.kind == "continuous")
            ),
            f"cuts needs a continuous column, not kind={self.kind}. Drop one of the two.": (
                cut_here and self.kind not in (None, "continuous")
            ),
            "monotonic is solved inside cuts=optimal, and no other. Drop one of the two.": (
                self.monotonic and self.cuts != "optimal"
            ),
            f"{fixed} groups are fixed, but max_groups is {self.max_groups}. Raise it.": (
                self.max_groups and fixed > self.max_groups
            ),
        }
        if conflict := next(filter(conflicts.get, conflicts), None):
            raise OptionError(conflict)
        return self

    @property
    def overrides(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_unset=True)

    @property
    def asked_kind(self) -> Kind | None:
        """Levels, as "categorical", or intervals, as "continuous", if an option needs either."""
        if self.kind not in (None, "continuous") or self.groups or self.order:
            return "categorical"
        return "continuous" if self.kind or "cuts" in self.model_fields_set else None

    def special_codes(self, column: str) -> dict[str, tuple[str, ...]]:
        if isinstance(self.special, dict):
            named = {label: tuple(spelled_options(own)) for label, own in self.special.items()}
        else:
            named = {code: (code,) for code in spelled_options(self.special)}
        refuse_repeats(column, "special code", [code for own in named.values() for code in own])
        return named


class Roles(Options):
    """What each column of the table is for."""

    target: str | None = Field(None, description="The name of the class column.")
    features: Names | None = Field(
        None, description="The columns to encode; by default every other column."
    )
    exclude: Names = Field((), description="Columns to leave out.")
    keys: Names = Field(
        (),
        description="Columns that identify a row or customer: carried through, "
        "and kept in one fold.",
    )
    weight: str | None = Field(None, description="The name of a column of sampling weights.")
    positive: Value | None = Field(
        None,
        description="The class that woe, probability and monotonic refer to; by default the last.",
    )

    def roles(self) -> list[tuple[str, str]]:
        """Each column that steers a fit and is no feature, after its role."""
        keys = [("key", key) for key in self.keys]
        named = [("target", self.target), ("weight", self.weight), *keys]
        return [(role, name) for role, name in named if name]


class Spec(Reading, Grouping, Roles):
    outputs: Annotated[tuple[Output, ...], BeforeValidator(listed)] = Field(
        ("entropy", "woe"),
        min_length=1,
        description="What each feature becomes: any of entropy, woe, group, probability, imputed.",
    )
    stamp: bool = Field(
        False,
        description="Adds the column entropy_version to every encoded table: true or false.",
    )
    base: Literal["e", 2] = Field(
        "e", description="The base of the entropy: e for nats, 2 for bits."
    )
    # One fold would leave no rows to fit on.
    folds: Annotated[int, Field(ge=2, le=20)] | Annotated[int, Field(ge=0, le=0)] = Field(
        5, description="Folds for the training table, 2 to 20; 0 uses the full map."
    )
    interactions: (
        Literal["auto"]
        | tuple[Annotated[tuple[str, ...], Field(min_length=2, max_length=4)], ...]
        | None
    ) = Field(
        None,
        description="Extra columns from trees over several: auto, "
        "or lists of two to four column names.",
    )
    select_top: int | None = Field(
        None, ge=1, description="Keep only this many columns, by information gain."
    )
    select_min_gain: float | None = Field(
        None, ge=0, description="Keep only columns with at least this information gain, 0 or more."
    )
    max_redundancy: float = Field(
        0.8,
        ge=0,
        le=1,
        description="In selection, drop a column if a kept one tells more than this share of it, "
        "0 to 1.",
    )
    columns: dict[str, ColumnSpec] = Field(
        {}, description="Column names, each with its own options."
    )

    @field_validator("base", mode="before")
    @classmethod
    def _name_base(cls, base: Any) -> Any:
        return "e" if base == np.e else 2 if base in ("2", 2.0) else base

    @field_validator("outputs", "keys", "features", "exclude")
    @classmethod
    def _drop_repeats(cls, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return names and tuple(dict.fromkeys(names))

    @field_serializer("columns")
    def _overrides_only(self, columns: dict[str, ColumnSpec]) -> dict[str, Any]:
        return {name: column.overrides for name, column in columns.items()}

    @classmethod
    def load(cls, path: Location) -> "Spec":
        """Read the options from a YAML or JSON file."""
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
        return cls(**_plain(options))

    @property
    def selects(self) -> bool:
        return self.select_top is not None or self.select_min_gain is not None

    @property
    def nats_per_unit(self) -> float:
        return math.log(2) if self.base == 2 else 1.0

    def deciding_options(self, *, exclude_defaults: bool = False) -> dict[str, Any]:
        """As JSON, the options that bear on the map."""
        ordered = self.missing_values and tuple(sorted(set(self.missing_values)))
        return self.model_copy(update={"missing_values": ordered}).model_dump(
            mode="json", exclude=_FINDING_THE_DATA, exclude_defaults=exclude_defaults
        )

    def updated(self, **options: Any) -> "Spec":
        """With these options in place of its own. `columns` changes only those that it names."""
        if not options:
            return self
        own = self.model_dump()
        if isinstance(given := options.get("columns"), Mapping):
            named, ruled = ({name_key(str(name)) for name in of} for of in (given, self.columns))
            for name in given:
                if given[name] is None and name_key(str(name)) not in ruled:
                    raise OptionError(f"Column {name!r} has no rules to remove. Check its name.")
            others = {n: rules for n, rules in own["columns"].items() if name_key(n) not in named}
            options["columns"] = others | {n: r for n, r in given.items() if r not in (None, {})}
        return Spec(**{**own, **options})

    def for_new_data(self, **given: Any) -> Reading:
        """New data is read as the training data was, but for what is given."""
        inherited = self.model_dump(include=Reading.model_fields.keys() - _FINDING_THE_DATA)
        return Reading(**{**inherited, **given})

    def for_column(self, name: str | None) -> ColumnSpec:
        """The table's grouping options under the column's own, which alone count as `overrides`."""
        own = self.columns.get(name or "", _PLAIN_COLUMN)
        kept = own.model_fields_set | ({"cuts"} if own.monotonic else set())
        shared = {
            option: getattr(self, option) for option in Grouping.model_fields if option not in kept
        }
        return ColumnSpec.model_construct(own.model_fields_set, **{**dict(own), **shared})


_PLAIN_COLUMN = ColumnSpec()
Spec.__doc__ = f"""All the options of a fit, as keywords.

Options:
{Spec.documented()}

Under `columns`, a column takes those from `cuts` to `smoothing`, and:
{ColumnSpec.documented(without=Grouping.model_fields)}
"""
