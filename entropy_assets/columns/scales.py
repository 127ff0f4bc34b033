"""Holds a batch to the scale of the fit: its time zone, its clock, and percentages or fractions."""

import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.errors import DataError
from entropy_assets.model import Slots, Written
from entropy_assets.spelling.dates import NO_ZONE, OFFSETS, UTC


def in_fitted_zone(name: str, moments: pa.Array, zone: str, at_fit: Written) -> pa.Array:
    """Moments in UTC. Those with no `zone` show the clocks of the fit's."""
    if moments.null_count == len(moments):
        return moments
    refuse_new_zone(name, zone, at_fit)
    if zone != NO_ZONE or not (fitted := at_fit.local_zone(name)):
        return moments
    if fitted == OFFSETS:
        raise DataError(
            f"Column {name!r} was fitted on times with offsets such as -05:00, and now has none. "
            "Write each with its offset."
        )
    shown = moments.cast(pa.timestamp("us"))
    zoned = pc.assume_timezone(shown, fitted, ambiguous="earliest", nonexistent="latest")
    return zoned.cast(pa.int64())


def refuse_new_zone(name: str, zone: str, at_fit: Written) -> None:
    """The fit's times may have been in UTC, or on this zone's clocks."""
    if at_fit.zones.get(name) == NO_ZONE and zone not in (NO_ZONE, UTC):
        raise DataError(
            f"Column {name!r} was fitted on times with no zone, and now has {zone}. "
            "Put its times on the clock that the fit's were on, and drop the zone."
        )


def has_own_scale(name: str, at_fit: Written) -> bool:
    """Whether a plain number may be refused. If not, one row only looks it up."""
    return name in at_fit.clocks or name in at_fit.percentages


def refuse_numbers_for_clocks(name: str, raw: pa.Array, at_fit: Written) -> None:
    """2300 may be seconds, or 23:00."""
    if name not in at_fit.clocks or pa.types.is_time(raw.type) or pa.types.is_duration(raw.type):
        return
    if raw.is_null(nan_is_null=True).false_count:
        raise DataError(
            f"Column {name!r} was fitted on times of day, and now holds numbers. "
            "Write them as 14:30."
        )


def refuse_other_scale(
    slots: Slots, numbers: pa.Array, at_fit: Written, *, is_percentage: bool
) -> None:
    """The text 12% reads as 12, but a spreadsheet stores that cell as 0.12."""
    if not slots.edges or (slots.column in at_fit.percentages) == is_percentage:
        return
    then = max(map(abs, slots.edges))
    now = pc.max(pc.abs(numbers.cast(pa.float64(), safe=False))).as_py() or 0
    if (now > 1 >= then) if is_percentage else (then > 1 >= now > 0):
        scales = ("fractions", "percentages") if is_percentage else ("percentages", "fractions")
        raise DataError(
            f"Column {slots.column!r} was fitted on {scales[0]} and now holds {scales[1]}. "
            "Write it as at fit."
        )
