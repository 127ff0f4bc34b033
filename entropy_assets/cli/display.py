"""What the commands print. Users' text is shown as it is, never as markup or control codes."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pandas as pd
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from entropy_assets import progress
from entropy_assets.model import EncodeReport, EntropyMap
from entropy_assets.report import cell_text, p_value_text
from entropy_assets.scorecard import Scorecard

_WIDTH_IN_A_PIPE = 160
_COLUMNS_SHOWN = 60
_GROUPS_SHOWN = 150
_DRIFT_SHARES = {
    "unseen": "unseen_share",
    "missing": "missing_share",
    "missing at fit": "fitted_missing_share",
    "gain kept": "gain_kept",
}
_RANKED_BY = {
    "column": "column",
    "groups": "groups",
    "information_gain": "gain",
    "out_of_fold_gain": "out of fold",
    "out_of_time_gain": "out of time",
    "gain_ratio": "ratio",
    "gini_gain": "impurity gain",
    "information_value": "IV",
    "signal_p_value": "p",
}


def say(text: str = "", style: str = "", stderr: bool = False) -> None:
    console = Console(stderr=stderr, soft_wrap=True)
    shown = "\n".join(map(_printable, text.split("\n")))
    console.print(Text(shown.encode(console.encoding, "replace").decode(console.encoding), style))


def show(frame: pd.DataFrame, most: int | None = None) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for name in frame.columns:
        numeric = pd.api.types.is_numeric_dtype(frame[name])
        table.add_column(
            Text(_printable(name)), justify="right" if numeric else "left", overflow="fold"
        )
    for row in frame.head(most).itertuples(index=False):
        table.add_row(*(Text(_printable(cell_text(value))) for value in row))
    console = Console()
    if console.is_terminal:
        console.print(table)
    else:
        lines = Console(width=_WIDTH_IN_A_PIPE).render_lines(table)
        say("\n".join("".join(part.text for part in line).rstrip() for line in lines))
    if most and len(frame) > most:
        say(f"… and {len(frame) - most:,} more.")


def show_map(emap: EntropyMap) -> None:
    classes = ", ".join(
        f"{name} ({count:,.0f})" for name, count in zip(emap.classes, emap.counts, strict=True)
    )
    say(f"Entropy map {emap.version}", "bold")
    say(f"{emap.rows:,} rows; target {emap.spec.target}: {classes}")
    say(emap.legend)
    if emap.dates:
        say(f"Fitted on {emap.dates}")
    if emap.entities:
        say(f"They are {emap.entities}")
    summary = emap.summary().drop(columns="method")
    entropies = emap.to_frame().groupby("column", sort=False)["entropy"]
    summary.insert(3, "entropy", [f"{each.min():.2f}–{each.max():.2f}" for _, each in entropies])
    summary["p_value"] = summary["p_value"].map(p_value_text)
    # The tests behind each note are in the map; here they would crowd out the rest.
    summary["notes"] = summary["notes"].str.replace(
        r"(, the most alike|; the most alike is group \d+)| \((chi|p [=<])[^)]*\)", "", regex=True
    )
    show(summary, _COLUMNS_SHOWN)
    if emap.dropped:
        show(pd.DataFrame(emap.dropped.items(), columns=["dropped", "reason"]), _COLUMNS_SHOWN)


def show_card(card: Scorecard) -> None:
    emap, table = card.emap, card.to_frame()
    say(f"Scorecard {card.version}, on entropy map {emap.version}", "bold")
    if card.points.is_binary:
        say(f"A higher score means less of {emap.spec.target} = {card.positive}.")
        say(f"Base points: {card.base_points}")
        if len(table) > _GROUPS_SHOWN:
            by_column = table.groupby("column", sort=False)["points"]
            table = by_column.agg(groups="size", least="min", most="max").reset_index()
        show(table, _GROUPS_SHOWN)
    if card.dropped:
        show(pd.DataFrame(card.dropped.items(), columns=["no points", "reason"]), _COLUMNS_SHOWN)
    show(card.summary())


def show_profile(profile: pd.DataFrame) -> None:
    def values(row: Any) -> str:
        if isinstance(row.top_levels, Mapping):
            return cell_text(row.top_levels)
        return " · ".join(
            cell_text(value) for value in (row.min, row.q1, row.median, row.q3, row.max)
        )

    shown = profile[["column", "type", "kind", "missing", "distinct", "entropy"]].copy()
    shown["quartiles or top levels"] = [values(row) for row in profile.itertuples()]
    shown.loc[profile["identifier_like"], "kind"] += " (identifier)"
    if profile["read_as_missing"].map(len).any():
        shown["read as missing"] = profile["read_as_missing"].map(
            lambda markers: ", ".join(map(repr, markers))
        )
    show(shown)


def show_ranking(ranking: pd.DataFrame) -> None:
    if "likely_leak" in ranking:
        marks = (
            ranking["likely_leak"].map({True: "likely leak ", False: ""})
            + ranking["identifier"].map({True: "identifier ", False: ""})
            + ranking.get("dropped", "")
        )
        ranking = ranking.filter(list(_RANKED_BY)).rename(columns=_RANKED_BY).assign(notes=marks)
    show(ranking)


def show_drift(drift: pd.DataFrame) -> None:
    shares = drift[list(_DRIFT_SHARES.values())].set_axis(list(_DRIFT_SHARES), axis=1)
    percentages = shares.dropna(axis=1, how="all").map("{:.1%}".format, na_action="ignore")
    show(drift[["column", "psi"]].join(percentages).sort_values("psi", ascending=False))


def show_versions(versions: pd.DataFrame) -> None:
    shown = versions[["version", "status", "table", "fitted", "data", "promoted", "note"]]
    show(shown.replace({"table": {True: "kept", False: "none"}}))
    for row in versions[versions["status"] == "held"].itertuples():
        say(f"{row.version} is held: {row.held_for}", "yellow")


def show_check(verdict: str, name: str, message: str) -> None:
    say(
        f"{verdict}  {name:<17} {message}",
        {"passed": "green", "warned": "yellow", "not checked": "dim"}.get(verdict, "red"),
    )


def show_encoding(report: EncodeReport, card: Scorecard | None = None) -> None:
    verb, means = (
        ("Scored", f"scorecard {card.version}") if card else ("Encoded", f"map {report.version}")
    )
    say(f"{verb} {report.rows:,} rows with {means}: {report.path}")
    for what, counts in (
        ("Missing", report.missing),
        ("Unseen", report.unseen),
        ("Infinite", report.infinite),
    ):
        if met := (+counts).most_common():
            rest = f" and {len(met) - 8} more columns" if len(met) > 8 else ""
            say(f"{what} values, all mapped: {cell_text(dict(met[:8]))}{rest}")


@contextmanager
def watching() -> Iterator[None]:
    """Progress goes to a terminal only; notices from the library go to standard error."""
    console = Console(stderr=True)
    columns = (SpinnerColumn(), TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn())
    handler = _Notices()
    progress.log.addHandler(handler)
    try:
        with Progress(
            *columns, console=console, transient=True, disable=not console.is_terminal
        ) as bar:
            task = bar.add_task("Reading", total=None)
            with progress.watched_by(
                lambda stage, done, total: bar.update(
                    task, description=stage, completed=done, total=total + 1
                )
            ):
                yield
    finally:
        progress.log.removeHandler(handler)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"Note: {record.getMessage()}", "yellow", stderr=True)


def _printable(text: str) -> str:
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    )
