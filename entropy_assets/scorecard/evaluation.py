"""How well scores rank and fit their labels, and how far they have moved from the fit's."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from entropy_assets.batches import Batch
from entropy_assets.contract import View
from entropy_assets.database import statistics_session, tuned
from entropy_assets.measure import Calendar, Stretches, rows_of_an_entity, strata_of_batch
from entropy_assets.model import Lookup, Record
from entropy_assets.scorecard.drawing import Observed, grid_of, observe, room_for
from entropy_assets.scorecard.points import Points

Row = dict[str, Any]
MEASURES = ("auc", "gini", "gini_error", "ks", "log_loss", "psi")
_ALL_PERIODS = -1
_ROOM_OVER_A_FIT = 4  # a row takes a byte for each column here, and four in the regression


class Bands(Record):
    """The scores at which a band begins, and each band's rows at fit."""

    edges: tuple[float, ...]
    rows: tuple[float, ...]

    @classmethod
    def of(cls, scores: np.ndarray, rows: np.ndarray, step: float) -> Bands:
        """Of about equal shares, with edges at multiples of `step`."""
        shares = np.arange(1, tuned.score_bands) / tuned.score_bands
        quantiles = np.quantile(scores, shares, weights=rows, method="inverted_cdf")
        edges = np.unique((np.floor(quantiles / step + 1e-9) * step).round(9))
        return cls.at(edges[edges > scores.min()].tolist(), scores, rows)

    @classmethod
    def at(cls, edges: Sequence[float], scores: np.ndarray, rows: np.ndarray) -> Bands:
        counts = np.bincount(np.searchsorted(edges, scores, "right"), rows, len(edges) + 1)
        return cls(edges=tuple(edges), rows=counts.round(3).tolist())


class Evaluation(Record):
    """A measure is None where the labels do not allow it.

    With more than two classes, `auc`, `gini` and `ks` are means of each against the rest.
    """

    rows: int
    rows_read: int  # fewer than the table has, if they were sampled
    labelled: int
    auc: float | None = None
    gini: float | None = None
    gini_error: float | None = None
    ks: float | None = None
    log_loss: float | None = None
    psi: float
    psi_p_value: float
    by_band: tuple[Row, ...]
    by_period: tuple[Row, ...] = ()
    roc: tuple[tuple[float, float], ...] = ()  # the shares declined, of the others and the positive

    @property
    def calibration(self) -> pd.DataFrame:
        """A row per band of scores: its share, and the `predicted` and observed `rate`."""
        fields = ["band", "low", "high", "rows", "share", "fitted_share", "predicted", "rate"]
        return pd.DataFrame(list(self.by_band))[fields]

    @property
    def cut_offs(self) -> pd.DataFrame:
        """A row for each band's lowest score: what follows from accepting that score and above."""
        table = pd.DataFrame(list(self.by_band)).rename(columns={"low": "cut_off"})
        fields = ["cut_off", "accepted", "rate_accepted", "positives_declined"]
        return table[fields][1:].reset_index(drop=True)

    @property
    def periods(self) -> pd.DataFrame:
        """A row per period, if the rows have the map's time. `place` says which trained it."""
        fields = ["period", "place", "rows", "labelled", *MEASURES]
        return pd.DataFrame(list(self.by_period), columns=fields)

    def __repr__(self) -> str:
        known = ((name, getattr(self, name)) for name in MEASURES)
        shown = ", ".join(f"{name} {value:.4f}" for name, value in known if value is not None)
        return f"<Evaluation of {self.rows:,} rows: {shown}>"

    __str__ = __repr__


class Scored(NamedTuple):
    """Rows with their scores, by [row, outcome]."""

    observed: Observed
    scores: np.ndarray
    rows_each: float  # of an entity
    rows_each_in_a_period: float = 1


def evaluate_batch(
    batch: Batch,
    points: Points,
    bands: Bands,
    calendar: Calendar | None = None,
    *,
    within: View | None = None,
    is_mature: bool = True,
) -> Evaluation:
    stretches = calendar.stretches if calendar else Stretches.one(is_mature=is_mature)
    plan = points.carrying(batch.plan)
    observed, *rows_each = observe_batch(batch, plan, within, stretches)
    scores = scores_by(points, plan, observed.cells, len(observed.code))
    stretch = observed.cells[-1] if calendar else np.zeros(len(scores), int)
    return evaluate(
        Scored(observed, scores, *rows_each), points, bands, stretches, stretch, calendar
    )


def observe_batch(
    batch: Batch, plan: Sequence[Lookup], within: View | None, stretches: Stretches
) -> tuple[Observed, float, float]:
    """With an entity's rows in all, and in a period. No label is the code after the last class."""
    rows, extra = batch.rows, stretches.view
    rows.table.require([slots.column for lookup in plan for slots in lookup.axes])
    rows.table.require_rows()
    strata = strata_of_batch(batch.emap, rows, batch.reading, within)
    sample, classes = rows.sample(strata), strata.shape[1]
    grids = [*(grid_of(lookup)[0] for lookup in plan), *([[extra]] if extra else [])]
    room = _ROOM_OVER_A_FIT * room_for(len(grids)) // max(classes - 2, 1)
    observed = observe(sample, classes, grids, rows.table.rows, room)
    observed.code[observed.code == classes - 1] = len(batch.emap.classes)
    in_all = rows_of_an_entity(batch.emap, rows, sample, Stretches.one())
    return observed, in_all, rows_of_an_entity(batch.emap, rows, sample, stretches) if extra else 1


def scores_by(
    points: Points, plan: Sequence[Lookup], cells: Sequence[np.ndarray], rows: int
) -> np.ndarray:
    ticks = np.tile(np.array(points.base), (rows, 1))
    for lookup, own in zip(plan, cells, strict=False):
        ticks += points.table(lookup.name).T[grid_of(lookup)[1][0]].take(own, axis=0)
    return points.scores(ticks)


def evaluate(
    scored: Scored,
    points: Points,
    bands: Bands,
    stretches: Stretches,
    stretch: np.ndarray,
    calendar: Calendar | None = None,
) -> Evaluation:
    observed, outcomes = scored.observed, points.outcomes
    is_labelled = (observed.code < len(points.classes)) & stretches.is_mature[stretch]
    table = as_table(scored, outcomes, is_labelled, stretches.periods[stretch])
    listed = {
        "band": range(1, len(bands.rows) + 1),
        "low": [-np.inf, *bands.edges],
        "high": [*bands.edges, np.inf],
        "fitted": bands.rows,
    }
    scaling = {"offset": points.scaling.offset, "factor": points.scaling.factor}
    positive = points.classes.index(points.positive)
    with statistics_session(by_period=bool(calendar), binary=points.is_binary) as database:
        database.register(scored=table, bands=pa.table(listed))
        database.run("scorecard/scores")
        each = {"rows_each": scored.rows_each, "in_a_period": scored.rows_each_in_a_period}
        measures = database.query("scorecard/measures", **scaling, **each).to_pylist()
        by_band = database.query("scorecard/bands", positive=positive, **scaling, **each)
        roc = database.query("scorecard/roc", positive=positive).to_pylist()
    found = {own.pop("period"): own for own in measures}
    for own in by_band.select(["period", "psi", "psi_p_value"]).to_pylist():
        found[own.pop("period")] |= own
    whole, by_period = found.pop(_ALL_PERIODS), []
    if calendar:
        sizes = np.bincount(stretch, observed.rows, len(calendar.places))
        # A period takes the place of most of its rows.
        places = {stretches.periods[at]: calendar.places[at] for at in np.argsort(sizes)}
        by_period = [
            {"period": calendar.labels[at], "place": str(places[at]), **own}
            for at, own in found.items()
        ]
    overall = (own for own in by_band.to_pylist() if own.pop("period") == _ALL_PERIODS)
    return Evaluation(
        **whole,
        rows_read=int(observed.times.sum()),
        by_band=[{name: own[name] for name in own if "psi" not in name} for own in overall],
        by_period=by_period,
        roc=[(own["others"], own["events"]) for own in roc],
    )


def as_table(
    scored: Scored, outcomes: Sequence[int], is_labelled: np.ndarray, period: np.ndarray
) -> pa.Table:
    """The table `scored` of sql/README.md."""
    observed = scored.observed
    mass = observed.mass * is_labelled
    mass /= mass.max(initial=0) or 1
    shared = {
        "period": period,
        "rows": observed.rows,
        "labelled": observed.rows * is_labelled,
        "mass": mass,
        "square": mass**2 / observed.times,
    }
    return pa.concat_tables(
        pa.table(
            {
                "class": np.full(len(mass), code, np.int16),
                "score": score,
                "is_event": observed.code == code,
                **shared,
            }
        )
        for code, score in zip(outcomes, scored.scores.T, strict=True)
    )
