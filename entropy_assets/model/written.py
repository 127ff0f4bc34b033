"""How the training data wrote its numbers and dates, which settles what a small batch leaves open."""

from pydantic import Field

from entropy_assets.model.groups import Record


class Written(Record):
    """`conventions` holds a column's decimal mark or date order. None of this is part of the version."""

    delimiter: str | None = None
    conventions: dict[str, str] = Field({})
    percentages: tuple[str, ...] = ()
