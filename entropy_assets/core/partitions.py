"""Chooses the partitions of a source that a fit's window reaches, and loads no other."""

from collections.abc import Callable, Mapping
from datetime import datetime
from functools import cache
from typing import Any

from entropy_assets.engines.opening import Engine, open_rows
from entropy_assets.model import Spec
from entropy_assets.spelling.periods import clock_span, last_moment
from entropy_assets.times import read_times


def load_window(
    partitions: Mapping[str, tuple[datetime, datetime]],
    load: Callable[[str], Any],
    spec: Spec,
    engine: Engine,
) -> dict[str, Any]:
    """`partitions` are in order. The newest with rows gives the date of the fit, if it has none."""
    load = cache(load)
    spans = {key: clock_span(*span) for key, span in partitions.items()}
    asked = spec.as_of and last_moment(spec.as_of)
    begun = [key for key, (start, _) in spans.items() if not asked or start <= asked]
    for newest in reversed(begun or list(spans)[:1]):
        rows = open_rows(load(newest), spec, engine)
        if rows.table.rows:
            break
    times = read_times(rows, spec.time or "", spec)
    before, _, _, as_of = times.bounds(spec)
    # A snapshot may be dated just outside its partition, as on the last day before it.
    start, end = spans[newest]
    early, late = max(start - times.first, 0), max(times.last - end, 0)
    return {
        key: load(key)
        for key, (start, end) in spans.items()
        if key == newest or (start - early <= as_of and (before is None or end + late > before))
    }
