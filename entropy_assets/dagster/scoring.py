"""A time-partitioned asset that encodes new batches with a stored map, and never refits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import dagster as dg

from entropy_assets import core
from entropy_assets.checks import DRIFT_CHECKS, TABLE_CHECKS, check_drift
from entropy_assets.dagster import metadata
from entropy_assets.dagster.checks import check_results, check_specs, on_new_data
from entropy_assets.dagster.pipeline import (
    Asset,
    Pipeline,
    key_of,
    readable_failures,
)
from entropy_assets.errors import OptionError
from entropy_assets.files import Location, is_location
from entropy_assets.model import DriftLimits

_PARTITIONS = {
    "month": dg.MonthlyPartitionsDefinition,
    "week": dg.WeeklyPartitionsDefinition,
    "day": dg.DailyPartitionsDefinition,
}


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """Which batches to encode.

    Args:
        source: A path such as `batches/{date:%Y-%m}.csv` or `batches/{partition}.csv`, or an asset.
        start: The first partition's date, such as `2026-01-01`.
        every: `month`, `week` or `day`.
        partitions: Any time-window partitions, in place of `start` and `every`.
        table: For a DuckDB file, the table; it may hold `{date}` or `{partition}` as well.
        sheet: For a workbook, the sheet.
        version: A map version to pin. By default each run takes the current one.
        limits: How much drift warns, and which checks stop the run.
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
    deps: Sequence[Asset] = ()

    def partitions_def(self) -> dg.TimeWindowPartitionsDefinition:
        if self.partitions:
            return self.partitions
        if self.start is None or self.every not in _PARTITIONS:
            raise OptionError(
                "Scoring needs a start, such as '2026-01-01', and every: month, week or day."
            )
        return _PARTITIONS[self.every](start_date=self.start)


class ScoringConfig(dg.Config):
    """`version` pins a map for this run."""

    version: str | None = None


def scored_asset(pipeline: Pipeline, scoring: Scoring) -> dg.AssetsDefinition:
    key, partitions = pipeline.key("scored"), scoring.partitions_def()
    upstream = [] if is_location(scoring.source) else [key_of(scoring.source)]  # type: ignore[arg-type]
    limits = (
        scoring.limits if isinstance(scoring.limits, DriftLimits) else DriftLimits(**scoring.limits)
    )
    feeds = [*upstream, *map(key_of, scoring.deps)]
    spec = dg.AssetSpec(
        key,
        deps=[pipeline.key("map"), *feeds],
        description="New rows, checked for drift and encoded by the current or a pinned map. "
        "It never refits.",
        group_name=pipeline.name,
        kinds={"parquet", "greatexpectations"},
        partitions_def=partitions,
        automation_condition=on_new_data(feeds) if feeds else None,
        skippable=True,
    )

    @dg.multi_asset(
        name=f"{pipeline.name}__scored",
        specs=[spec.with_io_manager_key(pipeline.resource("published"))],
        ins={"batch": dg.AssetIn(upstream[0])} if upstream else {},
        check_specs=[
            *check_specs(spec, TABLE_CHECKS),
            *check_specs(spec, DRIFT_CHECKS, blocking=limits.stop_on),
        ],
    )
    def scored(
        context: dg.AssetExecutionContext, config: ScoringConfig, **inputs: Any
    ) -> Iterator[Any]:
        with readable_failures():
            # The pointer is read once, so a promotion during the run changes nothing in it.
            version = config.version or scoring.version
            emap = pipeline.store.get(version) if version else pipeline.store.current()
            fields = {
                "partition": context.partition_key,
                "date": context.partition_time_window.start,
            }
            data = inputs["batch"] if upstream else _filled(str(scoring.source), fields)
            table = scoring.table and _filled(scoring.table, fields)
            batch = core.open_batch(emap, data, pipeline.engine, table=table, sheet=scoring.sheet)
            drift = batch.drift().columns
            report, checks, digest = core.publish(
                batch,
                pipeline.scored_path(context.partition_key),
                pipeline.engine,
                other_checks=check_drift(drift, limits),
            )
            if digest:
                shown = metadata.of_encoded(batch, report, upstream[0] if upstream else None)
                shown["dagster/partition_row_count"] = shown.pop("dagster/row_count")
                yield dg.MaterializeResult(
                    asset_key=key,
                    data_version=dg.DataVersion(digest),
                    metadata=shown | metadata.of_drift(drift),
                )
            yield from check_results(context, key, checks)

    return scored


def _filled(template: str, fields: dict[str, Any]) -> str:
    try:
        return template.format(**fields)
    except (KeyError, IndexError, ValueError) as error:
        raise OptionError(
            f"{template!r} may hold only {{partition}} and {{date:%Y-%m}}; double any other brace."
        ) from error
