"""Runs the statements that turn counts into groups, for all columns and folds at once."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from entropy_assets import progress
from entropy_assets.database.lanes import Step, run_in_lanes
from entropy_assets.database.statistics import statistics_session
from entropy_assets.fitting.layout import MAX_GROUPS, RARE_ROWS, Layout, Method, Trial
from entropy_assets.fitting.target import Classes
from entropy_assets.model.slots import MISSING, strides_of
from entropy_assets.model.spec import Spec

# The penalty on a group, in nats, is least + trust² × (class × (classes − 1) + search × ln(candidates)).
PENALTY = {"least_penalty": 0.15, "class_penalty": 0.25, "search_penalty": 0.7}

_UNITS_WORTH_THREADS = 200
_COUNTS_WORTH_THREADS = 250_000
_DIRECTIONS = {None: [0], "ascending": [1], "descending": [-1], "auto": [1, -1]}
_PINNED = pa.schema(dict.fromkeys(("col", "trial", "slot", "atom"), pa.int32()))
_OFTEN_EMPTY = {"smoothing": pa.float64(), "others_slot": pa.int32()}
_OFTEN_EMPTY |= dict.fromkeys(("strides", "extents"), pa.list_(pa.int32()))


@dataclass(frozen=True)
class Counts:
    tallies: pa.Table
    class_weights: pa.Table
    heaviest: int
    folds: int


@dataclass(frozen=True)
class Grouped:
    """The rows of sql/score/groups.sql and evidence.sql, and by column the result of held_out.sql."""

    groups: pa.Table
    evidence: pa.Table
    held_out: dict[int, float]

    @property
    def totals(self) -> list[float]:
        return self.evidence["totals"][0].as_py()


def group_counts(
    counts: Counts, layouts: list[Layout], spec: Spec, classes: Classes, *, held_out: bool
) -> Grouped:
    numbered = [
        (col, number, layout, trial)
        for col, layout in enumerate(layouts)
        for number, trial in enumerate(layout.trials, start=1)
    ]
    positive = classes.names.index(classes.positive) + 1
    settings = [
        {"col": col, "trial": at, "positive": positive, **_settings(layout, trial)}
        for col, at, layout, trial in numbered
    ]
    trials = pa.Table.from_pylist(settings)
    trials = trials.cast(
        pa.schema({field.name: _OFTEN_EMPTY.get(field.name, field.type) for field in trials.schema})
    )
    pins = [
        (col, number, *pin) for col, number, _, trial in numbered for pin in trial.pinned.items()
    ]
    methods = frozenset(trial.method for *_, trial in numbered)
    shape = {
        "classes": len(classes.names),
        "folds": counts.folds,
        "weighted": bool(spec.weight),
        "methods": methods,
        "pins": bool(pins),
        "ordered": any(layout.ordered for layout in layouts),
        "missing": MISSING in counts.tallies["slot"].to_numpy(),
        "competing": len(numbered) > len(layouts),
        "monotonic": any(layout.options.monotonic for layout in layouts),
        "trended": any(row["trended"] for row in settings),
    }
    steps = _steps(methods, bool(shape["trended"]), counts, spec)
    units, numbers = len(numbered) * (counts.folds + 1), len(counts.tallies) * len(classes.names)
    small = units < _UNITS_WORTH_THREADS and numbers < _COUNTS_WORTH_THREADS

    with statistics_session(small=small, **shape) as database:
        database.run("group/planning")
        database.register(tallies=counts.tallies, class_weights=counts.class_weights, trials=trials)
        if pins:
            database.register(pinned=pa.table(list(zip(*pins, strict=True)), schema=_PINNED))
        if "leaves" in methods:
            database.register(axes=_axes(layouts))
        for _ in progress.tracked("Grouping", run_in_lanes(database, steps), len(steps)):
            pass
        gains = (
            database.query("score/held_out", nats_per_unit=spec.nats_per_unit).to_pylist()
            if held_out
            else []
        )
        groups = database.table("scores").drop_columns(["prior", "cushioned"])
        return Grouped(
            groups, database.table("evidence"), {row["col"]: row["gain"] for row in gains}
        )


def _steps(methods: frozenset[Method], trended: bool, counts: Counts, spec: Spec) -> list[Step]:
    """The statements that these methods need, in an order that they may run in."""
    parameters: dict[str, dict[str, Any]] = {
        "samples": {"heaviest": counts.heaviest} if spec.weight else {},
        "optimal": PENALTY,
    }

    def steps(*names: str, needed: object = True, on_trial: bool = False) -> list[Step]:
        return [
            Step(f"group/{name}", parameters.get(name, {}), {"on_trial": on_trial})
            for name in names
            if needed
        ]

    return [
        *steps("samples", "cells", "units", "atoms", "results", "buckets", "signal"),
        # A column with a trend is first cut without it, to see which of the two fits better.
        *steps("rungs", "optimal", needed=trended, on_trial=True),
        *steps("trend", needed=trended),
        *steps("smoothing", "anchors"),
        *steps("retry", needed=trended),
        *steps("rungs", needed=methods & {"optimal", "ranked", "tree", "mdlp"}),
        *steps("optimal", needed=methods & {"optimal", "ranked"}),
        *steps("tree", needed=methods & {"tree", "mdlp"}),
        *steps("merge", needed="merge" in methods),
        *steps("grid", "leaves", needed="leaves" in methods),
        *steps("proposals", "missing", "groups", "choose"),
        Step("score/groups", {"nats_per_unit": spec.nats_per_unit}),
        Step("score/evidence"),
    ]


def _settings(layout: Layout, trial: Trial) -> dict[str, Any]:
    options = layout.options
    unmerged = trial.method == "unmerged"
    extents = [axis.slots().size for axis in layout.axes]
    return {
        "method": trial.method,
        "gated": layout.gated,
        "ordered": layout.ordered,
        "trended": trial.method == "optimal"
        and options.smoothing == "auto"
        and not options.monotonic,
        "directions": _DIRECTIONS[options.monotonic],
        "criterion": options.criterion if trial.method in ("tree", "leaves") else "entropy",
        "search_score": options.search_score,
        "tolerance": options.tolerance if trial.name == "proportion" else 1.0,
        # Missing is one more level, so where no level merges it does not either.
        "missing": "separate" if unmerged and options.missing == "auto" else options.missing,
        "alpha": options.alpha,
        "max_groups": options.max_groups or (layout.slots.size if unmerged else MAX_GROUPS),
        "min_group_share": float(options.min_group_share),
        "smoothing": None if options.smoothing == "auto" else options.smoothing,
        # Ranking treats levels with the same counts alike, so they need only one row.
        "interchangeable": layout.slots.highest
        if {each.method for each in layout.trials} == {"ranked"}
        else 0,
        "rare_rows": RARE_ROWS if trial.method == "ranked" else 0,
        "others_slot": layout.slots.highest + 1 if layout.others else None,
        "extents": extents,
        "strides": strides_of(extents),
    }


def _axes(layouts: list[Layout]) -> pa.Table:
    return pa.Table.from_pylist(
        [
            {
                "col": col,
                "axis": number,
                "position": slot - axis.slots().lowest,
                "sorted": axis.cuts is not None,
                "reserved": slot <= 0,
            }
            for col, layout in enumerate(layouts)
            for number, (axis, met) in enumerate(
                zip(layout.axes, layout.slots_met(), strict=True), start=1
            )
            for slot in met
        ]
    )
