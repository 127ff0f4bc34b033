"""Runs the statements that turn counts into groups, for all columns and folds at once."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from entropy_assets import progress
from entropy_assets.engines.duck import session
from entropy_assets.model.spec import Spec
from entropy_assets.steps.count import Counts
from entropy_assets.steps.layout import MAX_GROUPS, RARE_ROWS, Layout, Trial

# The penalty on a group, in nats, is least + trust² × (class × (classes − 1) + search × ln(candidates)).
PENALTY = {"least_penalty": 0.15, "class_penalty": 0.25, "search_penalty": 0.7}

_DIRECTIONS = {None: [0], "ascending": [1], "descending": [-1], "auto": [1, -1]}
_PINNED = pa.schema(dict.fromkeys(("col", "trial", "slot", "atom"), pa.int32()))
_NULLABLE = {"smoothing": pa.float64(), "others_slot": pa.int32()}


@dataclass(frozen=True)
class Grouped:
    """The rows of sql/score/groups.sql and sql/score/evidence.sql, and the table's class counts."""

    groups: pa.Table
    evidence: pa.Table
    totals: list[float]


def group_counts(counts: Counts, layouts: list[Layout], spec: Spec, classes: int, positive: int) -> Grouped:
    numbered = [
        (col, number, layout, trial)
        for col, layout in enumerate(layouts)
        for number, trial in enumerate(layout.trials, start=1)
    ]
    trials = pa.Table.from_pylist(
        [
            {"col": col, "trial": number, "positive": positive + 1, **_settings(*rest)}
            for col, number, *rest in numbered
        ]
    )
    trials = trials.cast(
        pa.schema({field.name: _NULLABLE.get(field.name, field.type) for field in trials.schema})
    )
    pins = [(col, number, *pin) for col, number, _, trial in numbered for pin in trial.pinned.items()]
    methods = {trial.method for *_, trial in numbered}

    stages = [
        "samples",
        "cells",
        "units",
        "atoms",
        "buckets",
        "signal",
        "trend",
        "smoothing",
        "anchors",
        "results",
    ]
    stages += ["rungs"] if methods & {"optimal", "ranked", "tree", "mdlp"} else []
    stages += ["optimal"] if methods & {"optimal", "ranked"} else []
    stages += ["retry", "rungs", "optimal"] if any(trials["trended"].to_pylist()) else []
    stages += ["tree"] if methods & {"tree", "mdlp"} else []
    stages += ["merge"] if "merge" in methods else []
    stages += ["proposals", "missing", "groups", "choose"]
    parameters: dict[str, dict[str, Any]] = {
        "samples": {"weighted": spec.weight is not None, "heaviest": counts.heaviest},
        "optimal": PENALTY,
    }

    with session(classes=classes, folds=counts.folds) as database:
        database.load_statistics()
        database.register(
            tallies=counts.tallies,
            class_weights=counts.class_weights,
            trials=trials,
            pinned=pa.table(list(zip(*pins, strict=True)), schema=_PINNED) if pins else _PINNED.empty_table(),
        )
        for name in progress.tracked("Grouping", stages, len(stages)):
            database.run(f"group/{name}", **parameters.get(name, {}))
        groups = database.query("score/groups", nats_per_unit=spec.nats_per_unit)
        evidence = database.query("score/evidence")
    return Grouped(groups, evidence, totals=evidence["totals"][0].as_py())


def _settings(layout: Layout, trial: Trial) -> dict[str, Any]:
    options = layout.options
    unmerged = trial.method == "unmerged"
    return {
        "method": trial.method,
        "gated": layout.gated,
        "ordered": layout.ordered,
        "trended": trial.method == "optimal" and options.smoothing == "auto" and not options.monotonic,
        "directions": _DIRECTIONS[options.monotonic],
        "criterion": options.criterion if trial.method == "tree" else "entropy",
        "search_score": options.search_score,
        "tolerance": options.tolerance if trial.name == "proportion" else 1.0,
        # Missing is one more level, so where no level merges it does not either.
        "missing": "separate" if unmerged and options.missing == "auto" else options.missing,
        "alpha": options.alpha,
        "max_groups": options.max_groups or (layout.slots.size if unmerged else MAX_GROUPS),
        "min_group_share": float(options.min_group_share),
        "smoothing": None if options.smoothing == "auto" else options.smoothing,
        "rare_rows": RARE_ROWS if trial.method == "ranked" else 0,
        "others_slot": layout.slots.highest + 1 if layout.others else None,
    }
