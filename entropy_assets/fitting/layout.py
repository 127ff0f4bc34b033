"""A column's layout: its kind, the slots to count it in, and the methods to try on the counts."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from entropy_assets.fitting.rounding import cut_between
from entropy_assets.model import ColumnSpec, Kind, Rule, Slots, Spread, Trend
from entropy_assets.spelling import Number, centuries

Method = Literal["optimal", "ranked", "tree", "mdlp", "merge", "unmerged", "fixed", "leaves"]


@dataclass(frozen=True)
class Trial:
    """`name` is the user's word, and `method` the SQL that runs. `pinned` ties slots to atoms."""

    name: str
    method: Method
    pinned: dict[int, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Layout:
    slots: Slots
    kind: Kind | Literal["interaction"]
    options: ColumnSpec
    trials: tuple[Trial, ...]
    ordered: bool = False
    others: bool = False  # levels that are not listed are counted in one more slot
    gaps: tuple[np.ndarray, np.ndarray] | None = None  # the values beside each edge that may move
    # Edges and sizes of steps that no option moves, so that a design effect is the column's own.
    pools: tuple[np.ndarray, np.ndarray] | None = None
    identifier: bool = False
    is_digits: bool = False  # its levels are nearly all digits, and no option asked for levels
    is_narrow: bool = False  # of float32
    first_year: int = centuries.USUAL  # that two digits would mean among its dates
    spread: Spread | None = None
    agreement: float = 1.0  # the chance that two rows hold the same value
    axes: tuple[Slots, ...] = ()  # of an interaction
    rules: tuple[Rule, ...] = ()  # of its listed leaves
    like_slot: int | None = None  # of the value whose group missing joins

    @property
    def gated(self) -> bool:
        """Groups that the user fixed are kept, signal or not."""
        return self.trials[0].method not in ("fixed", "unmerged", "leaves")

    @property
    def trend(self) -> Trend | None:
        """The table's `monotonic` binds only what `optimal` cuts."""
        return self.options.monotonic if self.trials[0].method == "optimal" else None

    def cut_after(self, slot: int) -> Number:
        if self.gaps is None or self.options.cuts == "optimal":
            return (self.slots.edges or ())[slot - 1]
        low, high = (side[slot - 1] for side in self.gaps)
        # Published trees and MDLP cut at the midpoint itself.
        rounded = self.options.cuts not in ("tree", "mdlp")
        return cut_between(low, high, self.slots.type, rounded=rounded)


def pins_to(atoms: np.ndarray) -> dict[int, int]:
    return dict(enumerate((atoms + 1).tolist(), start=1))
