"""Writes the groups that SQL chose as column maps, with their cuts, levels and labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa

from entropy_assets.fitting.evidence import explain
from entropy_assets.fitting.group import Grouped
from entropy_assets.fitting.tallies import Counted
from entropy_assets.model import (
    ANY_OTHER,
    FIRST_SPECIAL,
    MISSING,
    UNSEEN,
    Axis,
    ColumnMap,
    Group,
    Slots,
    interval_label,
    levels_label,
    rule_label,
)
from entropy_assets.spelling import Number, whole_if_possible

Row = dict[str, Any]


@dataclass(frozen=True)
class Assembled:
    name: str
    counted: Counted
    variants: list[ColumnMap]  # on all rows, and then without each fold
    nearest: list[int | None]  # in each variant, the observed group most like the missing values
    held_out: float  # the gain out of fold; NaN if it was not measured

    @property
    def is_split(self) -> bool:
        return len(self.variants[0].groups) > 1


def assemble(grouped: Grouped) -> list[Assembled]:
    features = []
    by_column = groupby(_rows(grouped.scores), itemgetter("col"))
    reasons = groupby(grouped.reasons.to_pylist(), itemgetter("col"))
    for counted, (col, rows), (_, own) in zip(grouped.counted, by_column, reasons, strict=True):
        builder, why = _Builder(counted), list(own)
        by_sample = zip(groupby(rows, itemgetter("sample")), why, strict=True)
        full, *by_fold = (
            builder.column_map(list(groups), reason) for (_, groups), reason in by_sample
        )
        full = full.model_copy(update={"evidence": explain(full, counted.layout, why[0])})
        gain = grouped.held_out.get(col, np.nan)
        gain = 0.0 if grouped.held_out and len(full.groups) == 1 else gain
        features.append(
            Assembled(full.name, counted, [full, *by_fold], [each["nearest"] for each in why], gain)
        )
    return features


def _rows(scores: pa.Table) -> Iterator[Row]:
    """With `slots` as a sorted array, since a group may have very many."""
    members = scores["slots"].combine_chunks()
    slots, spans = members.values.to_numpy(), pairwise(members.offsets.to_pylist())
    for row, (start, stop) in zip(scores.drop_columns("slots").to_pylist(), spans, strict=True):
        yield row | {"slots": np.sort(slots[start:stop])}


class _Builder:
    def __init__(self, counted: Counted) -> None:
        self._layout, self._met = counted.layout, list(counted.slots_met())
        self._axes = tuple(map(_as_axis, counted.layout.axes))
        self._label_of = cache(partial(rule_label, self._axes))  # folds share most rules
        self._cut_after = cache(counted.layout.cut_after)

    def column_map(self, rows: list[Row], reason: Row) -> ColumnMap:
        layout, slots = self._layout, self._layout.slots
        cuts = None
        if slots.edges is not None:
            observed = [row for row in rows if row["grp"] > 0]
            cuts = tuple(self._cut_after(int(row["slots"][-1])) for row in observed[:-1])
        groups = [self._group(row, cuts) for row in rows]
        grown = (
            tuple(map(_allowed, layout.axes, own, self._met, strict=True))
            for own in reason["masks"] or ()
        )
        rules = [*layout.rules, (None,) * len(layout.axes)] if layout.rules else list(grown)
        for at, rule in enumerate(rules[: len(groups) - 1]):
            ruled = {"rule": rule, "label": self._label_of(rule)}
            if layout.rules and at == len(layout.rules):
                ruled["label"] = ANY_OTHER
            groups[at] = groups[at].model_copy(update=ruled)
        chose_ranking = layout.trials[reason["trial"] - 1].method == "ranked"
        return ColumnMap(
            name=slots.column,
            type=slots.type,
            kind="high_cardinality" if chose_ranking else layout.kind,
            axes=self._axes,
            cuts=cuts,
            missing_rows=reason["missing_rows"] or 0,
            design_effect=reason["design_effect"],
            by_level=any(row["by_level"] for row in rows),
            special=slots.special,
            groups=tuple(group for group in groups if group.group != UNSEEN),
            unseen=next(group for group in groups if group.group == UNSEEN),
        )

    def _group(self, row: Row, cuts: tuple[Number, ...] | None) -> Group:
        number, members, slots = row["grp"], row["slots"], self._layout.slots
        listed = members[(members > 0) & (members <= len(slots.levels))]
        levels = slots.levels.take(listed - 1).to_pylist() if len(listed) else []
        others = cuts is None and int(members[-1]) > slots.highest
        missing = int(members[0]) == MISSING
        if number <= FIRST_SPECIAL:
            values = f"special: {list(slots.special)[FIRST_SPECIAL - number]}"
        elif number > 0 and cuts is not None:
            values = interval_label(cuts, number, slots.type)
        else:
            values = levels_label(levels)
        also = {ANY_OTHER: others, "(unseen)": number == UNSEEN, "(missing)": missing}
        return Group(
            group=number,
            label=" | ".join(filter(None, [values, *filter(also.get, also)])),
            levels=tuple(levels),
            missing=missing,
            others=others,
            rows=row["rows"],
            counts=rounded_counts(row["counts"]),
            smoothing=row["smoothing"],
            entropy=row["entropy"],
            probability=row["probability"],
            woe=row["woe"],
            mean=row.get("mean"),
            observed_mean=row.get("observed_mean"),
            deviation=row.get("deviation"),
            counterpart=row.get("counterpart"),
        )


def _as_axis(slots: Slots) -> Axis:
    return Axis(
        name=slots.column,
        type=slots.type,
        cuts=slots.edges,
        levels=tuple(slots.levels.to_pylist()),
        special=slots.special,
    )


def _allowed(axis: Slots, mask: int, met: list[int]) -> tuple[int, ...] | None:
    return None if mask == -1 else tuple(slot for slot in met if mask >> (slot - axis.lowest) & 1)


def rounded_counts(counts: list[float]) -> tuple[Number, ...]:
    """Weighted counts keep ten digits, so that rescaling the weights leaves the version alone."""
    return tuple(
        int(n) if n.is_integer() else whole_if_possible(float(f"{n:.10g}")) for n in counts
    )
