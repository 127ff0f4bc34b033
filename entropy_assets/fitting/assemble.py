"""Writes the groups that SQL chose as column maps, with their cuts, levels and labels."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from entropy_assets.fitting.candidates import cut_between
from entropy_assets.fitting.evidence import explain
from entropy_assets.fitting.group import Grouped
from entropy_assets.fitting.layout import Layout
from entropy_assets.model.groups import Axis, ColumnMap, Group
from entropy_assets.model.labels import interval_label, levels_label, rule_label, whole_if_possible
from entropy_assets.model.slots import FIRST_SPECIAL, MISSING, UNSEEN, Number

Row = dict[str, Any]
# A column map, and the observed group nearest to its missing values.
Assembled = tuple[ColumnMap, int | None]


def assemble(grouped: Grouped, layouts: list[Layout]) -> Iterator[list[Assembled]]:
    """For each column, its map on all rows and then on each fold."""
    reasons = iter(grouped.evidence.to_pylist())
    by_column = groupby(_rows(grouped.groups), key=lambda row: row["col"])
    for layout, (_, rows) in zip(layouts, by_column, strict=True):
        builder = _Builder(layout)
        variants = []
        for fold, groups in groupby(rows, key=lambda row: row["fold"]):
            reason = next(reasons)
            column = builder.column_map(list(groups), reason)
            if fold == 0:
                column = column.model_copy(update={"evidence": explain(column, layout, reason)})
            variants.append((column, reason["nearest"]))
        yield variants


def _rows(groups: pa.Table) -> Iterator[Row]:
    """With `slots` as a sorted array, since a group may have very many."""
    members = groups["slots"].combine_chunks()
    slots, ends = members.values.to_numpy(), members.offsets.to_pylist()
    for row, (start, stop) in zip(
        groups.drop_columns("slots").to_pylist(), pairwise(ends), strict=True
    ):
        yield row | {"slots": np.sort(slots[start:stop])}


class _Builder:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._met = layout.slots_met() if layout.axes else []
        self._cut_after = cache(self._word_cut)

    def column_map(self, rows: list[Row], reason: Row) -> ColumnMap:
        layout, slots = self._layout, self._layout.slots
        cuts = None
        if slots.edges is not None:
            cuts = tuple(
                self._cut_after(int(row["slots"][-1]))
                for row in [r for r in rows if r["grp"] > 0][:-1]
            )
        groups = [self._group(row, cuts) for row in rows]
        for at, masks in enumerate(reason["masks"] or ()):
            rule = tuple(map(_allowed, layout.axes, masks, self._met))
            groups[at] = groups[at].model_copy(
                update={"rule": rule, "label": rule_label(layout.axes, rule)}
            )
        chose_ranking = layout.trials[reason["trial"] - 1].method == "ranked"
        return ColumnMap(
            name=slots.column,
            type=slots.type,
            kind="high_cardinality" if chose_ranking else layout.kind,
            axes=layout.axes,
            cuts=cuts,
            missing_rows=reason["missing_rows"] or 0,
            special=slots.special,
            groups=tuple(group for group in groups if group.group != UNSEEN),
            unseen=next(group for group in groups if group.group == UNSEEN),
        )

    def _word_cut(self, slot: int) -> Number:
        layout = self._layout
        if layout.gaps is None:
            return (layout.slots.edges or ())[slot - 1]
        low, high = (side[slot - 1] for side in layout.gaps)
        # Published trees and MDLP cut at the midpoint itself.
        return cut_between(
            low, high, layout.slots.type, rounded=layout.options.cuts not in ("tree", "mdlp")
        )

    def _group(self, row: Row, cuts: tuple[Number, ...] | None) -> Group:
        number, members, slots = row["grp"], row["slots"], self._layout.slots
        levels = []
        if len(slots.levels):
            levels = slots.levels.take(
                members[(members > 0) & (members <= slots.highest)] - 1
            ).to_pylist()
        others = cuts is None and int(members[-1]) > slots.highest
        if number <= FIRST_SPECIAL:
            parts = [f"special: {list(slots.special)[FIRST_SPECIAL - number]}"]
        elif number > 0 and cuts is not None:
            parts = [interval_label(cuts, number, slots.type)]
        else:
            parts = [levels_label(levels), "(any other)" * others, "(unseen)" * (number == UNSEEN)]
        missing = int(members[0]) == MISSING
        return Group(
            group=number,
            label=" | ".join(filter(None, [*parts, "(missing)" * missing])),
            levels=tuple(levels),
            missing=missing,
            others=others,
            rows=row["rows"],
            counts=rounded_counts(row["counts"]),
            smoothing=row["smoothing"],
            toward=row["toward"],
            entropy=row["entropy"],
            probability=row["probability"],
            woe=row["woe"],
        )


def _allowed(axis: Axis, mask: int, met: list[int]) -> tuple[int, ...] | None:
    lowest = axis.slots().lowest
    return None if mask == -1 else tuple(slot for slot in met if mask >> (slot - lowest) & 1)


def rounded_counts(counts: list[float]) -> tuple[Number, ...]:
    """Weighted counts keep ten digits, so that rescaling the weights leaves the version as it is."""
    return tuple(
        int(n) if n.is_integer() else whole_if_possible(float(f"{n:.10g}")) for n in counts
    )
