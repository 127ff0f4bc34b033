"""What changed from one map to another."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa

from entropy_assets.measure.maps import information
from entropy_assets.model import (
    ColumnMap,
    EntropyMap,
    Group,
    Slots,
    levels_label,
    resolve,
    slots_of,
    span_label,
)
from entropy_assets.spelling import TEXT, value_label

Change = tuple[Any, ...]  # the kind of change, what changed, and its old and new values

_ROUNDING = 1e-9


def diff_maps(old: EntropyMap, new: EntropyMap) -> pd.DataFrame:
    """A row per change: `column`, `change`, `what`, `old`, `new`."""
    rows = [("", *change) for change in _in_the_whole(old, new)]
    before, after = ({column.name: column for column in emap.columns} for emap in (old, new))
    weights = _shared_weights(old, new)
    for name in before | after:
        if name in before and name in after:
            rows += [(name, *change) for change in _in_column(before[name], after[name], weights)]
        else:
            states = (
                "present" if name in kept else m.dropped.get(name, "absent")
                for kept, m in ((before, old), (after, new))
            )
            rows.append((name, "column", "added" if name in after else "removed", *states))
    return pd.DataFrame(rows, columns=["column", "change", "what", "old", "new"], dtype=object)


def diff_by_column(old: EntropyMap, new: EntropyMap, changes: pd.DataFrame) -> pd.DataFrame:
    """A row per column of the maps' `changes`, with the largest move in information value first."""
    before, after = (information(m.columns, 1).set_index("column") for m in (old, new))
    kinds = changes[changes["column"] != ""].groupby("column", sort=False)["change"].unique()
    summary = (
        pd.DataFrame({"changed": kinds.map(", ".join)})
        .assign(
            old_groups=before["groups"],
            new_groups=after["groups"],
            old_iv=before["information_value"],
            new_iv=after["information_value"],
        )
        .loc[kinds.index]
    )
    moved = summary["new_iv"].sub(summary["old_iv"], fill_value=0).abs()
    return summary.loc[moved.sort_values(ascending=False, kind="stable").index].reset_index()


def _in_the_whole(old: EntropyMap, new: EntropyMap) -> Iterator[Change]:
    before, after = (m.spec.deciding_options() for m in (old, new))
    for options in (before, after):
        options |= {
            f"columns.{c}.{k}": v
            for c, own in options.pop("columns").items()
            for k, v in own.items()
        }
    facts: dict[str, Any] = {
        "option": (before, after),
        "dates": tuple(dict(m.dates or {}) for m in (old, new)),
        "reading": tuple(dict(m.written.deciding()) for m in (old, new)),
        "data": map(_data_of, (old, new)),
    }
    for change, (was, now) in facts.items():
        pairs = ((what, was.get(what), now.get(what)) for what in was | now)
        yield from ((change, what, a, b) for what, a, b in pairs if a != b)


def _data_of(emap: EntropyMap) -> dict[str, Any]:
    data = {"rows": emap.rows, "counts": emap.counts}
    if own := emap.continuous:
        return {"bands": emap.classes, **data, "mean": emap.whole.mean, "huge_rows": own.huge_rows}
    return {"classes": emap.classes, **data}


def _shared_weights(old: EntropyMap, new: EntropyMap) -> dict[str, tuple[int, int]]:
    """Each weight of evidence that both maps give, and the class that it refers to in each."""
    if old.continuous or new.continuous:
        return {}
    before, after = old.output_fields("woe"), new.output_fields("woe")
    return {name: (before[name] or 0, after[name] or 0) for name in before if name in after}


def _in_column(
    old: ColumnMap, new: ColumnMap, weights: dict[str, tuple[int, int]]
) -> Iterator[Change]:
    if (old.kind, old.type) != (new.kind, new.type):
        yield "kind", "", f"{old.kind} {old.type}", f"{new.kind} {new.type}"
    if old.cuts is not None and new.cuts is not None and old.type == new.type:
        if old.cuts != new.cuts:
            listed = ([value_label(cut, c.type) for cut in c.cuts or ()] for c in (old, new))
            yield "cuts", "", *(", ".join(own) or "none" for own in listed)
        shared = _shared_intervals(old, new)
    elif old.cuts is None and new.cuts is None and not (old.axes or new.axes):
        shared = _shared_levels(old, new)
        yield from (
            ("levels", what, a.label, b.label)
            for what, a, b in shared
            if set(a.levels) != set(b.levels)
        )
    else:
        labels = {group.label: group for group in new.groups}
        shared = [
            (group.label, group, labels[group.label])
            for group in old.groups
            if group.label in labels
        ]
        if not len(shared) == len(old.groups) == len(new.groups):
            yield "groups", "", *("; ".join(group.label for group in c.groups) for c in (old, new))

    a, b = (next((group for group in c.groups if group.missing), c.unseen) for c in (old, new))
    if a.label != b.label and (a.missing or b.missing):
        yield "missing", "", a.label, b.label
    if a.missing or b.missing:
        shared.append(("(missing)", a, b))
    special = {group.label: group for group in new.groups if group.group < 0}
    shared += [
        (group.label, group, special[group.label]) for group in old.groups if group.label in special
    ]
    for what, a, b in {what: (what, a, b) for what, a, b in shared}.values():
        if abs(a.entropy - b.entropy) > _ROUNDING:
            yield "entropy", what, a.entropy, b.entropy
        if not (
            a.mean is None or b.mean is None or math.isclose(a.mean, b.mean, rel_tol=_ROUNDING)
        ):
            yield "mean", what, a.mean, b.mean
        for name, (was, now) in weights.items():
            if abs(a.woe[was] - b.woe[now]) > _ROUNDING:
                yield name, what, a.woe[was], b.woe[now]


def _shared_intervals(old: ColumnMap, new: ColumnMap) -> list[tuple[str, Group, Group]]:
    edges = slots_of(old, Slots, [new]).edges or ()
    owners = zip(
        *(_owners(column, replace(slots_of(column, Slots), edges=edges)) for column in (old, new)),
        strict=True,
    )
    return [
        (span_label(edges, slot, slot, old.type), a, b)
        for slot, (a, b) in enumerate(owners, start=1)
    ]


def _shared_levels(old: ColumnMap, new: ColumnMap) -> list[tuple[str, Group, Group]]:
    levels = sorted(
        {level for column in (old, new) for group in column.groups for level in group.levels}
    )
    every = pa.array(levels, TEXT)
    owners = [
        _owners(column, replace(slots_of(column, Slots), levels=every)) for column in (old, new)
    ]
    together = defaultdict(list)
    for level, a, b in zip(levels, *owners, strict=True):
        together[a.group, b.group].append((level, a, b))
    return [(levels_label([row[0] for row in rows]), *rows[0][1:]) for rows in together.values()]


def _owners(column: ColumnMap, slots: Slots) -> list[Group]:
    """The group of each observed slot."""
    groups = (*column.groups, column.unseen)
    return [groups[index] for index in resolve(column, [slots], "prior")[1 - slots.lowest :]]
