"""How the training data wrote its numbers and dates, which settles what a batch leaves open."""

from collections.abc import Collection

from pydantic import Field

from entropy_assets.model.groups import Record


class Written(Record):
    """`conventions` holds a column's decimal mark or date order, where it is not the plain one."""

    delimiter: str | None = None
    conventions: dict[str, str] = Field({})
    percentages: tuple[str, ...] = ()

    def of(self, names: Collection[str]) -> "Written":
        """Only what can change how these columns are read, since all of it is in the version."""
        conventions = {
            name: self.conventions[name] for name in sorted(names) if name in self.conventions
        }
        return Written(
            delimiter=self.delimiter if conventions else None,
            conventions=conventions,
            percentages=tuple(sorted(set(names) & set(self.percentages))),
        )
