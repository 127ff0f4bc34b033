"""Checks a candidate against the current map, before it is promoted with nobody watching."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from entropy_assets.checks.expectations import UNBOUNDED, Bound, validate
from entropy_assets.checks.report import GATE_CHECKS, CheckReport, CheckResult
from entropy_assets.database import tuned
from entropy_assets.measure import class_shifts, information, mean_shift
from entropy_assets.model import ColumnMap, EntropyMap, Spread
from entropy_assets.spelling import name_key

_EACH_COLUMN = (
    Bound("columns_kept", "kept", tuned.gate_least_share_kept, UNBOUNDED, "{loss}"),
    Bound("no_new_leak", "new_leak", 0, 0, "it now nearly determines the target"),
)
_EACH_CLASS = (
    Bound("classes_stable", "in_both", 1, 1, "the class {name!r} {fate}"),
    Bound(
        "classes_stable",
        "shift",
        1,
        tuned.gate_most_odds_shift,
        "the class {name!r} went from {old_share:.1%} to {new_share:.1%} of the rows",
    ),
)
_THE_MEAN = (
    Bound("classes_stable", "move", 0, 1, "the target's mean went from {old:,.6g} to {new:,.6g}"),
)
_THE_WHOLE = (
    Bound(
        "rows_kept",
        "rows_kept",
        tuned.gate_least_rows_kept,
        UNBOUNDED,
        "it was fitted on {new_rows:,} rows, and the current map on {old_rows:,}",
    ),
    Bound("classes_stable", "same_aim", 1, 1, "it predicts {new_aim}, and not {old_aim}"),
)


def check_gate(current: EntropyMap | None, candidate: EntropyMap) -> CheckReport:
    if current is None:
        why = "There is no current map to compare with."
        return CheckReport(
            tuple(
                CheckResult("candidate", name, text, (), why_unchecked=why)
                for name, text in GATE_CHECKS.items()
            )
        )
    report = validate(
        "candidate",
        GATE_CHECKS,
        (pd.DataFrame(_audit_columns(current, candidate)), _EACH_COLUMN),
        *_audit_target(current, candidate),
        (_audit_whole(current, candidate), _THE_WHOLE),
    )
    if candidate.spreads:
        return report
    return report.unchecked("columns_kept", "An earlier release fitted the candidate.")


def _audit_columns(old: EntropyMap, new: EntropyMap) -> Iterator[dict[str, Any]]:
    known_leaks = {
        name_key(name) for column in old.columns if _leaks(column) for name in column.sources
    }
    for column in new.columns:
        is_new = _leaks(column) and known_leaks.isdisjoint(map(name_key, column.sources))
        yield {"column": column.name, "kept": 1, "new_leak": is_new}

    before = {column.name: _spread_of_groups(column) for column in old.columns} | old.spreads
    after = {name_key(name): spread for name, spread in new.spreads.items()}
    for name in _informative_sources(old):
        if name_key(name) not in after:
            kept, loss = float(_is_left_out_on_purpose(name, new)), "it is no longer in the table"
        elif name in before:
            kept, loss = _loss(before[name], old.rows, after[name_key(name)], new.rows)
        else:
            continue
        yield {"column": name, "kept": kept, "loss": loss, "new_leak": False}


def _leaks(column: ColumnMap) -> bool:
    return bool(column.evidence and column.evidence.likely_leak)


def _informative_sources(emap: EntropyMap) -> list[str]:
    values = information(emap.columns, 1)["information_value"]
    informative = (
        column
        for column, value in zip(emap.columns, values, strict=True)
        if value >= tuned.gate_least_information_value
    )
    return list(dict.fromkeys(name for column in informative for name in column.sources))


def _is_left_out_on_purpose(name: str, emap: EntropyMap) -> bool:
    spec = emap.spec
    named = [*spec.exclude, *(other for _, other in spec.roles())]
    return spec.features is not None or name_key(name) in map(name_key, named)


def _spread_of_groups(column: ColumnMap) -> Spread:
    """For maps of earlier releases. The largest group stands in for the commonest value."""
    known = [
        group.rows - (column.missing_rows if group.missing else 0)
        for group in column.groups
        if group.group > 0
    ]
    return Spread(known=sum(known), commonest=max(known, default=0))


def _loss(old: Spread, old_rows: int, new: Spread, new_rows: int) -> tuple[float, str]:
    """The share that is left of the first thing that a column has lost, and that in words."""
    shares = {"hold a value": (old.known, new.known)}
    if old.known > old.commonest:
        varied = (old.known - old.commonest, new.known - new.commonest)
        shares["differ from its commonest value"] = varied
    elif new.known == new.commonest:  # its one value told only that it was not missing
        shares["are missing"] = (old_rows - old.known, new_rows - new.known)
    for what, (was, now) in shares.items():
        before, after = was / old_rows, now / new_rows
        if (kept := after / before if before else 1) < tuned.gate_least_share_kept:
            state = "empty" if what == "hold a value" else "constant"
            return (
                kept,
                f"it has gone {state}; rows that {what} fell from {before:.1%} to {after:.1%}",
            )
    return 1, ""


def _audit_target(old: EntropyMap, new: EntropyMap) -> list[tuple[pd.DataFrame, Sequence[Bound]]]:
    """Bands move with each refit, so means are compared. A change of kind is one of aim."""
    if old.continuous and new.continuous:
        shift = mean_shift(old, new)
        move = np.maximum(
            shift["factor"] / tuned.gate_most_mean_factor,
            shift["deviations"] / tuned.gate_most_mean_deviations,
        )
        return [(shift.assign(move=move), _THE_MEAN)]
    return [] if old.continuous or new.continuous else [(_audit_classes(old, new), _EACH_CLASS)]


def _audit_classes(old: EntropyMap, new: EntropyMap) -> pd.DataFrame:
    shifts = class_shifts(old, new)
    in_both = shifts["name"].isin(old.classes) & shifts["name"].isin(new.classes)
    fate = shifts["name"].isin(new.classes).map({True: "is new", False: "is gone"})
    return shifts.assign(in_both=in_both, fate=fate, shift=shifts["shift"].where(in_both, 1))


def _audit_whole(old: EntropyMap, new: EntropyMap) -> pd.DataFrame:
    whole = {
        "old_rows": old.rows,
        "new_rows": new.rows,
        "rows_kept": new.rows / old.rows,
        "old_aim": old.aim,
        "new_aim": new.aim,
        "same_aim": name_key(old.aim) == name_key(new.aim),
    }
    return pd.DataFrame([whole])
