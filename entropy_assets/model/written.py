"""How the training data was written, which settles what a batch leaves open."""

from collections.abc import Collection
from typing import Any

from pydantic import Field

from entropy_assets.model.groups import Record
from entropy_assets.spelling.dates import NO_ZONE, UTC


class Written(Record):
    """Each field names only the columns that it concerns."""

    delimiter: str | None = None
    conventions: dict[str, str] = Field({})  # a decimal mark or date order that is not plain
    percentages: tuple[str, ...] = ()
    clocks: tuple[str, ...] = ()  # times of day, which the map holds as seconds
    centuries: dict[str, int] = Field({})  # the first year that two digits mean, if not the usual
    zones: dict[str, str] = Field({})  # of every column of dates or times
    narrow: tuple[str, ...] = ()  # float32
    labels: dict[str, dict[str, str]] = Field({})  # Stata's, by code
    class_labels: dict[str, str] = Field({})  # the same, of the target
    carried: dict[str, str] = Field({})  # Arrow's name for the type of each that is not text

    def of(self, names: Collection[str]) -> Written:
        """Only what can change how these columns are read. What is carried stays whole."""
        kept: dict[str, Any] = {
            field: {name: own[name] for name in sorted(names) if name in own}
            if isinstance(own, dict)
            else tuple(sorted(set(names) & set(own)))
            for field, own in self
            if field not in ("delimiter", "carried", "class_labels")
        }
        delimiter = self.delimiter if kept["conventions"] else None
        return self.model_copy(update={"delimiter": delimiter, **kept})

    def local_zone(self, name: str) -> str | None:
        """The column's zone, if its times would be other moments in UTC."""
        zone = self.zones.get(name)
        return None if zone in (NO_ZONE, UTC) else zone

    def deciding(self) -> Written:
        """All that can change an encoded value, and so is in the version."""
        zones = {name: zone for name, zone in self.zones.items() if self.local_zone(name)}
        return self.model_copy(update={"zones": zones, "carried": {}, "class_labels": {}})
