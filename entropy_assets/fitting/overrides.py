"""Holds a fit to what the analyst asked: a trend, and a home for missing."""

from bisect import bisect_left
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.errors import OptionError, listing
from entropy_assets.fitting.group import Grouped
from entropy_assets.fitting.intervals import listed_cuts
from entropy_assets.fitting.layout import Layout
from entropy_assets.fitting.training import Training
from entropy_assets.model import UNSEEN, Like, places_among
from entropy_assets.spelling import TEXT, spelled_options

_INSTEAD = {
    "ascending": "falls",
    "descending": "rises",
    "peak": "falls and then rises",
    "valley": "rises and then falls",
}


def with_missing_placed(layout: Layout) -> Layout:
    """Finds the slot of the value that `missing: {like: …}` names."""
    slots, asked = layout.slots, layout.options.missing
    if not isinstance(asked, Like) or slots.type == "empty":
        return layout
    if slots.edges is None:
        (slot,) = places_among(slots.levels, pa.array(spelled_options([asked.like]), TEXT)).tolist()
    else:
        slot = _interval_of(asked.like, layout)
    if slot <= 0:
        raise OptionError(
            f"Missing cannot be like {asked.like!r}, which is no ordinary value of column "
            f"{slots.column!r}. Name one that is; in YAML, quote a level such as 'yes'."
        )
    return replace(layout, like_slot=slot)


def _interval_of(value: int | float | str, layout: Layout) -> int:
    try:
        (number,) = listed_cuts(layout.slots, (value,))
    except OptionError:
        return UNSEEN
    if number in layout.slots.numbers().named:
        return UNSEEN
    return 1 + bisect_left(range(1, layout.slots.highest), number, key=layout.cut_after)


def refuse_broken_trends(grouped: Grouped, training: Training) -> None:
    reasons = grouped.reasons.filter(pc.field("sample") == 0)

    def marked(field: str) -> list[Layout]:
        cols = reasons.filter(pc.field(field))["col"].to_pylist()
        return [grouped.counted[col].layout for col in cols]

    if contradicted := marked("contradicted"):
        trend = str(contradicted[0].trend)
        names = [own.slots.column for own in contradicted if own.trend == trend]
        what, remedy = f"the mean of {training.spec.target!r}", ""
        if not training.strata.continuous:
            what = f"the share of {training.positive!r}, the positive class,"
            remedy = ", or set positive if it should refer to another class"
        raise OptionError(
            f"The data contradicts monotonic={trend} in column {listing(names)}: {what} "
            f"{_INSTEAD[trend]} there. Change the trend{remedy}."
        )
    if broken := marked("breaks_trend"):
        raise OptionError(
            f"In column {listing(own.slots.column for own in broken)}, the missing values would "
            "break the monotonic trend of the group that they are to join. Keep them separate."
        )
