"""One self-contained HTML page for someone who must sign the features off."""

import math
from collections import defaultdict
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import pandas as pd
import yaml

from entropy_assets.checks import CheckReport, clear_gain_kept
from entropy_assets.measure import Drift, Stability, clear_psi, rank_map, summarise
from entropy_assets.model import UNSEEN, DriftLimits, EntropyMap, as_yaml, labels_in_full
from entropy_assets.report.attention import concerns, is_pure, marks_of
from entropy_assets.report.chart import batch_chart, chart_of
from entropy_assets.report.model import model_section
from entropy_assets.report.periods import periods_of
from entropy_assets.report.rendering import render
from entropy_assets.scorecard import Evaluation, Scorecard
from entropy_assets.tables import Header

Row = dict[Any, Any]


def described(table: Header) -> str:
    return f"{_source(table.origin)}, {table.rows:,} rows"


def render_report(
    emap: EntropyMap,
    checks: CheckReport,
    *,
    tables: Mapping[str, str] | None = None,
    ranking: pd.DataFrame | None = None,
    drift: Drift | None = None,
    stability: Stability | None = None,
    card: Scorecard | None = None,
    on_batch: Evaluation | None = None,
) -> str:
    """`tables` describes each that was checked, by its role.

    A `ranking` from this map's own fit adds the gains out of fold.
    """
    if ranking is None or ranking.attrs.get("version") != emap.version:
        ranking = rank_map(emap)
    ranked = [row for row in ranking.to_dict("records") if row["column"] not in emap.dropped]
    if stability and len(stability.periods) < 2:
        stability = None
    by_name = {column.name: column for column in emap.columns}
    summaries = summarise(emap, [by_name[row["column"]] for row in ranked])
    moved = _groups_in_batch(drift) if drift else {}
    with_new = {name for name, rows in moved.items() if rows[0]["group"] == UNSEEN}
    marks = {own.column.name: marks_of(emap, own, own.column.name in with_new) for own in summaries}
    return render(
        "report.html",
        emap=emap,
        model=card and model_section(card, on_batch),
        source=emap.origin and _source(emap.origin.data),
        today=datetime.now(UTC),
        tables=tables or {},
        concerns=list(concerns(emap, checks, marks)),
        marks=marks,
        sections=list(zip(ranked, summaries, strict=True)),
        charts={c.column.name: chart_of(emap, c).svg for c in summaries if c.column.groups[1:]},
        checks=checks,
        shifts=drift.columns.to_dict("records") if drift else [],
        moved=moved,
        batch_chart=batch_chart,
        is_pure=is_pure,
        labels_in_full=labels_in_full,
        # The map's weighted counts add up to their effective number, which may exceed the rows.
        scale=emap.rows / sum(emap.counts) if emap.spec.weight else 1,
        mean_form=_form_of_means(emap),
        stability=stability,
        over_time=periods_of(emap, stability) if stability else {},
        by_period=_by_period(stability) if stability else {},
        anchors={row["column"]: f"c{at}" for at, row in enumerate(ranked)},
        unit="bits" if emap.spec.base == 2 else "nats",
        overrides={name: _in_a_line(own.overrides) for name, own in emap.spec.columns.items()},
        options=as_yaml(emap.spec.model_dump(mode="json", exclude={"columns"})),
    )


def _form_of_means(emap: EntropyMap) -> str:
    """Four digits of a continuous target's deviation."""
    return f",.{max(3 - math.floor(math.log10(emap.whole.deviation or 1)), 0)}f"


def _source(origin: str) -> str:
    return "a table in memory" if origin == "the table" else origin


def _in_a_line(rules: Mapping[str, Any]) -> str:
    said = {name: value for name, value in rules.items() if name != "reason"}
    flow = yaml.safe_dump(said, default_flow_style=True, allow_unicode=True, sort_keys=False)
    return " ".join(flow.split())[1:-1]


def _groups_in_batch(drift: Drift) -> dict[str, list[Row]]:
    """For each column, with the values that the fit never met first."""
    rows = defaultdict(list)
    details = drift.details.fillna({"missing_rows": 0, "unseen_rows": 0})
    for row in sorted(details.to_dict("records"), key=lambda row: row["group"] != UNSEEN):
        rows[row["column"]].append(row)
    return dict(rows)


def _by_period(stability: Stability) -> dict[Any, list[dict[str, Any]]]:
    limits, columns = DriftLimits(), stability.columns
    reordered = stability.groups.groupby(["column", "period"], sort=False)["changes_order"].any()
    cells = columns.join(reordered.rename("is_reordered"), on=["column", "period"]).assign(
        is_shifted=clear_psi(columns) > limits.max_psi,
        is_weakened=clear_gain_kept(columns, limits) < limits.min_gain_kept,
    )
    return {name: own.to_dict("records") for name, own in cells.groupby("column", sort=False)}
