"""A column's groups over time as an SVG: each one's share of the rows, and its rate or mean."""

from collections import defaultdict
from dataclasses import dataclass
from heapq import nlargest
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from entropy_assets.measure import Stability
from entropy_assets.model import EntropyMap
from entropy_assets.report.axes import scale_over, scale_to
from entropy_assets.report.chart import GROUPS_DRAWN
from entropy_assets.report.rendering import render

PANEL_WIDTH, PANEL_HEIGHT = 380, 190
_LABELS_ON_AXIS = 5
# From blue through green to brown, so that neighbouring groups look alike. None is the marks' red.
_RAMP = np.array([(59, 28, 140), (0, 114, 178), (0, 158, 115), (190, 170, 0), (140, 81, 10)])
_APART = "#6b7480"  # missing, special and unseen

Groups = dict[int, list[Any]]  # by number, each one's rows of `Stability.groups`


@dataclass(frozen=True)
class Periods:
    """`reordered` names each group that changes order, with the periods in which it does."""

    svg: str
    colours: dict[int, str]
    reordered: dict[int, list[str]]


def periods_of(emap: EntropyMap, stability: Stability) -> dict[str, Periods]:
    places = {period: stability.periods[period] for period in stability.full_periods}
    drawn = stability.groups[stability.groups["period"].isin(places)]
    # A frame for each group would take longer than all the rest of a report.
    columns: dict[str, Groups] = defaultdict(lambda: defaultdict(list))
    for row in drawn.itertuples(index=False):
        columns[row.column][row.group].append(row)
    return {
        name: _drawn(emap, name, groups, places)
        for name, groups in columns.items()
        if len(groups) > 1
    }


def _drawn(emap: EntropyMap, name: str, groups: Groups, places: dict[str, str]) -> Periods:
    periods = list(places)
    changes = {
        number: [row.period for row in rows if row.changes_order] for number, rows in groups.items()
    }
    sizes = {number: sum(row.new_rows for row in rows) for number, rows in groups.items()}
    largest = sorted(nlargest(GROUPS_DRAWN, sorted(groups), key=sizes.__getitem__))
    shown = {number: groups[number] for number in largest}
    observed = [number for number in largest if number > 0]
    colours = dict.fromkeys(largest, _APART) | dict(
        zip(observed, _ramp(len(observed)), strict=True)
    )
    step = PANEL_WIDTH / len(periods)
    across = {period: round((at + 0.5) * step, 1) for at, period in enumerate(periods)}
    panels = (
        _panel("Share of the rows", shown, "new_share", across),
        _panel(f"Mean of {emap.spec.target}", shown, "mean", across)
        if emap.continuous
        else _panel(f"Share of {emap.positive}", shown, "rate", across),
    )
    svg = render(
        "periods.svg",
        name=name,
        panels=list(filter(None, panels)),
        colours=colours,
        step=step,
        places=list(places.values()),
        labels=list(enumerate(periods))[:: -(-len(periods) // _LABELS_ON_AXIS)],
        left_out=len(groups) - len(largest),
        width=PANEL_WIDTH,
        height=PANEL_HEIGHT,
    )
    return Periods(svg, colours, {number: own for number, own in changes.items() if own})


def _panel(title: str, groups: Groups, field: str, across: dict[str, float]) -> dict[str, Any]:
    """Empty if no period has that field."""
    value_of = attrgetter(field)
    known = {n: [row for row in rows if pd.notna(value_of(row))] for n, rows in groups.items()}
    every = [row for rows in known.values() for row in rows]
    if not every:
        return {}
    values = list(map(value_of, every))
    scale = (
        scale_over(values, PANEL_HEIGHT) if field == "mean" else scale_to(max(values), PANEL_HEIGHT)
    )

    def point(row: Any) -> tuple[float, float]:
        return across[row.period], scale.y(value_of(row))

    return {
        "title": title,
        "ticks": scale.ticks,
        "lines": [(n, rows[0].label, list(map(point, rows))) for n, rows in known.items() if rows],
        "marks": [point(row) for row in every if row.changes_order and field != "new_share"],
    }


def _ramp(size: int) -> list[str]:
    stops, wanted = np.linspace(0, 1, len(_RAMP)), np.linspace(0, 1, size)
    channels = np.array([np.interp(wanted, stops, own) for own in _RAMP.T], int).T
    return ["#{:02x}{:02x}{:02x}".format(*own) for own in channels]
