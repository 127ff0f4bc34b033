"""A scorecard's points as whole ticks, and the plan that looks them up."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy

from entropy_assets.contract import COST, Totals
from entropy_assets.model import EntropyMap, Lookup, Record, Scaling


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

    def plan(self, emap: EntropyMap, lookups: Sequence[Lookup], reasons: int) -> list[Lookup]:
        """The map's `lookups`, with ticks in place of their outputs."""
        kept, plan = [lookup for lookup in lookups if lookup.name in self.columns], []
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
