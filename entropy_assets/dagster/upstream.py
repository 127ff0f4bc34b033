"""Takes a table from a user's asset, through whatever I/O manager it has."""

import sys
from collections.abc import Mapping
from typing import Any

import dagster as dg

from entropy_assets import core
from entropy_assets.errors import DataError
from entropy_assets.files import is_location
from entropy_assets.model import Spec


class _StandsForAny(type):
    def __eq__(cls, other: object) -> bool:
        return other is cls or other is Any

    __hash__ = type.__hash__


class _Table(dg.DagsterType):
    """Accepts anything, and asks an I/O manager for a frame of whichever kind it has."""

    def __init__(self) -> None:
        super().__init__(lambda _context, _value: True, name="EntropyAssetsTable")

    @property
    def typing_type(self) -> Any:
        # A database's manager with handlers for both libraries refuses `Any`, and one with a single
        # handler refuses the other's frame. Each serves a subclass of a type that it handles.
        if "polars" not in sys.modules:
            return Any
        frames = tuple(sys.modules[library].DataFrame for library in ("pandas", "polars"))
        return _StandsForAny("Frame", frames, {})


_TABLE = _Table()


def table_input(key: dg.AssetKey, engine: core.Engine) -> dg.AssetIn:
    return dg.AssetIn(key, dagster_type=_TABLE) if engine == "local" else dg.AssetIn(key)


def may_have_periods(source: Any) -> bool:
    """A bare key does not say how its asset is partitioned."""
    if isinstance(source, dg.AssetsDefinition | dg.AssetSpec):
        return isinstance(source.partitions_def, dg.TimeWindowPartitionsDefinition)
    return not is_location(source)


def load_for_window(
    context: dg.AssetExecutionContext, key: dg.AssetKey, spec: Spec, engine: core.Engine
) -> Any:
    """An input would load every partition before the run's options could say which it needs."""

    def load(partition: str | None) -> Any:
        wanted: Any = _TABLE if engine == "local" else None
        return context.load_asset_value(key, python_type=wanted, partition_key=partition)

    partitions = context.job_def.asset_layer.get(key).partitions_def
    if partitions is None:
        return load(None)
    keys = list(partitions.get_partition_keys(dynamic_partitions_store=context.instance))
    if not (keys and spec.time and isinstance(partitions, dg.TimeWindowPartitionsDefinition)):
        return {own: load(own) for own in keys}
    # A partition that has ended may not have arrived. Dagster need not know of any.
    made = context.instance.get_materialized_partitions(key)
    newest = max((at for at, own in enumerate(keys) if own in made), default=len(keys))
    windows = {own: partitions.time_window_for_partition_key(own) for own in keys[: newest + 1]}
    spans = {own: (window.start, window.end) for own, window in windows.items()}

    def load_needed(partition: str) -> Any:
        try:
            return as_one_table(load(partition), key)
        except Exception as error:  # each I/O manager has its own
            if partition in made:
                raise
            raise DataError(
                f"The window needs the partition {partition} of {key.to_user_string()}, which has "
                f"not been materialized ({error}). Materialize it, or shorten window."
            ) from error

    return core.load_window(spans, load_needed, spec, engine)


def as_one_table(loaded: Any, key: dg.AssetKey) -> Any:
    """Several partitions arrive as a dict, by partition key."""
    if loaded is None or (isinstance(loaded, Mapping) and not loaded):
        raise DataError(
            f"{key.to_user_string()} gave no table. Have it return a DataFrame or a path, "
            "or give the file as source and the asset in deps."
        )
    if isinstance(loaded, Mapping):
        return core.stacked([loaded[partition] for partition in sorted(loaded)])
    return loaded
