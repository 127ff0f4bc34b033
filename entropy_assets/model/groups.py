"""One column of an entropy map: its groups, and the evidence behind them."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from entropy_assets.model.slots import Number, ValueType
from entropy_assets.model.spec import Kind


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="constants")


class Group(Record):
    """Values that are encoded alike. `counts`, `probability` and `woe` hold one number for each class."""

    group: int
    label: str
    levels: tuple[str, ...] = ()
    missing: bool = False
    others: bool = False  # also takes every level that no group lists
    rows: int
    counts: tuple[Number, ...]
    smoothing: float  # rows added to the counts: at the mix `toward`, or else at the table's
    toward: tuple[float, ...] | None = None
    entropy: float
    probability: tuple[float, ...]
    woe: tuple[float, ...]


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
    notes: tuple[str, ...] = ()
    merges: tuple[Merge, ...] = ()
    candidates: tuple[Candidate, ...] = ()
    overrides: dict[str, Any] = {}


class ColumnMap(Record):
    """With `cuts`, group n is the n-th interval; without, each group lists its levels."""

    name: str
    type: ValueType
    kind: Kind
    cuts: tuple[Number, ...] | None = None
    special: dict[str, tuple[str, ...]] = {}
    groups: tuple[Group, ...]
    unseen: Group
    # What the output `imputed` puts in place of a missing value, and of an infinite one.
    fill: Number | str | None = None
    limits: tuple[Number, Number] | None = None
    evidence: Evidence | None = None
