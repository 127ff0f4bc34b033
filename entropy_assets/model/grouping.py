"""The options that say how a column is grouped, and the presets that bundle them."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from entropy_assets.errors import OptionError
from entropy_assets.model.groups import Kind, Record
from entropy_assets.model.options import Options, Value, Values, listed, refuse_repeats
from entropy_assets.spelling import spelled_options

CutMethod = Literal["optimal", "median", "quantile", "chimerge", "mdlp", "tree", "search"]
Trend = Literal["ascending", "descending", "auto", "peak", "valley"]
Bound = int | float | str | None
# For each column that a leaf asks about, what it allows: levels, [low, high], or null for missing.
Leaf = dict[str, Annotated[tuple[Value | tuple[Bound, Bound] | None, ...], BeforeValidator(listed)]]

MOST_CATEGORIES = 500
ANY_OTHER = "(any other)"  # stands for the levels that are not listed
PRESETS: dict[str, dict[str, Any]] = {
    "scorecard": {
        "outputs": ("woe",),
        "monotonic": "auto",
        "missing": "separate",
        "max_groups": 6,
        "min_group_share": 0.05,
    },
    "textbook": {"outputs": ("entropy",), "smoothing": 0, "missing": "separate"},
}
# What the preset `scorecard` adds for a model: the limits that credit teams commonly use.
FEW_COLUMNS = {"select_min_iv": 0.02, "max_correlation": 0.7, "max_psi": 0.25}


class Quantiles(Record):
    quantiles: Annotated[
        tuple[Annotated[float, Field(ge=0.0001, le=0.9999)], ...],
        BeforeValidator(listed),
        Field(min_length=1),
    ]


class Like(Record):
    like: Value


class Grouping(Options):
    """Options that hold for the whole table and that a column may override."""

    cuts: CutMethod | Quantiles | tuple[int | float | str, ...] = Field(
        "optimal",
        description="How continuous columns are cut: optimal, median, quantile, chimerge, mdlp, "
        "tree, search, a list of cut points, or {quantiles: [0.75]}.",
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
    missing: Literal["auto", "separate", "merge", "highest"] | Like = Field(
        "auto",
        description="Where missing values go: auto, separate, merge, highest (the group with the "
        "highest share of positive, or mean), or {like: 40} (the group that holds that value).",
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
    min_group_share: Annotated[float, Field(ge=0, le=0.5)] | Literal["auto"] = Field(
        "auto",
        description="The least share of the rows in a group of observed values, 0 to 0.5; "
        "or auto, for 1% unless the evidence is overwhelming.",
    )
    min_group_events: int = Field(
        0, ge=0, description="The fewest rows of each class in a group of observed values."
    )
    monotonic: Trend | None = Field(
        None,
        description="The trend of the positive class, or of the mean, along ordered values: "
        "ascending, descending, auto for either, peak, valley, or none.",
    )
    alpha: float = Field(
        0.05, gt=0, le=1, description="The significance level of every test, above 0 up to 1."
    )
    smoothing: Annotated[float, Field(ge=0)] | Literal["auto"] = Field(
        "auto",
        description="Rows at the table's class mix added to each group: 0 or more, "
        "or auto, which keeps a value within its group's 95% interval.",
    )

    @field_validator("cuts", mode="before")
    @classmethod
    def _drop_open_ends(cls, cuts: Any) -> Any:
        """The first and the last interval are open anyway, but pandas.cut wants them said."""
        if not isinstance(cuts, list):
            return cuts
        return [cut for cut in cuts if str(cut).lower().lstrip("+-.") not in ("inf", "infinity")]

    @field_validator("monotonic", mode="before")
    @classmethod
    def _name_no_trend(cls, trend: Any) -> Any:
        """A flag and the launchpad have no null."""
        return None if trend == "none" else trend

    @model_validator(mode="after")
    def _refuse_trend_of_other_cuts(self) -> Self:
        if self.monotonic and self.cuts != "optimal":
            raise OptionError(
                "monotonic is solved inside cuts=optimal, and no other. Drop one of the two."
            )
        return self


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
        description="Fixed groups: a list of lists of levels; null stands for missing, "
        f"and '{ANY_OTHER}' for the levels that are not listed.",
    )
    order: Values | None = Field(
        None, description="The levels of an ordered category, lowest first."
    )
    leaves: tuple[Leaf, ...] | None = Field(
        None,
        min_length=1,
        description="Fixed groups of an interaction: for each, its columns with the levels or "
        "[low, high] that they allow.",
    )
    drop: bool = Field(
        False, description="Leaves the column out of the map; an interaction may still read it."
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
            "groups already places missing, as null. Drop that, or the option missing.": (
                self.places_missing and any(None in group for group in self.groups or ())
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
    def places_missing(self) -> bool:
        """Whatever its own rows show, and also if there are none."""
        return self.missing == "highest" or isinstance(self.missing, Like)

    @property
    def orders_two_values(self) -> bool:
        """Two groups meet any trend of the table's that has no one direction."""
        is_own = "monotonic" in self.model_fields_set
        return self.monotonic in ("ascending", "descending") or bool(is_own and self.monotonic)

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


class FineColumn(ColumnSpec):
    """For a model: many small groups, drawn with no label, which its penalty then smooths."""

    def unmerged(self) -> ColumnSpec:
        options = {**dict(self), "merge": "none", "min_group_share": 0}
        return ColumnSpec.model_construct(self.model_fields_set, **options)
