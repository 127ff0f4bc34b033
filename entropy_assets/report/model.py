"""What the report shows of a scorecard, beside its map."""

from collections.abc import Mapping
from typing import Any

from entropy_assets.report.axes import scale_to
from entropy_assets.report.rendering import render
from entropy_assets.scorecard import Evaluation, Scorecard

_SIDE = 260
_COLOURS = ("#14507d", "#b34700", "#17703f")


def model_section(card: Scorecard, on_batch: Evaluation | None) -> dict[str, Any]:
    found = {"Out of fold": card.out_of_fold, "Out of time": card.out_of_time, "Batch": on_batch}
    measured = {name: own for name, own in found.items() if own}
    table = card.to_frame()
    fields = [name for name in table if name.startswith("points")]
    columns = [
        (name, own.to_dict("records"), float((own[fields].max() - own[fields].min()).max()))
        for name, own in table.groupby("column", sort=False)
    ]
    return {
        "card": card,
        "measured": measured,
        "charts": _charts(card, {name: own for name, own in measured.items() if own.roc}),
        "fields": fields,
        "columns": sorted(columns, key=lambda own: -own[2]),
        "form": f"+,.{len(str(card.points.ticks_in_a_point)) - 1}f",
        "periods": next((own.by_period for own in measured.values() if own.by_period), ()),
    }


def _charts(card: Scorecard, measured: Mapping[str, Evaluation]) -> list[str]:
    if not measured:
        return []
    roc = {name: [(0.0, 0.0), *own.roc] for name, own in measured.items()}
    rates = {
        name: [
            (band["predicted"], band["rate"]) for band in own.by_band if band["rate"] is not None
        ]
        for name, own in measured.items()
    }
    positive = card.positive
    return [
        _curves("ROC", "Share of the others declined", f"Share of {positive} declined", roc),
        _curves("Calibration by band", f"Predicted rate of {positive}", "Observed rate", rates),
    ]


def _curves(
    title: str, across: str, up: str, curves: Mapping[str, list[tuple[float, float]]]
) -> str:
    scale = scale_to(max(max(point) for own in curves.values() for point in own), _SIDE)
    lines = [
        (name, colour, [(round(_SIDE - scale.y(x), 1), scale.y(y)) for x, y in points])
        for (name, points), colour in zip(curves.items(), _COLOURS, strict=False)
    ]
    return render("curves.svg", title=title, across=across, up=up, scale=scale, lines=lines)
