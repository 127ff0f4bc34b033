"""The options that choose a fit's rows by their time."""

import re
from datetime import timedelta
from typing import Annotated, Any

import pandas as pd
from pydantic import BeforeValidator, Field

from entropy_assets.model.options import Options
from entropy_assets.spelling import periods


def _as_moment(value: Any) -> str | None:
    if value is None:
        return None
    if (moment := periods.last_moment(str(value))) is None:
        raise ValueError
    has_offset = periods.offset_in(str(value))
    return str(pd.Timestamp(str(value))) if has_offset else periods.moment_label(moment)


def _as_length(value: Any) -> str | None:
    if isinstance(value, timedelta) and not value % timedelta(days=1):
        value = f"{value.days} days"
    if value is not None and (value := periods.length_named(str(value))) is None:
        raise ValueError
    return value


Length = Annotated[str | None, BeforeValidator(_as_length)]


class Window(Options):
    """Which rows shape the map, by their `time`."""

    as_of: Annotated[str | None, BeforeValidator(_as_moment)] = Field(
        None,
        description="The date of the fit, such as 2026-03-31; by default that of the latest time.",
    )
    label_delay: Length = Field(
        None,
        description="How long a label takes to mature, such as '3 months' or '90 days'. "
        "Later rows are unused.",
    )
    holdout: Length = Field(
        None, description="How long a last stretch of mature rows to test on, such as '2 months'."
    )
    window: Length = Field(
        None,
        description="How long a stretch before the holdout to train on, such as '2 years'; "
        "by default all.",
    )

    @property
    def is_windowed(self) -> bool:
        return any(getattr(self, name) for name in Window.model_fields)

    def bounds(
        self, latest: int, zone: str | None = None, *, by_months: bool = False
    ) -> tuple[int | None, int, int, int]:
        """The moments at which the earlier rows, training, the holdout and the fit's date end.

        Snapshots `by_months` are taken once a month, on a day that moves with the weekends.
        """
        as_of = self.as_of and periods.last_moment(self.as_of, zone)
        lengths = f"{self.label_delay} {self.holdout} {self.window}"
        if not as_of:
            # Snapshots of one day seldom share their time of day.
            as_of = latest if "hour" in lengths else periods.end_of_day(latest)
            if by_months and self.is_windowed and not re.search("hour|day|week", lengths):
                as_of = periods.end_of_month(latest)
        mature = periods.earlier(as_of, self.label_delay)
        trained = periods.earlier(mature, self.holdout)
        return (
            periods.earlier(trained, self.window) if self.window else None,
            trained,
            mature,
            as_of,
        )
