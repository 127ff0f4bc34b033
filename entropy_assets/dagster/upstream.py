"""Takes a table from a user's asset, through whatever I/O manager it has."""

import sys
from collections.abc import Mapping
from typing import Any

import dagster as dg

from entropy_assets import core
from entropy_assets.errors import DataError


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
