"""One self-contained HTML page for someone who must sign the features off."""

from typing import Any

import pandas as pd
import yaml

from entropy_assets.checks import CheckReport, clear_gain_kept, clear_psi
from entropy_assets.measure import Drift, Stability, rank_map, summarise
from entropy_assets.model import DriftLimits, EntropyMap
from entropy_assets.report.chart import chart_of
from entropy_assets.report.periods import periods_of
from entropy_assets.report.rendering import render


def render_report(
    emap: EntropyMap,
    checks: CheckReport,
    *,
    ranking: pd.DataFrame | None = None,
    drift: Drift | None = None,
    stability: Stability | None = None,
) -> str:
    """A `ranking` from this map's own fit adds the gains out of fold."""
    if ranking is None or ranking.attrs.get("version") != emap.version:
        ranking = rank_map(emap)
    ranked = [row for row in ranking.to_dict("records") if row["column"] not in emap.dropped]
    if stability and len(stability.periods) < 2:
        stability = None
    by_name = {column.name: column for column in emap.columns}
    summaries = summarise(emap, [by_name[row["column"]] for row in ranked])
    shifts = (
        {} if drift is None else {row["column"]: row for row in drift.columns.to_dict("records")}
    )
    moved = (
        {}
        if drift is None
        else {(r["column"], r["group"]): r for r in drift.groups.to_dict("records")}
    )
    return render(
        "report.html",
        emap=emap,
        sections=[
            (row, summary, chart_of(emap, summary))
            for row, summary in zip(ranked, summaries, strict=True)
        ],
        checks=checks,
        shifts=shifts,
        moved=moved,
        stability=stability,
        over_time=periods_of(emap, stability) if stability else {},
        by_period=_by_period(stability) if stability else {},
        anchors={row["column"]: f"c{at}" for at, row in enumerate(ranked)},
        unit="bits" if emap.spec.base == 2 else "nats",
        options=yaml.safe_dump(
            emap.spec.model_dump(mode="json"), allow_unicode=True, sort_keys=False
        ),
    )


def _by_period(stability: Stability) -> dict[Any, list[dict[str, Any]]]:
    limits, columns = DriftLimits(), stability.columns
    reordered = stability.groups.groupby(["column", "period"], sort=False)["changes_order"].any()
    cells = columns.join(reordered.rename("is_reordered"), on=["column", "period"]).assign(
        is_shifted=clear_psi(columns) > limits.max_psi,
        is_weakened=clear_gain_kept(columns, limits) < limits.min_gain_kept,
    )
    return {name: own.to_dict("records") for name, own in cells.groupby("column", sort=False)}
