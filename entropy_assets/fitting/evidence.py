"""Puts into words why a column was grouped as it was."""

from typing import Any

import numpy as np
import pyarrow as pa

from entropy_assets.database import tuned
from entropy_assets.errors import listing
from entropy_assets.fitting.entities import names_a_time
from entropy_assets.fitting.layout import Layout, Trial
from entropy_assets.model import (
    Candidate,
    ColumnMap,
    EntropyMap,
    Evidence,
    Like,
    Merge,
    levels_label,
    span_label,
)
from entropy_assets.progress import log
from entropy_assets.spelling import periods, plain, spelled, value_label

_LEAK = "It nearly tells the outcome, so it may restate the target. Exclude it if it is a leak."
_TIMES = (
    "It holds dates, so all later rows will get one value. If it says when a row was observed, "
    "name it as time; else make it an age."
)
_DIGITS = (
    "Its digits are taken as codes, since they are stored as text or have leading zeros. "
    "For amounts, set kind=continuous; to keep codes without this note, kind=categorical."
)
_ABSENT = "A group that it lists holds no row. If that is a surprise, check the spelling."
WARNINGS = (_TIMES, _DIGITS, _ABSENT)


def explain(column: ColumnMap, layout: Layout, reason: dict[str, Any]) -> Evidence:
    trial = layout.trials[reason["trial"] - 1]
    merges = [
        Merge(
            left=_name(merge["a"], layout, trial),
            right=_name(merge["b"], layout, trial),
            statistic=merge["statistic"],
            p_value=merge["p_value"],
            reason=merge["reason"],
        )
        for merge in reason["merges"] or ()
    ]
    contest = reason["contest"] if len(layout.trials) > 1 else ()
    candidates = [
        Candidate(
            method=layout.trials[(number := fit.pop("trial")) - 1].name,
            chosen=number == reason["trial"],
            **fit,
        )
        for fit in contest
    ]
    rows_in_group = sum(reason["totals"]) / max(len(column.groups), 1)
    leak = reason["explained"] >= tuned.leak_share and rows_in_group >= tuned.rare_rows
    return Evidence(
        likely_leak=leak,
        identifier=layout.identifier,
        ordered=layout.ordered,
        missing_counts=tuple(reason["missing_counts"]) if reason["missing_rows"] else (),
        method=trial.name,
        p_value=reason["p_value"],
        notes=(
            *_on_groups(column, layout, trial, reason),
            *_on_missing(column, layout, reason),
            *_on_weights(reason),
            *([_DIGITS] if layout.is_digits and layout.kind != "binary" else []),
            *([_ABSENT] if _lists_empty_group(column, layout) else []),
            *([_LEAK] if leak else []),
            *([_TIMES] if len(column.groups) > 1 and _holds_times(column, layout) else []),
        ),
        merges=tuple(merges),
        candidates=tuple(candidates),
        overrides=layout.options.overrides,
    )


def warn_of_notes(emap: EntropyMap) -> None:
    for note in WARNINGS:
        if noted := [
            own.name for own in emap.columns if own.evidence and note in own.evidence.notes
        ]:
            log.warning("Column %s: %s", listing(noted), note)


def warn_of_kept_markers(emap: EntropyMap) -> None:
    """In a text file, None and NA may be levels or mean missing."""
    for lookup in emap.lookups:
        if kept := lookup.levels_like_missing:
            log.warning(
                "Column %r has the level %s. If it means missing, name it in missing_values.",
                lookup.name,
                listing(kept),
            )


def _lists_empty_group(column: ColumnMap, layout: Layout) -> bool:
    is_listed = layout.options.groups or layout.options.leaves
    return bool(is_listed) and any(g.group > 0 and not (g.rows or g.others) for g in column.groups)


def _holds_times(column: ColumnMap, layout: Layout) -> bool:
    """Dates, or months and years as numbers."""
    if column.type != "number" or layout.gaps is None:
        return column.type == "datetime"
    if not (
        len(layout.gaps[0])
        and periods.period_named(value_label(plain(layout.gaps[0][0]), "number"))
    ):
        return False
    values = spelled(pa.array(np.concatenate(layout.gaps))).to_pylist()
    is_named = names_a_time(column.name) or all(len(value) > len("2026") for value in values)
    return is_named and all(value.isdigit() and periods.period_named(value) for value in values)


def _on_weights(reason: dict[str, Any]) -> list[str]:
    """Why the evidence is less than the table seems to hold."""
    if reason["live"] or not reason["weighted"]:
        return []
    return [
        f"Its weighted rows are worth {sum(reason['totals']):,.0f}. "
        "If the weights count rows, name them as frequency."
    ]


def _name(atoms: list[int], layout: Layout, trial: Trial) -> str:
    slots = sorted([slot for slot, atom in trial.pinned.items() if atom in atoms] or atoms)
    if layout.gaps is None:
        return levels_label([layout.slots.levels[slot - 1].as_py() for slot in slots])
    cuts = [layout.cut_after(slot) for slot in range(1, layout.slots.highest)]
    return span_label(cuts, slots[0], slots[-1], layout.slots.type)


def _on_groups(
    column: ColumnMap, layout: Layout, trial: Trial, reason: dict[str, Any]
) -> list[str]:
    observed = sum(group.group > 0 for group in column.groups)
    slots, alone = layout.slots, observed == 1
    test = f"p {_is(reason['p_value'])}, alpha = {layout.options.alpha:g}"
    # Why it was not split: only the first that holds is said.
    causes = {
        "No ordinary value was observed.": not observed,
        "One group: no split is significant.": alone and layout.axes,
        "Its values look like identifiers, so none is listed.": layout.others
        and not len(slots.levels),
        "It has one value, or no cut that leaves rows on both sides.": slots.highest == 1
        and not layout.others,
        f"One group: no evidence of signal ({test}).": not reason["live"],
        "The signal lies in being missing; there is no evidence that the observed values "
        "differ.": not reason["split"],
        "One group: no cut pays for its description length.": alone and trial.method == "mdlp",
        "One group: no grouping meets the limits on its groups, and any monotonic trend.": alone
        and layout.gated,
    }
    rare = f"with fewer than {tuned.rare_rows} rows"
    pooled = rare if trial.method == "ranked" else "too small to stand alone"
    left_over = trial.name == "listed groups" and observed > len(layout.options.groups or ())
    absent = ", ".join(group.label for group in column.groups if not group.rows)
    absent = "" if trial.name == "cells" else absent
    remarks = {
        f"Levels {pooled} are pooled.": reason["pooled"] and observed > 1,
        "Levels that no listed group names form the last group.": left_over,
        f"No row fell in {absent}; it takes the table's own values.": absent,
    }
    return [*list(filter(causes.get, causes))[:1], *filter(remarks.get, remarks)]


def _on_missing(column: ColumnMap, layout: Layout, reason: dict[str, Any]) -> list[str]:
    home = next((group.group for group in column.groups if group.missing), None)
    if home is None or reason["nearest"] is None or (not reason["live"] and home):
        return []
    if 0 in layout.trials[0].pinned:
        return [f"Missing is in group {home}, as listed."]
    if isinstance(like := layout.options.missing, Like):
        return [f"Missing joins group {home}, which holds {like.like}, as asked."]
    if like == "highest":
        what = "share of the positive class" if column.unseen.mean is None else "mean"
        return [f"Missing joins group {home}, with the highest {what}."]
    test = f"chi-square {reason['missing_statistic']:.3g}, p {_is(reason['missing_p_value'])}"
    asked = (
        "" if layout.options.missing == "auto" else f", as missing={layout.options.missing} asks"
    )
    apart = f"has its own group{asked}; the most alike is group {reason['nearest']}"
    where = f"joins group {home}, the most alike{asked}" if home else apart
    return [f"Missing {where} ({test})."]


def _is(p_value: float) -> str:
    return "< 0.0001" if p_value < 0.0001 else f"= {p_value:.2g}"
