"""Slots: the numbered places that the values of a column fall into.

Slots and groups share one numbering. Observed values take 1 and up, and the rest have fixed numbers, so a
number means the same in every fold.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Literal

import pyarrow as pa

MISSING = 0
UNSEEN = -1
FIRST_SPECIAL = -2

# "empty" is a column with no observed value at fit, so any type may follow.
ValueType = Literal["number", "datetime", "text", "boolean", "empty"]
Number = int | float


@dataclass(frozen=True)
class Slots:
    """Intervals `(low, high]` between `edges`, one slot for each of `levels`, or the `cells` of a grid."""

    column: str
    type: ValueType
    edges: tuple[Number, ...] | None = None
    levels: pa.Array = field(default_factory=lambda: pa.array([], pa.large_string()))
    special: dict[str, tuple[str, ...]] = field(default_factory=dict)
    cells: int = 0

    @property
    def lowest(self) -> int:
        return UNSEEN - len(self.special)

    @property
    def highest(self) -> int:
        return self.cells or (len(self.levels) if self.edges is None else len(self.edges) + 1)

    @property
    def size(self) -> int:
        return self.highest - self.lowest + 1


def strides_of(sizes: Sequence[int]) -> list[int]:
    """How far apart a grid's cells are along each axis."""
    return [prod(sizes[axis + 1 :]) for axis in range(len(sizes))]
