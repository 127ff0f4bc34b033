"""The spec: all the options of a fit together, for every interface."""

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
from entropy_assets.model.grouping import FEW_COLUMNS, PRESETS, ColumnSpec, FineColumn, Grouping
from entropy_assets.model.options import listed, read_options, write_options
from entropy_assets.model.reading import Reading
from entropy_assets.model.roles import Roles
from entropy_assets.model.scaling import Scaling
from entropy_assets.model.window import Window
from entropy_assets.spelling import name_key

Output = Literal["entropy", "woe", "group", "label", "probability", "mean", "imputed"]

# Each of these turns selection on.
SELECTING = ("select_top", "select_min_gain", "select_min_iv", "max_correlation", "max_psi")

_OUTPUTS_OF_AMOUNTS = ("entropy", "mean")
# These are no part of a version, and new rows do not inherit them.
_FINDING_THE_DATA = {"sheet", "table"}


def _as_scaling(given: Any) -> Any:
    return None if given is False else {} if given is True else given


class Spec(Reading, Grouping, Window, Roles):
    preset: Literal["scorecard", "textbook"] | None = Field(
        None,
        description="scorecard: woe alone, monotone, missing apart, at most 6 groups of at least "
        "5%. textbook: entropy alone, unsmoothed, missing apart. Other options win over it.",
    )
    outputs: Annotated[tuple[Output, ...], BeforeValidator(listed)] = Field(
        ("entropy", "woe"),
        min_length=1,
        description="What each feature becomes: any of entropy, woe, group, label, probability, "
        "mean, imputed. A continuous target has mean in place of woe.",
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
    select_min_iv: float | None = Field(
        None, ge=0, description="Keep only columns with at least this information value, 0 or more."
    )
    max_correlation: float | None = Field(
        None,
        ge=0,
        le=1,
        description="Drop a column whose weight of evidence correlates more than this with a "
        "stronger one's, 0 to 1.",
    )
    max_psi: float | None = Field(
        None,
        ge=0,
        description="With time, drop a column whose PSI in a period of the training rows is over "
        "this, 0 or more.",
    )
    max_redundancy: float = Field(
        0.8,
        ge=0,
        le=1,
        description="In selection, drop a column if a kept one tells more than this share of it, "
        "0 to 1.",
    )
    model: Annotated[Scaling | None, BeforeValidator(_as_scaling)] = Field(
        None,
        description="Groups the columns for a scorecard, which each version of a pipeline then "
        "has: true, or its scaling, such as {points: 600, odds: 50, pdo: 20}.",
    )
    columns: dict[str, ColumnSpec] = Field(
        {}, description="Column names, each with its own options."
    )

    @model_validator(mode="before")
    @classmethod
    def _fill_in_preset(cls, options: Any) -> Any:
        preset = dict(PRESETS.get(str(options.get("preset")), {}))
        if options.get("target_kind") == "continuous":
            preset.setdefault("outputs", _OUTPUTS_OF_AMOUNTS)
        if options.get("cuts", "optimal") != "optimal":
            preset.pop("monotonic", None)
        if options.get("preset") == "scorecard" and _as_scaling(options.get("model")) is not None:
            preset |= FEW_COLUMNS | ({} if options.get("time") else {"max_psi": None})
        return preset | options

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

    @model_validator(mode="after")
    def _refuse_model_without_folds(self) -> Self:
        if self.model and not self.folds:
            raise OptionError("A model is tuned and measured out of fold. Give 2 folds or more.")
        return self

    @model_validator(mode="after")
    def _refuse_what_needs_classes(self) -> Self:
        if self.target_kind != "continuous":
            return self
        groupings: list[Grouping] = [self, *self.columns.values()]
        needs_classes = {
            "no scorecard or points, which stand on the odds of a class. Fit a regression of your "
            "own on the encoded table": self.model,
            "no woe or probability, which are those of a class. Set outputs to mean": (
                {"woe", "probability"} & set(self.outputs)
            ),
            "no positive class; monotonic refers to its mean. Drop positive": (
                self.positive is not None
            ),
            "no events to count. Use min_group_share in place of min_group_events": any(
                own.min_group_events for own in groupings
            ),
        }
        if lacking := next(filter(needs_classes.get, needs_classes), None):
            raise OptionError(
                f"The target is continuous, and so has {lacking}. "
                "If it holds classes, set target_kind=classes."
            )
        return self

    @classmethod
    def load(cls, path: Location) -> Spec:
        """Read the options from a YAML or JSON file."""
        return cls(**read_options(path))

    def save(self, path: Location) -> None:
        """Write the options that are not defaults, as YAML that a person can edit."""
        write_options(path, self.chosen())

    def chosen(self) -> dict[str, Any]:
        """As JSON, the options that neither a default nor the preset gives."""
        names = ("preset", "model", "time", "target_kind")
        presetting = {name: getattr(self, name) for name in names}
        own, given = (spec.model_dump(mode="json") for spec in (self, Spec(**presetting)))
        given |= {name: Spec.model_fields[name].default for name in names}
        return {name: value for name, value in own.items() if value != given[name]}

    @classmethod
    def _instead_of(cls, unknown: str) -> str:
        if unknown in ColumnSpec.model_fields:
            return f"Set it for a column, as in columns={{'age': {{{unknown!r}: …}}}}."
        return super()._instead_of(unknown)

    @property
    def selects(self) -> bool:
        return any(getattr(self, name) is not None for name in SELECTING)

    @property
    def nats_per_unit(self) -> float:
        return math.log(2) if self.base == 2 else 1.0

    def deciding_options(self, *, exclude_defaults: bool = False) -> dict[str, Any]:
        """As JSON, the options that bear on the map.

        A preset does through those that it sets, and `target_kind` through the classes.
        """
        ordered = self.missing_values and tuple(sorted(set(self.missing_values)))
        return self.model_copy(update={"missing_values": ordered}).model_dump(
            mode="json",
            exclude={"preset", "target_kind", *_FINDING_THE_DATA},
            exclude_defaults=exclude_defaults,
        )

    def updated(self, **options: Any) -> Spec:
        """With these options in place of its own. `columns` changes only those that it names."""
        if not options:
            return self
        own: dict[str, Any] = {"columns": {}} | self.chosen()
        if isinstance(given := options.get("columns"), Mapping):
            named, ruled = ({name_key(str(name)) for name in of} for of in (given, self.columns))
            for name in given:
                if given[name] is None and name_key(str(name)) not in ruled:
                    raise OptionError(f"Column {name!r} has no rules to remove. Check its name.")
            others = {n: rules for n, rules in own["columns"].items() if name_key(n) not in named}
            options["columns"] = others | {n: r for n, r in given.items() if r not in (None, {})}
        return Spec(**{**own, **options})

    def for_continuous_target(self) -> Spec:
        """Outputs that were asked for stay, even if they are the default ones for classes."""
        asked = self.model_dump(include={"outputs"}, exclude_unset=True)
        return self.updated(target_kind="continuous", **asked)

    def for_new_data(self, **given: Any) -> Reading:
        """New data is read as the training data was, but for what is given."""
        # The fit's encoding is only tried after UTF-8, which a later export may well be in.
        names = Reading.model_fields.keys() - _FINDING_THE_DATA - {"encoding"}
        inherited = self.model_dump(include=names)
        return Reading(**{**inherited, **given})

    def for_column(self, name: str | None) -> ColumnSpec:
        """The table's grouping options under the column's own, which alone count as `overrides`."""
        own = self.columns.get(name or "", _PLAIN_COLUMN)
        # Cuts and a trend go together, so a column that names one takes neither from the table.
        is_own_way = own.monotonic or own.groups or own.cuts != "optimal"
        kept = own.model_fields_set | ({"cuts", "monotonic"} if is_own_way else set())
        shared = {
            option: getattr(self, option) for option in Grouping.model_fields if option not in kept
        }
        options = {**dict(own), **shared}
        is_steered = own.model_fields_set & {"cuts", "merge"} or any(
            options[option] != getattr(_PLAIN_COLUMN, option) for option in _STEERING
        )
        # Fine groups flatter a column of noise, and selection would keep it.
        if self.model is None or is_steered or self.selects:
            return ColumnSpec.model_construct(own.model_fields_set, **options)
        if options["missing"] == "auto":
            options["missing"] = "separate"
        return FineColumn.model_construct(own.model_fields_set, **options)


_PLAIN_COLUMN = ColumnSpec()
# With any of these set, the user has said how to group, and a model takes those groups.
_STEERING = (
    *("cuts", "merge", "groups", "monotonic", "alpha"),
    *("max_groups", "min_group_share", "min_group_events"),
)
Spec.__doc__ = f"""All the options of a fit, as keywords.

Options:
{Spec.documented()}

Under `columns`, a column takes those from `cuts` to `smoothing`, and:
{ColumnSpec.documented(without=Grouping.model_fields)}
"""
