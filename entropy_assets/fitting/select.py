"""Keeps the most informative columns that do not repeat each other, and says why others went."""

from collections import deque
from collections.abc import Sequence
from itertools import islice

from entropy_assets.contract import Sample, View
from entropy_assets.database.statistics import statistics_session
from entropy_assets.errors import OptionError
from entropy_assets.fitting.tallies import joint_counts
from entropy_assets.measure.information import information
from entropy_assets.model.groups import ColumnMap
from entropy_assets.model.plan import resolve, slots_of
from entropy_assets.model.spec import Spec

_PAIRS_IN_A_PASS = 2000


def columns_to_drop(columns: list[ColumnMap], sample: Sample, spec: Spec) -> dict[str, str]:
    """An interaction repeats its own columns by design, so it competes on gain alone."""
    gains = information(columns, spec.nats_per_unit)["information_gain"].sort_values(
        ascending=False, kind="stable"
    )
    ranked = [(columns[col], gain) for col, gain in gains.items()]
    least_gain, places = spec.select_min_gain or 0, spec.select_top or len(columns)
    rivals = [
        column
        for column, gain in ranked
        if _varies(column) and gain >= least_gain and not column.axes
    ]
    repetition = _Repetition(rivals, sample, spec)
    dropped = {}
    for column, gain in ranked:
        if not _varies(column):
            dropped[column.name] = "It has one group, and so no information."
        elif gain < least_gain:
            dropped[column.name] = f"Its information gain, {gain:.3g}, is under select_min_gain."
        elif not places:
            dropped[column.name] = (
                f"Its information gain, {gain:.3g}, is outside the top {spec.select_top}."
            )
        elif not column.axes and (reason := repetition.judge_next(places)):
            dropped[column.name] = reason
        else:
            places -= 1
    if len(dropped) == len(columns):
        raise OptionError(
            f"Selection keeps no column: the best information gain is {gains.iloc[0]:.3g}. "
            "Lower select_min_gain, or fit without selection."
        )
    return dropped


class _Repetition:
    """Judges columns in turn against those that it kept. A pass over the rows serves many turns."""

    def __init__(self, rivals: Sequence[ColumnMap], sample: Sample, spec: Spec) -> None:
        # Under select_top, most are never reached.
        self._upcoming = (_by_group(column, spec) for column in rivals)
        self._waiting: deque[View] = deque()
        self._sample, self._most = sample, spec.max_redundancy
        self._kept: list[View] = []
        self._shares: dict[tuple[View, View], float] = {}

    def judge_next(self, places: int) -> str | None:
        """Why the next column goes; if it does not, it is kept."""
        view = self._next(1)[0]
        if self._kept and self._most < 1:
            if (view, self._kept[0]) not in self._shares:
                self._count_ahead(2 * places)
            nearest = max(self._kept, key=lambda other: self._shares[view, other])
            if (share := self._shares[view, nearest]) > self._most:
                self._waiting.popleft()
                return (
                    f"It repeats {nearest.slots.column!r}, which tells {share:.0%} of its entropy."
                )
        self._kept.append(self._waiting.popleft())
        return None

    def _next(self, turns: int) -> list[View]:
        self._waiting.extend(islice(self._upcoming, max(turns - len(self._waiting), 0)))
        return list(islice(self._waiting, turns))

    def _count_ahead(self, turns: int) -> None:
        earlier, pairs = list(self._kept), list[tuple[View, View]]()
        for view in self._next(turns):
            if len(pairs) >= _PAIRS_IN_A_PASS:
                break
            pairs += [(view, other) for other in earlier]
            earlier.append(view)
        with statistics_session() as database:
            database.register(joint=joint_counts(self._sample, pairs))
            self._shares = dict(
                zip(pairs, database.query("measure/redundancy")["share"].to_pylist(), strict=True)
            )


def _varies(column: ColumnMap) -> bool:
    return sum(group.rows > 0 for group in column.groups) > 1


def _by_group(column: ColumnMap, spec: Spec) -> View:
    slots = slots_of(column, spec.slots)
    return View(slots, resolve(column, [slots], "prior"))
