"""One column of an entropy map: its groups, and the evidence behind them."""

from dataclasses import replace
from typing import Any, Literal, Self

import pyarrow as pa
from pydantic import BaseModel, ConfigDict

from entropy_assets.model.slots import Slots
from entropy_assets.spelling import TEXT, Number, ValueType

Kind = Literal["binary", "categorical", "high_cardinality", "continuous"]
Rule = tuple[tuple[int, ...] | None, ...]  # the slots allowed on each axis, or None for any

_DRAWN_WITHOUT_LABELS = {
    *("steps", "cells", "none", "median", "quantile", "chosen quantiles"),
    *("listed cuts", "listed groups", "listed leaves"),
}


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="constants")

    def model_copy(self, **arguments: Any) -> Self:
        """A copy that works out its own version and plans."""
        copy = super().model_copy(**arguments)
        for cached in vars(copy).keys() - type(self).model_fields.keys():
            del vars(copy)[cached]
        return copy


class Group(Record):
    """Values that are encoded alike. `counts`, `probability` and `woe` are by class or band."""

    group: int
    label: str
    levels: tuple[str, ...] = ()
    missing: bool = False
    others: bool = False  # also takes every level that no group lists
    rule: Rule = ()  # in an interaction; the first that a row meets counts
    rows: int
    counts: tuple[Number, ...]
    smoothing: float  # rows added to the counts, at the table's mix
    toward: tuple[float, ...] | None = None  # in formats 1 and 2, another mix in its place
    entropy: float
    probability: tuple[float, ...]
    woe: tuple[float, ...]
    # Of a continuous target. A group with no rows has the table's mean and deviation.
    mean: float | None = None
    observed_mean: float | None = None
    deviation: float | None = None
    counterpart: int | None = None  # in a fold of many levels: the map's group that is most alike


class Merge(Record):
    left: str
    right: str
    statistic: float
    p_value: float
    reason: str


class Candidate(Record):
    """A grouping that competed on goodness of fit. The lowest score wins."""

    method: str
    groups: int
    log_likelihood: float
    score: float
    chosen: bool


class Evidence(Record):
    """Why the groups are what they are. It is not part of the version."""

    method: str
    p_value: float
    likely_leak: bool = False
    identifier: bool = False
    ordered: bool = False
    missing_counts: tuple[Number, ...] = ()
    notes: tuple[str, ...] = ()
    merges: tuple[Merge, ...] = ()
    candidates: tuple[Candidate, ...] = ()
    overrides: dict[str, Any] = {}


class Spread(Record):
    """A feature's rows that hold a value which is no special code, and its commonest value's."""

    known: int
    commonest: int


class Axis(Record):
    """One column of an interaction, in intervals or levels of its own."""

    name: str
    type: ValueType
    cuts: tuple[Number, ...] | None = None
    levels: tuple[str, ...] = ()
    special: dict[str, tuple[str, ...]] = {}

    def slots(self, blank: Slots) -> Slots:
        levels = pa.array(self.levels, TEXT)
        return replace(blank, type=self.type, edges=self.cuts, levels=levels, special=self.special)


class ColumnMap(Record):
    """With `cuts`, group n is the n-th interval. With `axes`, each has a rule; else, its levels."""

    name: str
    type: ValueType
    kind: Kind | Literal["interaction"]
    axes: tuple[Axis, ...] = ()
    cuts: tuple[Number, ...] | None = None
    special: dict[str, tuple[str, ...]] = {}
    groups: tuple[Group, ...]
    unseen: Group
    missing_rows: int = 0
    design_effect: float = 1.0  # how many of its rows are worth one independent row
    by_level: bool = False  # each level is smoothed on its own, since their rates grouped them
    # What the output `imputed` puts in place of a missing value, and of an infinite one.
    fill: Number | str | None = None
    limits: tuple[Number, Number] | None = None
    evidence: Evidence | None = None

    @property
    def sources(self) -> list[str]:
        """The raw columns that it reads."""
        return [axis.name for axis in self.axes] or [self.name]

    @property
    def is_constant(self) -> bool:
        """All its rows lie in one group, whatever empty ones it has."""
        return sum(group.rows > 0 for group in self.groups) < 2

    @property
    def has_blind_groups(self) -> bool:
        """Whether the fit's labels had no say in which values go together."""
        if self.evidence is None or self.evidence.candidates or self.by_level:
            return False
        return self.evidence.method in _DRAWN_WITHOUT_LABELS
