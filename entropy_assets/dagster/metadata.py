"""What each asset shows in the UI. Users' text goes in tables, plain text and code spans."""

import base64
from pathlib import Path
from typing import Any

import dagster as dg
import pandas as pd

from entropy_assets.checks import CheckReport
from entropy_assets.core import Predicted, Scored, Training, Watched, ranking_of
from entropy_assets.model import SPLIT_COLUMN, EntropyMap
from entropy_assets.report import cell_text, charts_of_strongest
from entropy_assets.scorecard import Evaluation, Scorecard
from entropy_assets.store import MapStore

_ROWS_SHOWN = 500
_COLUMNS_CHARTED = 6
_RANKED_IN_BRIEF = (
    "column",
    "information_gain",
    "out_of_fold_gain",
    "out_of_time_gain",
    "likely_leak",
)
_DRIFT_SHOWN = (
    *("column", "psi", "psi_p_value", "unseen_share", "missing_share", "fitted_missing_share"),
    *("collapse", "entropy_change", "information_gain", "gain_kept"),
)
_MEANINGS = {
    "entropy": "Entropy of the target in the value's group",
    "woe": "Weight of evidence of the value's group",
    "probability": "Class probability in the value's group",
    "mean": "Mean of the target in the value's group",
    "group": "Number of the value's group",
    "label": "Label of the value's group",
    "imputed": "The value, filled where it is missing",
}


def tables(**frames: pd.DataFrame) -> dict[str, dg.TableMetadataValue]:
    """A table that is cut off says so in its name."""
    return {
        name if len(frame) <= _ROWS_SHOWN else f"{name} (first {_ROWS_SHOWN} of {len(frame):,})": (
            _table(frame.head(_ROWS_SHOWN))
        )
        for name, frame in frames.items()
    }


def of_source(training: Training) -> dict[str, Any]:
    table = training.rows.table
    roles = dict.fromkeys(training.features, "feature")
    roles |= {name: role for role, name in training.spec.roles()}
    columns = [
        dg.TableColumn(name, table.type_name(at), roles.get(name, "left out"))
        for at, name in enumerate(table.names)
    ]
    return {
        "source": table.origin,
        "bands" if training.strata.continuous else "classes": ", ".join(training.classes),
        "dagster/row_count": table.rows,
        "dagster/column_schema": dg.TableSchema(columns),
    }


def of_profile(profile: pd.DataFrame) -> dict[str, Any]:
    return {
        "columns": len(profile),
        "missing_share": float(profile["missing"].sum() / profile["rows"].sum()),
        **{f"{kind}_columns": int(count) for kind, count in profile["kind"].value_counts().items()},
        **tables(profile=profile),
    }


def of_groups(emap: EntropyMap) -> dict[str, Any]:
    return {
        "groups": sum(len(column.groups) for column in emap.columns),
        "columns_with_one_group": sum(len(column.groups) == 1 for column in emap.columns),
        **tables(by_column=emap.summary(), merges=emap.merges()),
    }


def of_candidate(emap: EntropyMap, store: MapStore) -> dict[str, Any]:
    return {
        "version": emap.version,
        "report": _path(store.root.report(emap.version)),
        "table": _path(store.root.table(emap.version)),
        **(_of_quality(store.model(emap.version)) if emap.spec.model else {}),
        **of_map(emap, store),
        **tables(ranking=ranking_of(store.root, emap).filter(_RANKED_IN_BRIEF)),
    }


def _of_quality(card: Scorecard) -> dict[str, float]:
    return _of_measures(card.out_of_fold, "_out_of_fold") | _of_measures(
        card.out_of_time, "_out_of_time"
    )


def of_map(emap: EntropyMap, store: MapStore) -> dict[str, Any]:
    groups = emap.to_frame().filter(
        regex="^(column|group|label|rows|rate|entropy|woe|probability|mean|observed_mean)$"
    )
    options = emap.spec.model_dump(mode="json", exclude_defaults=True)
    return {
        "version": emap.version,
        **tables(groups=groups),
        "target" if emap.continuous else "woe": emap.legend,
        "strongest_columns": _charts(emap),
        "bands" if emap.continuous else "classes": ", ".join(emap.classes),
        "rows": emap.rows,
        **({"fitted_on": str(emap.dates)} if emap.dates else {}),
        **({"entities": str(emap.entities)} if emap.entities else {}),
        "unlabelled_rows": emap.unlabelled_rows,
        "target_entropy": emap.whole.entropy,
        "options": dg.MetadataValue.json(options),
        "path": _path(store.path(emap.version)),
    }


def of_training_table(emap: EntropyMap, path: Path, source: dg.AssetKey) -> dict[str, Any]:
    carried = list(emap.spec.carried)
    return {
        "map_version": emap.version,
        **_of_columns(emap, carried, source, has_split=emap.spec.is_windowed),
        "dagster/row_count": emap.training_table_rows,
        "path": _path(path),
    }


def of_scored(scored: Scored, source: dg.AssetKey | None) -> dict[str, Any]:
    report, drift = scored.report, scored.drift
    met = {"missing_values": report.missing.total(), "unseen_values": report.unseen.total()}
    return {
        "map_version": report.version,
        "why_this_version": scored.why_this_version,
        **({"in_training_window": scored.notice} if scored.notice else {}),
        **of_unchecked(scored.checks),
        **tables(
            drift=drift.sort_values("psi", ascending=False)
            .filter(_DRIFT_SHOWN)
            .dropna(axis=1, how="all")
        ),
        **_of_columns(scored.batch.emap, scored.batch.carried, source),
        **{
            f"max_{own}": float(drift[own].max())
            for own in ("psi", "unseen_share", "missing_share")
        },
        "dagster/partition_row_count": report.rows,
        **(met if report.has_counts else {}),
        "path": _path(report.path),
    }


def of_model(card: Scorecard, store: MapStore) -> dict[str, Any]:
    return {
        "version": card.version,
        "map_version": card.emap.version,
        **_of_quality(card),
        "positive": f"{card.emap.spec.target} = {card.positive}",
        "base_points": cell_text(card.base_points, "g"),
        **tables(points=card.to_frame(), calibration=card.out_of_fold.calibration),
        "path": _path(store.root.model(card.emap.version)),
    }


def of_predicted(predicted: Predicted) -> dict[str, Any]:
    found = predicted.evaluation
    return {
        "model_version": predicted.card.version,
        "map_version": predicted.card.emap.version,
        **({"in_training": predicted.notice} if predicted.notice else {}),
        "rows": found.rows,
        "score_psi": found.psi,
        **({} if predicted.notice else _of_measures(found)),
        **of_unchecked(predicted.checks),
        **tables(bands=found.calibration.dropna(axis=1, how="all")),
        "path": _path(predicted.path),
    }


def _of_measures(found: Evaluation | None, suffix: str = "") -> dict[str, float]:
    measures = found.model_dump(include={"gini", "ks", "log_loss"}) if found else {}
    return {name + suffix: value for name, value in measures.items() if value is not None}


def of_watched(watched: Watched) -> dict[str, Any]:
    table, last = watched.stability.by_column(), watched.stability.full_periods[-1]
    by_period = table.groupby("period", sort=False).agg(
        rows=("rows", "max"), highest_psi=("psi", "max"), median_gain_kept=("gain_kept", "median")
    )
    latest = table[table["period"] == last].drop(columns=["period", "rows"])
    return {
        "map_version": watched.version,
        "charts": _path(watched.page),
        "latest_period": last,
        **of_unchecked(watched.checks),
        **tables(
            periods=by_period.reset_index()[::-1], latest=latest.sort_values("psi", ascending=False)
        ),
    }


def of_unchecked(report: CheckReport) -> dict[str, str]:
    unchecked = [own for own in report.results if own.why_unchecked]
    reasons = " ".join(dict.fromkeys(own.why_unchecked for own in unchecked))
    names = ", ".join(own.name for own in unchecked)
    return {"not_checked": f"{names}: {reasons}"} if unchecked else {}


def of_ranking(emap: EntropyMap, ranking: pd.DataFrame) -> dict[str, Any]:
    leaks = ranking["column"][ranking["likely_leak"]]
    return {
        "map_version": emap.version,
        "best_column": ranking["column"].iloc[0],
        "best_information_gain": float(ranking["information_gain"].iloc[0]),
        "likely_leaks": ", ".join(leaks) or "none",
        **tables(ranking=ranking.drop(columns=["conditional_entropy", "split_information"])),
    }


def of_report(emap: EntropyMap, path: Path) -> dict[str, Any]:
    return {"map_version": emap.version, "file": _path(path)}


def _of_columns(
    emap: EntropyMap, carried: list[str], source: dg.AssetKey | None, *, has_split: bool = False
) -> dict[str, Any]:
    """The open-source UI does not draw column lineage, so it is a plain table too."""
    columns = [dg.TableColumn(name, "unchanged", "Carried through") for name in carried]
    raw = {name: [name] for name in carried}
    if has_split:
        columns.append(dg.TableColumn(SPLIT_COLUMN, "text", "train, holdout or unused"))
        raw[SPLIT_COLUMN] = [emap.spec.time or ""]
    for column in emap.columns:
        sources = ", ".join(map(_as_code, column.sources))
        for name, (output, index) in emap.output_names(column).items():
            stored = {"group": "int64", "label": "text", "imputed": column.type}.get(
                output, "float64"
            )
            of_class = "" if index is None else f", for the class {_as_code(emap.classes[index])}"
            meaning = f"From {sources}. {_MEANINGS[output]}{of_class}"
            columns.append(dg.TableColumn(name, stored, meaning))
            raw[name] = column.sources
    columns += [dg.TableColumn(name, "text", "The map's version") for name in emap.constants]
    deps = {name: [dg.TableColumnDep(source, own) for own in raw[name]] for name in raw if source}
    return {
        **tables(outputs=pd.DataFrame(raw.items(), columns=["output", "from raw columns"])),
        "dagster/column_schema": dg.TableSchema(columns),
        **({"dagster/column_lineage": dg.TableColumnLineage(deps)} if deps else {}),
    }


def _as_code(text: str) -> str:
    """The UI reads a description as Markdown, in which nothing within a code span is markup."""
    fence = "`" * (text.count("`") + 1)
    return f"{fence} {' '.join(text.split())} {fence}"


def _table(frame: pd.DataFrame) -> dg.TableMetadataValue:
    records = [
        dg.TableRecord(
            {name: own if type(own) is int else cell_text(own) for name, own in row.items()}
        )
        for row in frame.to_dict("records")
    ]
    return dg.MetadataValue.table(
        records, dg.TableSchema([dg.TableColumn(str(name)) for name in frame.columns])
    )


def _path(path: Path | None) -> dg.PathMetadataValue:
    return dg.MetadataValue.path(str(path))


def _charts(emap: EntropyMap) -> dg.MarkdownMetadataValue:
    charts = charts_of_strongest(emap, _COLUMNS_CHARTED)
    images = (base64.b64encode(chart.svg.encode()).decode() for chart in charts)
    return dg.MetadataValue.md(
        "\n\n".join(f"![groups](data:image/svg+xml;base64,{image})" for image in images)
    )
