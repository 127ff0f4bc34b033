"""The options that name columns, and say what the target holds."""

from typing import Literal

from pydantic import (
    Field,
)

from entropy_assets.model.options import Names, Options, Value
from entropy_assets.spelling import name_key

UNNAMED_ENTITY = "entropy_entity"  # given as an array, and so in no table of new rows


class Roles(Options):
    """What each column of the table is for."""

    target: str | None = Field(None, description="The name of the column to predict.")
    target_kind: Literal["auto", "classes", "continuous"] = Field(
        "auto",
        description="What the target holds: classes, continuous, or auto to go by its values.",
    )
    target_bands: int = Field(
        5,
        ge=2,
        le=50,
        description="The bands of equal frequency that a continuous target is cut into, 2 to 50.",
    )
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
