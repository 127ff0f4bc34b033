"""Puts a batch's times in the zone that the fit's were in."""

import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.errors import DataError
from entropy_assets.spelling.dates import NO_ZONE, OFFSETS, UTC


def as_at_fit(name: str, moments: pa.Array, zone: str, fitted: str | None) -> pa.Array:
    """Moments in UTC. Those with no `zone` show the clocks of the `fitted` one."""
    if fitted is None or moments.null_count == len(moments):
        return moments
    if fitted == NO_ZONE and zone not in (NO_ZONE, UTC):
        raise DataError(
            f"Column {name!r} was fitted on times with no zone, and now has {zone}. "
            "Put its times on the clock that the fit's were on, and drop the zone."
        )
    if zone != NO_ZONE or fitted in (NO_ZONE, UTC):
        return moments
    if fitted == OFFSETS:
        raise DataError(
            f"Column {name!r} was fitted on times with offsets such as -05:00, and now has none. "
            "Write each with its offset."
        )
    shown = moments.cast(pa.timestamp("us"))
    zoned = pc.assume_timezone(shown, fitted, ambiguous="earliest", nonexistent="latest")
    return zoned.cast(pa.int64())
