"""Every option and its default, defined once for every interface."""

import codecs
import io
import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    BeforeValidator,
    Field,
    field_serializer,
    field_validator,
    model_validator,
)

from entropy_assets.errors import OptionError
from entropy_assets.files import Location
from entropy_assets.model.options import Options, listed, read_options, refuse_repeats
from entropy_assets.model.slots import Slots
from entropy_assets.model.window import Window
from entropy_assets.spelling import name_key, spelled_options

Kind = Literal["binary", "categorical", "high_cardinality", "continuous"]
Output = Literal["entropy", "woe", "group", "probability", "imputed"]
CutMethod = Literal["optimal", "median", "quantile", "chimerge", "mdlp", "tree", "search"]
Value = bool | int | float | str
Values = Annotated[tuple[Value, ...], BeforeValidator(listed)]
Names = Annotated[tuple[str, ...], BeforeValidator(listed)]

MOST_CATEGORIES = 500
UNNAMED_ENTITY = "entropy_entity"  # given as an array, and so in no table of new rows

# These are no part of a version, and new rows do not inherit them.
_FINDING_THE_DATA = {"sheet", "table"}


def _as_encoding(name: Any) -> str | None:
    try:
        return name and io.TextIOWrapper(io.BytesIO(), codecs.lookup(name).name).encoding
    except (LookupError, TypeError):
        raise ValueError from None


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
    encoding: Annotated[str | None, BeforeValidator(_as_encoding)] = Field(
        None,
        description="Of a text, Stata or SAS file, such as cp1251 or shift_jis. "
        "UTF-8, UTF-16 and Windows-1252 need none.",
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

    @field_validator("cuts", mode="before")
    @classmethod
    def _drop_open_ends(cls, cuts: Any) -> Any:
        """The first and the last interval are open anyway, but pandas.cut wants them said."""
        if not isinstance(cuts, list):
            return cuts
        return [cut for cut in cuts if str(cut).lower().lstrip("+-.") not in ("inf", "infinity")]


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
        description="Columns that identify a row or customer, carried through. "
        "Unless entity is set, it is inferred from them.",
    )
    entity: Names = Field(
        (),
        description="The column or columns of the customer, carried through. "
        "Its rows share a fold, and tests count them for what they are worth.",
    )
    time: str | None = Field(
        None,
        description="The column that says when a row's features were observed, carried through: "
        "a date, time, month or year.",
    )
    carry: Names = Field((), description="Other columns to pass through; they are no features.")
    weight: str | None = Field(None, description="The name of a column of sampling weights.")
    frequency: str | None = Field(
        None, description="The name of a column of row counts, in an aggregated table."
    )
    positive: Value | None = Field(
        None,
        description="The class that woe, probability and monotonic refer to; by default the last.",
    )

    def roles(self) -> list[tuple[str, str]]:
        """Each column that steers a fit or passes through, and is no feature, after its role."""
        named = {
            "carried column": self.carry,
            "key": self.keys,
            "entity": self.entity,
            "time": (self.time,),
            "weight": (self.weight,),
            "frequency": (self.frequency,),
            "target": (self.target,),
        }
        return [(role, name) for role, names in named.items() for name in names if name]

    @property
    def unread(self) -> list[str]:
        """The excluded columns that have no other role."""
        named = {name_key(name) for _, name in self.roles()}
        return [name for name in self.exclude if name_key(name) not in named]

    @property
    def identifying(self) -> tuple[str, ...]:
        """The columns that pass through for new rows."""
        names = (*self.keys, *self.entity, self.time, *self.carry)
        return tuple(dict.fromkeys(name for name in names if name and name != UNNAMED_ENTITY))

    @property
    def carried(self) -> tuple[str, ...]:
        """All the columns that pass through, if a table has them."""
        return tuple(dict.fromkeys(filter(None, (*self.identifying, self.frequency, self.target))))


class Spec(Reading, Grouping, Window, Roles):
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
        None, ge=1, description="Keep only this many columns, by their gain out of fold."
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

    @field_validator("outputs", "keys", "entity", "carry", "features", "exclude")
    @classmethod
    def _drop_repeats(cls, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return names and tuple(dict.fromkeys(names))

    @field_serializer("columns")
    def _overrides_only(self, columns: dict[str, ColumnSpec]) -> dict[str, Any]:
        return {name: column.overrides for name, column in columns.items()}

    @classmethod
    def load(cls, path: Location) -> "Spec":
        """Read the options from a YAML or JSON file."""
        return cls(**read_options(path))

    @classmethod
    def _instead_of(cls, unknown: str) -> str:
        if unknown in ColumnSpec.model_fields:
            return f"Set it for a column, as in columns={{'age': {{{unknown!r}: …}}}}."
        return super()._instead_of(unknown)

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
        # The fit's encoding is only tried after UTF-8, which a later export may well be in.
        names = Reading.model_fields.keys() - _FINDING_THE_DATA - {"encoding"}
        inherited = self.model_dump(include=names)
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
