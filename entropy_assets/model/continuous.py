"""A continuous target: when a column of numbers is one, its bands, and how it is summed."""

import math
from dataclasses import replace

import numpy as np
import pyarrow as pa

from entropy_assets.database import tuned
from entropy_assets.model.groups import Record
from entropy_assets.model.slots import Slots
from entropy_assets.spelling import Number

MOST_CLASSES = 256


def are_amounts(distinct: pa.Array) -> bool:
    """Whether these numbers are too many to be classes."""
    has_fractions = np.modf(distinct.cast(pa.float64(), safe=False))[0].any()
    return len(distinct) > (tuned.most_fractional_classes if has_fractions else MOST_CLASSES)


class Continuous(Record):
    """Band n is the n-th interval between `cuts`.

    A value over `reach` away from the `median` is huge. In every mean it counts as the `least` or
    the `greatest` of the values that are not.
    """

    cuts: tuple[Number, ...]
    median: float
    reach: float
    least: float
    greatest: float
    huge_rows: int

    @property
    def span(self) -> float:
        """What a distance from the median is divided by: a power of two, so that nothing rounds."""
        return math.ldexp(1, math.frexp(self.reach)[1])

    @property
    def on_huge_values(self) -> str:
        """A sentence for wherever the means are explained."""
        return (
            f"In {self.huge_rows:,} of the rows, the target lies very far from the others. In "
            f"every mean it counts as the nearest end of {self.least:,.6g} to {self.greatest:,.6g}."
        )

    def slots(self, blank: Slots) -> Slots:
        return replace(blank, type="number", edges=self.cuts)

    def for_sql(self) -> dict[str, float]:
        """The parameters that take a sum back to the target's own unit."""
        return {"median": self.median, "span": self.span}
