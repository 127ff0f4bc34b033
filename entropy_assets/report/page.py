"""One self-contained HTML page for someone who must sign the features off."""

import pandas as pd
import yaml

from entropy_assets.checks import CheckReport
from entropy_assets.measure import Drift, rank_map, summarise
from entropy_assets.model import EntropyMap
from entropy_assets.report.chart import chart_of
from entropy_assets.report.rendering import render


def render_report(
    emap: EntropyMap,
    checks: CheckReport,
    *,
    ranking: pd.DataFrame | None = None,
    drift: Drift | None = None,
) -> str:
    """A `ranking` from this map's own fit adds the gains out of fold."""
    if ranking is None or ranking.attrs.get("version") != emap.version:
        ranking = rank_map(emap)
    ranked = [row for row in ranking.to_dict("records") if row["column"] not in emap.dropped]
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
        anchors={row["column"]: f"c{at}" for at, row in enumerate(ranked)},
        unit="bits" if emap.spec.base == 2 else "nats",
        options=yaml.safe_dump(
            emap.spec.model_dump(mode="json"), allow_unicode=True, sort_keys=False
        ),
    )
