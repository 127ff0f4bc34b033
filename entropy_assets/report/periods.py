"""A column's groups over time as an SVG: each one's share of the rows, and its rate."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from entropy_assets.measure import Stability
from entropy_assets.model import EntropyMap
from entropy_assets.report.axes import scale_to
from entropy_assets.report.chart import GROUPS_DRAWN
from entropy_assets.report.rendering import render

PANEL_WIDTH, PANEL_HEIGHT = 380, 190
_LABELS_ON_AXIS = 5
# From blue through green to brown, so that neighbouring groups look alike. None is the marks' red.
_RAMP = np.array([(59, 28, 140), (0, 114, 178), (0, 158, 115), (190, 170, 0), (140, 81, 10)])
_APART = "#6b7480"  # missing, special and unseen


@dataclass(frozen=True)
class Periods:
    """`reordered` names each group that changes order, with the periods in which it does."""

    svg: str
    colours: dict[int, str]
    reordered: dict[int, list[str]]


def periods_of(emap: EntropyMap, stability: Stability) -> dict[str, Periods]:
    places = {period: stability.periods[period] for period in stability.full_periods}
    drawn = stability.groups[stability.groups["period"].isin(places)]
    return {
        str(name): _drawn(emap, str(name), groups, places)
        for name, groups in drawn.groupby("column", sort=False)
        if groups["group"].nunique() > 1
    }


def _drawn(emap: EntropyMap, name: str, groups: pd.DataFrame, places: dict[str, str]) -> Periods:
    periods = list(places)
    marked = groups[groups["changes_order"]].groupby("group", sort=False)["period"].agg(list)
    largest = groups.groupby("group")["new_rows"].sum().nlargest(GROUPS_DRAWN).index
    shown = groups[groups["group"].isin(largest)]
    observed = sorted(number for number in largest if number > 0)
    colours = dict.fromkeys(largest, _APART) | dict(
        zip(observed, _ramp(len(observed)), strict=True)
    )
    step = PANEL_WIDTH / len(periods)
    shown = shown.assign(x=(pd.Categorical(shown["period"], periods).codes + 0.5) * step)
    svg = render(
        "periods.svg",
        name=name,
        panels=[
            _panel("Share of the rows", shown, "new_share"),
            *(
                [_panel(f"Share of {emap.positive}", shown, "rate")]
                if shown["rate"].notna().any()
                else []
            ),
        ],
        colours=colours,
        step=step,
        places=list(places.values()),
        labels=list(enumerate(periods))[:: -(-len(periods) // _LABELS_ON_AXIS)],
        left_out=groups["group"].nunique() - len(largest),
        width=PANEL_WIDTH,
        height=PANEL_HEIGHT,
    )
    return Periods(svg, colours, marked.to_dict())


def _panel(title: str, groups: pd.DataFrame, field: str) -> dict[str, Any]:
    known = groups.dropna(subset=field)
    scale = scale_to(known[field].max(), PANEL_HEIGHT)
    known = known.assign(x=known["x"].round(1), y=known[field].map(scale.y))
    marked = known[known["changes_order"] & (field == "rate")]
    return {
        "title": title,
        "ticks": scale.ticks,
        "lines": [
            (number, own["label"].iloc[0], list(zip(own["x"], own["y"], strict=True)))
            for number, own in known.groupby("group")
        ],
        "marks": list(zip(marked["x"], marked["y"], strict=True)),
    }


def _ramp(size: int) -> list[str]:
    stops, wanted = np.linspace(0, 1, len(_RAMP)), np.linspace(0, 1, size)
    channels = np.array([np.interp(wanted, stops, own) for own in _RAMP.T], int).T
    return ["#{:02x}{:02x}{:02x}".format(*own) for own in channels]
