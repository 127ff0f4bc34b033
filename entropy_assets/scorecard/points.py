"""A scorecard's points as whole ticks, and the plan that looks them up."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import scipy

from entropy_assets.contract import COST, Totals
from entropy_assets.model import EntropyMap, Lookup, Record, Scaling

_TICKS_IN_A_DOUBLING = 1000  # at least, unless points are whole; rounding then moves no measure
_BAND_STEPS_IN_A_DOUBLING = 100  # at most


class Points(Record):
    """Ticks are by outcome. For two classes there is one, and more ticks mean less of `positive`.

    With more classes there is one for each, and more ticks mean more of it.
    """

    scaling: Scaling
    classes: tuple[str, ...]
    positive: str
    ticks_in_a_point: int
    base: tuple[int, ...]
    columns: dict[str, tuple[tuple[int, ...], ...]]  # by [outcome, group], of those with points

    @classmethod
    def none(
        cls, scaling: Scaling, classes: tuple[str, ...], positive: str, *, are_whole: bool
    ) -> Points:
        ticks = 1 if are_whole else _power_of_ten(_TICKS_IN_A_DOUBLING / scaling.pdo)
        return cls(
            scaling=scaling,
            classes=classes,
            positive=positive,
            ticks_in_a_point=max(int(ticks), 1),
            base=(0,) * (1 if len(classes) == 2 else len(classes)),
            columns={},
        )

    def rounded(
        self, emap: EntropyMap, intercept: np.ndarray, log_odds: Mapping[str, np.ndarray]
    ) -> Points:
        """The base takes up the mean of what rounding moves, so the probabilities stay true."""
        scaling, each = self.scaling, self.ticks_in_a_point
        in_ticks = scaling.factor * each * (-1 if self.is_binary else 1)
        base, columns = in_ticks * intercept + scaling.offset * each * self.is_binary, {}
        for name, values in log_odds.items():
            exact = in_ticks * values[:-1]
            ticks = np.rint(exact).astype(int)
            sizes = [sum(group.counts) for group in emap.column(name).groups]
            base += np.average(exact - ticks, axis=0, weights=sizes)
            columns[name] = tuple(map(tuple, ticks.T.tolist()))
        # One stays in any case, since an engine counts the rows by a column.
        kept = [name for name, own in columns.items() if np.any(own)] or list(columns)[:1]
        rounded = tuple(np.rint(base).astype(int).tolist())
        return self.model_copy(update={"base": rounded, "columns": {n: columns[n] for n in kept}})

    @property
    def band_step(self) -> float:
        """The round number of which a band's edge is a multiple."""
        step = _power_of_ten(self.scaling.pdo / _BAND_STEPS_IN_A_DOUBLING)
        return max(step, 1 / self.ticks_in_a_point)

    @property
    def is_binary(self) -> bool:
        return len(self.classes) == 2

    @property
    def outcomes(self) -> list[int]:
        """The classes that have ticks, by their index."""
        every = list(range(len(self.classes)))
        return [self.classes.index(self.positive)] if self.is_binary else every

    def table(self, name: str) -> np.ndarray:
        """By [outcome, group]. Unseen values come last, with none."""
        return np.pad(np.array(self.columns[name], np.int32), [(0, 0), (0, 1)])

    def carrying(self, lookups: Sequence[Lookup]) -> list[Lookup]:
        """Those whose columns have points."""
        return [lookup for lookup in lookups if lookup.name in self.columns]

    def plan(self, emap: EntropyMap, lookups: Sequence[Lookup], reasons: int) -> list[Lookup]:
        """The map's `lookups`, with ticks in place of their outputs."""
        kept, plan = self.carrying(lookups), []
        for from_the_last, lookup in zip(reversed(range(len(kept))), kept, strict=True):
            table = self.table(lookup.name)
            by_group = dict(zip(self._sums, table, strict=True))
            if reasons and self.is_binary:
                is_met = [bool(group.rows) for group in emap.column(lookup.name).groups]
                short = (table[0, :-1][is_met].max() - table[0]).astype(np.int64)
                by_group[COST] = np.where(short > 0, short * len(kept) + from_the_last, 0)
            values = {name: own[lookup.groups] for name, own in by_group.items()}
            plan.append(replace(lookup, names=tuple(values), values=values, imputation=None))
        return plan

    def totals(self, version: str, reasons: int) -> Totals:
        bases = dict(zip(self._sums, self.base, strict=True))
        slope = 1 / (self.scaling.factor * self.ticks_in_a_point)
        if not self.is_binary:
            names = tuple(f"probability_{name}" for name in self.classes)
            return Totals(version, bases, self.ticks_in_a_point, slope, 0.0, names, ())
        return Totals(
            version,
            bases,
            self.ticks_in_a_point,
            -slope,
            self.scaling.offset / self.scaling.factor,
            ("probability",),
            tuple(f"reason_{number}" for number in range(1, reasons + 1)),
        )

    def scores(self, ticks: np.ndarray) -> np.ndarray:
        """By [row, outcome], given the sums of the ticks."""
        points = ticks / self.ticks_in_a_point
        return points if self.is_binary else scores_of(points / self.scaling.factor, self.scaling)

    @property
    def _sums(self) -> list[str]:
        return [f"ticks {at}" for at in range(len(self.base))]


def scores_of(log_odds: np.ndarray, scaling: Scaling) -> np.ndarray:
    """By [row, outcome]. With more than two classes, each has its score against the rest."""
    if log_odds.shape[1] > 1:
        shares = np.clip(scipy.special.softmax(log_odds, axis=1), 1e-300, 1 - 1e-16)
        log_odds = scipy.special.logit(shares)
    return scaling.offset - scaling.factor * log_odds


def _power_of_ten(at_least: float) -> float:
    return 10.0 ** math.ceil(math.log10(at_least))
