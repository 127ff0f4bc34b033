"""Runs the statements of sql/group/, which turn counts into groups for all columns at once."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from entropy_assets import progress
from entropy_assets.contract import ClassWeights
from entropy_assets.database import Session, Step, run_in_lanes, statistics_session, tuned
from entropy_assets.fitting.design import Design
from entropy_assets.fitting.layout import Layout, Trial
from entropy_assets.fitting.tallies import Counted, class_weights_of
from entropy_assets.fitting.training import Training
from entropy_assets.model import MISSING, ColumnSpec, Like, strides_of

_UNITS_WORTH_THREADS = 200
_COUNTS_WORTH_THREADS = 250_000
# The shape to find; then, to see if the data contradicts it, its opposite and what both allow.
_SHAPES = {
    None: ["any"],
    "auto": ["auto"],
    "ascending": ["ascending", "descending"],
    "descending": ["descending", "ascending"],
    "peak": ["peak", "valley", "auto"],
    "valley": ["valley", "peak", "auto"],
}
_PINNED = pa.schema(dict.fromkeys(("col", "trial", "slot", "atom"), pa.int32()))
_OFTEN_EMPTY = {
    "smoothing": pa.float64(),
    "others_slot": pa.int32(),
    "like_slot": pa.int32(),
    "strides": pa.list_(pa.int32()),
    "extents": pa.list_(pa.int32()),
}


@dataclass(frozen=True)
class Grouped:
    """The tables `scores` and `reasons` of sql/README.md, and each column's gain out of fold."""

    counted: list[Counted]
    scores: pa.Table
    reasons: pa.Table
    held_out: dict[int, float]
    design: Design | None

    @property
    def totals(self) -> list[float]:
        return self.reasons["totals"][0].as_py()


def group_counts(
    training: Training,
    counted: list[Counted],
    tallies: pa.Table,
    weights: ClassWeights,
    design: Design | None,
    *,
    held_out: bool,
) -> Grouped:
    """`design` is given where entities have several rows."""
    spec, classes, folds = training.spec, training.classes, len(weights.mass)
    layouts = [each.layout for each in counted]
    trials, pinned = _trials(layouts, positive=classes.index(training.positive) + 1)
    shape: dict[str, Any] = {
        "classes": len(classes),
        "folds": folds if folds > 1 else 0,
        "weighted": bool(spec.weight),
        "continuous": bool(training.strata.continuous),
        "clustered": design is not None,
        "methods": frozenset(trials["method"].to_pylist()),
        "pins": len(pinned) > 0,
        "ordered": any(layout.ordered for layout in layouts),
        "missing": MISSING in tallies["slot"].to_numpy(),
        "competing": len(trials) > len(layouts),
        "monotonic": any(layout.trend for layout in layouts),
        "events": any(layout.options.min_group_events for layout in layouts),
    }
    steps = statements(shape, *_parameters(training, weights))
    units, counts = len(trials) * (shape["folds"] + 1), len(tallies) * len(classes)
    small = units < _UNITS_WORTH_THREADS and counts < _COUNTS_WORTH_THREADS

    with statistics_session(small=small, **shape) as database:
        database.run("group/planning")
        database.register(tallies=tallies, class_weights=class_weights_of(weights), trials=trials)
        if design is not None:
            database.register(**design._asdict())
        if shape["pins"]:
            database.register(pinned=pinned)
        if "leaves" in shape["methods"]:
            database.register(axes=_axes(counted))
        for _ in progress.tracked("Grouping", run_in_lanes(database, steps), len(steps)):
            pass
        gains = []
        if held_out and shape["folds"]:
            gains = database.query(
                "group/4_finish/held_out", nats_per_unit=spec.nats_per_unit
            ).to_pylist()
        scores = database.table("scores").drop_columns(["prior", "cushioned"])
        if shape["folds"] and {"group", "label"} & set(spec.outputs):
            scores = _with_counterparts(database, scores, counted)
        by_col = {row["col"]: row["gain"] for row in gains}
        return Grouped(counted, scores, database.table("reasons"), by_col, design)


def _with_counterparts(database: Session, scores: pa.Table, counted: list[Counted]) -> pa.Table:
    """Among many levels, the map's group of a level would tell of the row's own label."""
    cols = [col for col, own in enumerate(counted) if own.has_many_levels]
    if not cols:
        return scores
    found = database.query("group/4_finish/counterparts", cols=cols).to_pylist()
    nearest = {(row["col"], row["sample"], row["grp"]): row["counterpart"] for row in found}
    keys = zip(*(scores[name].to_pylist() for name in ("col", "sample", "grp")), strict=True)
    return scores.append_column("counterpart", pa.array(map(nearest.get, keys), pa.int32()))


def _parameters(training: Training, weights: ClassWeights) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those of samples.sql, and of scores.sql."""
    spec = training.spec
    of_samples = {"heaviest": weights.heaviest} if spec.weight else {}
    of_scores = {"nats_per_unit": spec.nats_per_unit}
    if own := training.strata.continuous:
        of_samples["ticks"] = weights.ticks
        of_scores |= own.for_sql() | {"least": own.least, "greatest": own.greatest}
    return of_samples, of_scores


def statements(
    shape: Mapping[str, Any], of_samples: dict[str, Any], of_scores: dict[str, Any]
) -> dict[str, Step]:
    """Each statement, with those that must end before it starts."""
    methods, weighted = shape["methods"], shape["weighted"]
    by_penalty, by_tree = bool(methods & {"optimal", "ranked"}), bool(methods & {"tree", "mdlp"})
    is_scaled = weighted or shape["clustered"]
    return {
        "samples": Step("group/1_prepare/samples", parameters=of_samples),
        "slot_counts": Step("group/1_prepare/slot_counts", ("samples",) if is_scaled else ()),
        "units": Step("group/1_prepare/units", ("samples",)),
        "atoms": Step("group/1_prepare/atoms", ("slot_counts", "units")),
        "results": Step("group/1_prepare/results"),
        "buckets": Step("group/2_judge/buckets", ("atoms",)),
        "signal": Step("group/2_judge/signal", ("buckets",)),
        "anchors": Step("group/2_judge/anchors", ("atoms",)),
        "rungs": Step(
            "group/3_join/rungs", ("anchors", "signal", "results"), by_penalty or by_tree
        ),
        "segments": Step("group/3_join/segments", ("rungs",), by_penalty),
        "optimal": Step("group/3_join/optimal", ("segments",), by_penalty),
        "tree": Step("group/3_join/tree", ("optimal",), by_tree),
        "merge": Step("group/3_join/merge", ("signal", "results"), "merge" in methods),
        "grid": Step("group/3_join/grid", ("atoms",), "leaves" in methods),
        "leaves": Step("group/3_join/leaves", ("grid", "merge"), "leaves" in methods),
        "proposals": Step("group/4_finish/proposals", ("tree", "leaves")),
        "missing": Step("group/4_finish/missing", ("proposals",)),
        "groups": Step("group/4_finish/groups", ("missing",)),
        "choose": Step("group/4_finish/choose", ("groups",)),
        "scores": Step(
            "group/4_finish/scores",
            ("choose",) if shape["competing"] else ("groups",),
            parameters=of_scores,
        ),
        "reasons": Step("group/4_finish/reasons", ("choose",)),
    }


def _trials(layouts: list[Layout], positive: int) -> tuple[pa.Table, pa.Table]:
    """The tables `trials` and `pinned`."""
    rows, pins = [], []
    for col, layout in enumerate(layouts):
        for number, trial in enumerate(layout.trials, start=1):
            rows.append(
                {"col": col, "trial": number, "positive": positive, **_settings(layout, trial)}
            )
            pins += [(col, number, *pin) for pin in trial.pinned.items()]
    trials = pa.Table.from_pylist(rows)
    types = {field.name: _OFTEN_EMPTY.get(field.name, field.type) for field in trials.schema}
    pinned = pa.table(list(np.array(pins, np.int32).reshape(-1, 4).T), schema=_PINNED)
    return trials.cast(pa.schema(types)), pinned


def _settings(layout: Layout, trial: Trial) -> dict[str, Any]:
    options, slots = layout.options, layout.slots
    unmerged = trial.method == "unmerged"
    is_auto = options.min_group_share == "auto"
    only_ranked = {each.method for each in layout.trials} == {"ranked"}
    extents = [axis.size for axis in layout.axes]
    return {
        "method": trial.method,
        "gated": layout.gated,
        "ordered": layout.ordered,
        "by_level": options.smoothing == "auto"
        and (
            trial.method == "ranked" or bool(options.groups and options.kind == "high_cardinality")
        ),
        "shapes": _SHAPES[layout.trend],
        "criterion": options.criterion if trial.method in ("tree", "leaves") else "entropy",
        "search_score": options.search_score,
        "tolerance": options.tolerance if trial.name == "proportion" else 1.0,
        "missing": _way_of_missing(options),
        "like_slot": layout.like_slot,
        "alpha": options.alpha,
        "max_groups": options.max_groups or (slots.size if unmerged else tuned.max_groups),
        "min_group_share": 0.0 if is_auto else float(options.min_group_share),
        "small_share": is_auto * (tuned.small_blind_share if unmerged else tuned.small_share),
        "min_group_events": options.min_group_events,
        "smoothing": None if options.smoothing == "auto" else options.smoothing,
        # Ranking treats levels with the same counts alike, so they need only one row.
        "interchangeable": slots.highest if only_ranked else 0,
        "rare_rows": tuned.rare_rows if trial.method == "ranked" else 0,
        "others_slot": slots.highest + 1 if layout.others else None,
        "extents": extents,
        "strides": strides_of(extents),
    }


def _way_of_missing(options: ColumnSpec) -> str:
    if isinstance(options.missing, Like):
        return "like"
    # Missing is one more level, so where no level merges it does not either.
    return "separate" if (options.merge, options.missing) == ("none", "auto") else options.missing


def _axes(counted: list[Counted]) -> pa.Table:
    rows = [
        {
            "col": col,
            "axis": at + 1,
            "position": slot - each.layout.axes[at].lowest,
            "sorted": each.layout.axes[at].edges is not None,
            "reserved": slot <= 0,
        }
        for col, each in enumerate(counted)
        for at, met in enumerate(each.slots_met())
        for slot in met
    ]
    return pa.Table.from_pylist(rows)
