"""The batches to score: their partitions, and where each one's rows are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Any, Literal, cast

import dagster as dg

from entropy_assets.dagster.pipeline import (
    Asset,
    key_of,
)
from entropy_assets.errors import OptionError
from entropy_assets.files import Location, is_location, is_remote
from entropy_assets.model import DriftLimits
from entropy_assets.scorecard import DEFAULT_REASONS

_LAST_DAY_OF_EVERY_MONTH = 28


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """Which batches to encode.

    Args:
        source: A path such as `batches/{date:%Y-%m}.csv` or `batches/{partition}.csv`, or a
            partitioned asset. If the spec has a `time`, it may be one table for all partitions.
        start: The first partition's date, such as `2026-01-01`.
        every: `month`, `week` or `day`.
        partitions: Any time-window partitions, in place of `start` and `every`.
        table: For a DuckDB file, the table; it may hold `{date}` or `{partition}` as well.
        sheet: For a workbook, the sheet.
        version: A version, `current`, or `as_of` for the one that was current when the partition
            ended. By default a new partition takes the current one, and a scored one keeps its own.
        limits: How much drift warns, and which checks stop the run.
        reasons: With a model, how many each prediction gives.
        deps: Assets that must come first, such as one that writes the batch file.
    """

    source: Location | Asset
    start: str | None = None
    every: Literal["month", "week", "day"] = "month"
    partitions: dg.TimeWindowPartitionsDefinition | None = None
    table: str | None = None
    sheet: str | None = None
    version: str | None = None
    limits: DriftLimits | Mapping[str, Any] = field(default_factory=DriftLimits)
    reasons: int = DEFAULT_REASONS
    deps: Sequence[Asset] = ()

    def partitions_def(self, timezone: str | None = None) -> dg.TimeWindowPartitionsDefinition:
        if self.partitions:
            return self.partitions
        try:
            start = date.fromisoformat(str(self.start))
        except ValueError:
            start = None
        if start is None or self.every not in ("month", "week", "day"):
            raise OptionError(
                "Scoring needs a start, such as '2026-01-01', and every: month, week or day."
            )
        if self.every == "day":
            return dg.DailyPartitionsDefinition(str(start), timezone=timezone)
        if self.every == "week":
            weekday = start.isoweekday() % 7  # Dagster counts from Sunday
            return dg.WeeklyPartitionsDefinition(str(start), day_offset=weekday, timezone=timezone)
        if start.day > _LAST_DAY_OF_EVERY_MONTH:
            raise OptionError(
                f"Months cannot start on day {start.day}, which some lack. Give another start."
            )
        return dg.MonthlyPartitionsDefinition(str(start), day_offset=start.day, timezone=timezone)

    @property
    def drift_limits(self) -> DriftLimits:
        return self.limits if isinstance(self.limits, DriftLimits) else DriftLimits(**self.limits)

    @property
    def upstream(self) -> dg.AssetKey | None:
        return None if is_location(self.source) else key_of(cast(Asset, self.source))


def is_still_to_come(scoring: Scoring, key: str, context: dg.ScheduleEvaluationContext) -> bool:
    """Only of a source whose partitions Dagster makes: another may be there without its knowing."""
    source, instance = cast(Asset, scoring.source), context.instance
    partitions = source.partitions_def if isinstance(source, dg.AssetsDefinition) else None
    if isinstance(partitions, dg.TimeWindowPartitionsDefinition):
        # Of finer partitions, the last is the one to wait for.
        ended = partitions.get_partition_keys(context.scheduled_execution_time)
        key = ended[-1] if ended else key
    else:
        last = instance.get_latest_materialization_event(key_of(source))
        if not (last and last.asset_materialization and last.asset_materialization.partition):
            return False
    wanted = dg.AssetRecordsFilter(key_of(source), asset_partitions=[key])
    return not instance.fetch_materializations(wanted, limit=1).records


def time_to_cut_by(
    scoring: Scoring, time: str | None, context: dg.AssetExecutionContext
) -> str | None:
    """`time`, if the source cannot tell this partition from its neighbours."""
    start, end = context.partition_time_window
    # In UTC, since by the clock an hour that is repeated has no length.
    length = end.astimezone(UTC) - start.astimezone(UTC)
    previous = (start.astimezone(UTC) - length).astimezone(start.tzinfo)
    templates = [scoring.table or "", "" if scoring.upstream else str(scoring.source)]
    before, own, after = (
        [filled(template, str(moment), moment) for template in templates]
        for moment in (previous, start, end)
    )
    if own not in (before, after) or (scoring.upstream and _is_cut_to_partition(context)):
        return None
    if time:
        return time
    source = scoring.upstream.to_user_string() if scoring.upstream else scoring.source
    raise OptionError(
        f"{source} would give the partition {context.partition_key} the same rows as others. "
        "Set time in the spec, put {date:%Y-%m-%d} or {partition} in the path or in table, "
        "or use an asset with the same or finer partitions."
    )


def _is_cut_to_partition(context: dg.AssetExecutionContext) -> bool:
    try:
        partitions = context.asset_partitions_def_for_input("batch")
    except dg.DagsterInvariantViolationError:
        return False
    if not isinstance(partitions, dg.TimeWindowPartitionsDefinition):
        return True
    given, own = (
        context.asset_partitions_time_window_for_input("batch"),
        context.partition_time_window,
    )
    return own.start <= given.start and given.end <= own.end


def located(template: Any, partition: str, start: datetime) -> Location:
    """A path keeps the credentials that it was given."""
    if is_remote(template):
        return type(template)(filled(str(template), partition, start), **template.storage_options)
    return filled(str(template), partition, start)


def filled(template: str, partition: str, start: datetime) -> str:
    try:
        return template.format(partition=partition, date=start)
    except (KeyError, IndexError, ValueError) as error:
        raise OptionError(
            f"{template!r} may hold only {{partition}} and {{date:%Y-%m}}; double any other brace."
        ) from error
