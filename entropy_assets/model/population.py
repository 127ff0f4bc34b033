"""Whose rows a map was fitted on, from where, and from when."""

from typing import Literal

import pandas as pd

from entropy_assets.model.groups import Record
from entropy_assets.spelling.periods import last_moment, moment_of

SPLIT_COLUMN = "entropy_split"
SPLITS = ("unused", "train", "holdout")


class Origin(Record):
    data: str
    fitted: str  # in UTC, as 2026-03-31 14:30


class Entities(Record):
    """Rows that agree in `columns` are one entity's: they share a fold, and tests allow for it."""

    columns: tuple[str, ...]
    found_by: Literal["entity", "keys", "repeats"]
    count: int
    largest: int  # the rows of the entity that has most
    rows_each: float  # the mean, over rows, of the rows of their entity

    def __str__(self) -> str:
        if self.found_by == "repeats":
            return f"{self.count:,} distinct rows, which repeat exactly"
        inferred = ", inferred from keys" if self.found_by == "keys" else ""
        return f"{self.count:,} entities by {', '.join(self.columns)}{inferred}"


class Dates(Record):
    """In ISO form, on the clock of the column of times. A bound's date takes in its whole day."""

    as_of: str
    train_after: str | None = None
    train_through: str
    holdout_through: str | None = None
    first: str  # the earliest time among the rows that shaped the map
    last: str

    def ends(self) -> dict[str, int]:
        """The last moment before the training rows, among them, and in the holdout."""
        first, last = (moment_of(pd.Timestamp(own)) for own in (self.first, self.last))
        held_out = last_moment(self.holdout_through) if self.holdout_through else None
        return {"earlier": first - 1, "train": last} | ({"holdout": held_out} if held_out else {})

    def overlaps(self, start: int, end: int) -> bool:
        """Whether the moments from `start` through `end` meet those of the training rows."""
        ends = self.ends()
        return start <= ends["train"] and ends["earlier"] < end

    def __str__(self) -> str:
        held_out = self.holdout_through and (
            f", holding out those after {self.train_through} through {self.holdout_through}"
        )
        return f"rows from {self.first} to {self.last}, as of {self.as_of}{held_out or ''}"
