"""The scorecard as users hold it: immutable JSON with its map, and all that it is used for."""

import json
import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import pandas as pd
from pydantic import Field

from entropy_assets import settings
from entropy_assets.batches import Batch, open_batch
from entropy_assets.contract import Encoding
from entropy_assets.drafts import write_text
from entropy_assets.engines.local.one_row import RowScorer
from entropy_assets.engines.opening import Engine
from entropy_assets.errors import MapError, OptionError
from entropy_assets.files import Location
from entropy_assets.measure import calendar_of
from entropy_assets.model import (
    Dates,
    EntropyMap,
    Lookup,
    Record,
    Spec,
    digest,
    loading,
    read_document,
    sources_of,
)
from entropy_assets.progress import log
from entropy_assets.scorecard.evaluation import MEASURES, Bands, Evaluation, evaluate_batch
from entropy_assets.scorecard.points import Points

DEFAULT_REASONS = 3
MOST_REASONS = 20
_FORMAT_FIELD, _FORMAT = "scorecard_format", 1


class Scorecard(Record):
    """Points on the groups of `emap`. A row's score is `base_points` plus those of its groups."""

    emap: EntropyMap
    points: Points
    bands: Bands
    # The rest is not in the version.
    dates: Dates | None = None  # they span the rows of the map and of the regression
    strength: float  # of the penalty
    dropped: dict[str, str] = Field({})  # the columns that carry no points, each with the reason
    out_of_fold: Evaluation
    out_of_time: Evaluation | None = None

    @cached_property
    def version(self) -> str:
        """A hash of the map's version and the points: the same version, the same scores."""
        return digest([self.emap.version, self.points.model_dump(mode="json"), self.bands.edges])

    @property
    def positive(self) -> str:
        return self.points.positive

    @property
    def base_points(self) -> Any:
        """A number or, with more than two classes, a dict with one for each."""
        own = [self._as_points(ticks) for ticks in self.points.base]
        return own[0] if self.points.is_binary else dict(zip(self.emap.classes, own, strict=True))

    @settings.within_memory()
    def predict(
        self,
        data: Any,
        reasons: int = DEFAULT_REASONS,
        *,
        out: Location | None = None,
        engine: Engine = "local",
        **reading: Any,
    ) -> Any:
        """Each row's keys, `probability` of the positive class, `score`, and `reason_1` and on.

        A reason is a column, those that cost the most points first. With more than two classes,
        there is only `probability_<class>`. The other arguments are those of `encode`.
        """
        return self.scoring(open_batch(self.emap, data, engine, **reading), reasons).encode(out)

    def predict_row(self, row: Mapping[str, Any], reasons: int = DEFAULT_REASONS) -> dict[str, Any]:
        """The same for one row, which needs no keys. Threads may call it at once."""
        if type(reasons) is not int or reasons not in self._row_scorers:
            encoding = self.encoding([], reasons)
            self._row_scorers[reasons] = RowScorer(encoding, self.emap.reading, self.emap.at_fit)
        return self._row_scorers[reasons].predict(row)

    @cached_property
    def _row_scorers(self) -> dict[int, RowScorer]:
        """By the number of reasons."""
        return {}

    def outputs(self, frame: pd.DataFrame, reasons: int) -> pd.DataFrame:
        """The predictions alone, of rows that need no keys."""
        rows, encoding = open_batch(self.emap, frame).rows, self.encoding([], reasons)
        rows.table.require(sources_of(encoding.plan))
        return rows.encode(encoding._replace(constants={}))

    @settings.within_memory()
    def evaluate(
        self, data: Any, *, every: str | None = None, engine: Engine = "local", **reading: Any
    ) -> Evaluation:
        """AUC, Gini, KS, log-loss and calibration on labelled rows; and by period, with a time.

        `every` is day, week, month, quarter or year. `out_of_fold` and `out_of_time` hold the same
        for the fit's own rows.
        """
        batch = open_batch(self.emap, data, engine, **reading)
        batch.rows.table.position(self.emap.spec.target or "", "target")
        found = self.evaluation_of(batch, every)
        if self._may_have_seen(found):
            log.warning(
                "The scorecard may have been fitted on some of these rows, which would flatter "
                "it. For its own rows, read out_of_fold and out_of_time."
            )
        return found

    def evaluation_of(
        self,
        batch: Batch,
        every: str | None = None,
        *,
        is_mature: bool = True,
        by_period: bool = True,
        window: Spec | None = None,
    ) -> Evaluation:
        """It has periods only if the batch has the time: that of `window`, or else the map's."""
        time, calendar = (window and window.time) or self.emap.spec.time, None
        if every or (by_period and time and time in batch.rows.table):
            times = batch.times(time)
            calendar = calendar_of(self.dates, times, every, batch.mature(times, window))
        return evaluate_batch(batch, self.points, self.bands, calendar, is_mature=is_mature)

    def scoring(self, batch: Batch, reasons: int) -> Batch:
        """The batch, to be scored in place of encoded."""
        encoding = self.encoding(batch.carried, reasons, batch.plan)
        return replace(batch, plan=list(encoding.plan), totals=encoding.totals)

    def encoding(
        self, carried: list[str], reasons: int, lookups: list[Lookup] | None = None
    ) -> Encoding:
        if type(reasons) is not int or not 0 <= reasons <= MOST_REASONS:
            raise OptionError(f"reasons cannot be {reasons!r}. Give 0 to {MOST_REASONS}.")
        totals = self.points.totals(self.version, reasons)
        totals.refuse_names_of(carried)
        if lookups is None or lookups is self.emap.lookups:
            plan = self._plan_with_reasons if reasons else self._plain_plan
        else:
            plan = self.points.plan(self.emap, lookups, reasons)
        return Encoding(self.emap.version, plan, carried, self.emap.constants, totals=totals)

    @cached_property
    def _plain_plan(self) -> list[Lookup]:
        return self.points.plan(self.emap, self.emap.lookups, reasons=0)

    @cached_property
    def _plan_with_reasons(self) -> list[Lookup]:
        return self.points.plan(self.emap, self.emap.lookups, reasons=1)

    def to_frame(self) -> pd.DataFrame:
        """A row per group of each column that carries points. An unseen value gets none."""
        classes = self.emap.classes
        fields = ["points"] if self.points.is_binary else [f"points_{name}" for name in classes]
        rows = [
            (name, group.group, group.label, *map(self._as_points, ticks), group.rows)
            for name, table in self.points.columns.items()
            for group, *ticks in zip(self.emap.column(name).groups, *table, strict=True)
        ]
        return pd.DataFrame(rows, columns=["column", "group", "label", *fields, "rows"])

    def summary(self) -> pd.DataFrame:
        """The measures out of fold and, with a holdout, out of time."""
        measured = {"out of fold": self.out_of_fold, "out of time": self.out_of_time}
        fields = ("rows_read", *MEASURES)
        return pd.DataFrame(
            {"measured": name, **{field: getattr(own, field) for field in fields}}
            for name, own in measured.items()
            if own
        ).rename(columns={"rows_read": "rows"})

    def save(self, path: Location) -> None:
        """One file, which holds the map too."""
        write_text(path, self.to_json())

    def to_json(self) -> str:
        head = {_FORMAT_FIELD: _FORMAT, "version": self.version, "map_version": self.emap.version}
        own = self.model_dump(mode="json", exclude={"emap"})
        emap = json.loads(self.emap.to_json(with_origin=True))
        return json.dumps(
            {**head, **own, "checksum": digest(own), "emap": emap}, indent=1, ensure_ascii=False
        )

    @classmethod
    def load(cls, path: Location) -> Scorecard:
        """Read a saved scorecard, refusing one that is damaged, edited or of a newer format."""
        return cls.from_document(read_document(path, "a scorecard"), path)

    @classmethod
    def from_document(cls, document: dict[str, Any], path: Location) -> Scorecard:
        with loading(path, "a scorecard"):
            if "checksums" in document:
                raise MapError(
                    f"{path} is an entropy map, and has no points. Fit a scorecard on it first."
                )
            if document.pop(_FORMAT_FIELD) > _FORMAT:
                raise MapError(f"{path} has a newer format. Upgrade entropy-assets.")
            recorded = (
                document.pop("version"),
                document.pop("map_version"),
                document.pop("checksum"),
            )
            emap = EntropyMap.from_document(document.pop("emap"), path)
            card = cls(emap=emap, **document)
        if (card.version, emap.version, digest(document)) != recorded:
            raise MapError(
                f"{path} was changed after it was fitted, and no longer matches version "
                f"{recorded[0]}. Restore it, or fit again."
            )
        return card

    def _may_have_seen(self, found: Evaluation) -> bool:
        """By their periods or, with none, by their number and their rate."""
        if found.by_period:
            return any(own["place"] == "train" and own["labelled"] for own in found.by_period)
        emap, rate = self.emap, found.by_band[0]["rate_accepted"]
        at_fit = emap.counts[emap.classes.index(self.positive)] / sum(emap.counts)
        return found.labelled == emap.rows and math.isclose(rate, at_fit, rel_tol=1e-7)

    def _as_points(self, ticks: int) -> float:
        each = self.points.ticks_in_a_point
        return ticks if each == 1 else ticks / each

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scorecard) and self.version == other.version

    def __hash__(self) -> int:
        return hash(self.version)

    def __repr__(self) -> str:
        gini = self.out_of_fold.gini
        return (
            f"<Scorecard {self.version} on map {self.emap.version}: target "
            f"{self.emap.spec.target!r}, positive {self.positive!r}, "
            f"{len(self.points.columns)} columns"
            f"{'' if gini is None else f', Gini {gini:.3f} out of fold'}>"
        )

    __str__ = __repr__


def is_card(document: Mapping[str, Any]) -> bool:
    return _FORMAT_FIELD in document
