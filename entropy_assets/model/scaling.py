"""What the map and its store know of a scorecard: its scaling, and how it fared against another."""

import math

from pydantic import Field

from entropy_assets.model.groups import Record
from entropy_assets.model.options import Options


class Scaling(Options):
    """A higher score is safer."""

    points: float = Field(
        600, ge=-1e5, le=1e5, description="The score at `odds`, within 100,000 of 0."
    )
    odds: float = Field(
        50, gt=0, description="The good outcomes to one bad at that score, above 0."
    )
    pdo: float = Field(
        20, ge=0.01, le=1e4, description="The points that double the odds, 0.01 to 10,000."
    )

    @property
    def factor(self) -> float:
        """The points in one unit of log-odds."""
        return self.pdo / math.log(2)

    @property
    def offset(self) -> float:
        """The score at even odds."""
        return self.points - self.factor * math.log(self.odds)


class Comparison(Record):
    """Two scorecards' Ginis, with the standard error of their difference."""

    measured: str
    champion: float
    challenger: float
    error: float
