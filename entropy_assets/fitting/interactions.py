"""Lays out interactions over coarse views of their columns, and finds the pairs worth one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, combinations, product
from math import prod

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets import progress
from entropy_assets.contract import Sample, View
from entropy_assets.database import statistics_session, tuned
from entropy_assets.errors import OptionError
from entropy_assets.fitting.group import Grouped
from entropy_assets.fitting.intervals import spread
from entropy_assets.fitting.layout import Layout, Trial
from entropy_assets.fitting.leaves import lay_out_leaves, lay_out_rules
from entropy_assets.fitting.tallies import Counted, joint_counts
from entropy_assets.model import UNSEEN, ColumnSpec, FineColumn, Rule, Slots, Spec

_MOST_POSITIONS = 62  # a leaf holds them in a 64-bit mask
_MOST_COUNTS_SCREENED = 4_000_000  # bounds the screen's memory where there are many classes


def lay_out_interactions(sample: Sample, spec: Spec, singles: Grouped) -> Iterator[Layout]:
    """Their slots are the cells of the grid that their columns span."""
    by_name = {each.layout.slots.column: each for each in singles.counted}
    if spec.interactions == "auto":
        sets = _discover_pairs(sample, singles, spec.for_column(None))
    else:
        sets = [[by_name[name] for name in names] for names in spec.interactions or ()]
    for members in sets:
        name = "_x_".join(member.layout.slots.column for member in members)
        options = spec.for_column(name).model_copy(update={"missing": "auto"})
        if options.leaves:
            yield lay_out_leaves(name, [member.layout.slots for member in members], options)
            continue
        if isinstance(options, FineColumn) and len(members) == 2:
            yield _lay_out_cells(name, members, options)
            continue
        axes = tuple(_coarse(member, tuned.axis_steps[len(members) - 2]) for member in members)
        slots = Slots(name, "text", cells=prod(axis.size for axis in axes))
        yield Layout(slots, "interaction", options, (Trial("tree", "leaves"),), axes=axes)


def _lay_out_cells(name: str, members: Sequence[Counted], options: ColumnSpec) -> Layout:
    """Every cell is a group, so no label chooses one."""
    axes = tuple(_coarse(member, tuned.fine_pair_steps) for member in members)
    met = map(_slots_met, members, axes, strict=True)
    rules: tuple[Rule, ...] = tuple(tuple((slot,) for slot in cell) for cell in product(*met))
    return lay_out_rules(name, "cells", axes, rules, options)


def _slots_met(member: Counted, axis: Slots) -> list[int]:
    slots, rows = member.layout.slots, member.tally.rows.sum(axis=(1, 2))
    met = {slot for slot in range(slots.lowest, 1) if rows[slot - slots.lowest]}
    met |= {UNSEEN} if len(axis.levels) < len(slots.levels) else set()
    return [*range(1, axis.highest + 1), *sorted(met, reverse=True)]


def _coarse(counted: Counted, steps: int) -> Slots:
    """About `steps` intervals of equal frequency, or the commonest levels. No label is read."""
    slots, sizes = counted.layout.slots, counted.sizes
    if slots.edges is None:
        commonest = np.sort(np.argsort(-sizes, kind="stable")[:steps])
        levels = slots.levels.take(commonest[sizes[commonest] >= tuned.rare_rows])
        slots = replace(slots, levels=levels)
    else:
        chosen = spread(np.cumsum(sizes[:-1]), int(sizes.sum()), steps, tails=False)
        slots = replace(slots, edges=tuple(counted.layout.cut_after(at + 1) for at in chosen))
    if slots.size > _MOST_POSITIONS:
        raise OptionError(
            f"Column {slots.column!r} has too many special codes for an interaction. Group them."
        )
    return slots


def _discover_pairs(sample: Sample, singles: Grouped, options: ColumnSpec) -> list[list[Counted]]:
    """The cost is bounded: a cheap screen sees many pairs, and a full test only a shortlist."""
    alpha, least_share, least_nats, most_pairs, most_with_one = _limits_on_pairs(options)
    progress.report("Looking for interactions")
    counted, classes = singles.counted, len(singles.totals)
    reasons = singles.reasons.filter(pc.field("sample") == 0).to_pylist()
    strongest = sorted(reasons, key=lambda row: -row["explained"])
    screened = min(tuned.columns_screened, int((2 * _MOST_COUNTS_SCREENED / classes) ** 0.5))
    cols = [row["col"] for row in strongest if counted[row["col"]].sizes.any()][:screened]
    pairs = set(combinations(sorted(cols[: tuned.columns_all_paired]), 2))
    if not pairs:
        return []
    with statistics_session(small=False) as database:
        if len(cols) > tuned.columns_all_paired:
            cols.sort()
            database.register(quarters=_quarters(sample, [counted[col] for col in cols]))
            pairs |= {
                (cols[row["a"]], cols[row["b"]])
                for row in database.query("measure/screen").to_pylist()
            }
        shortlist = sorted(pairs)
        views = {
            col: View(_coarse(counted[col], tuned.pair_test_steps)) for col in set(chain(*pairs))
        }
        database.register(joint=joint_counts(sample, [(views[a], views[b]) for a, b in shortlist]))
        effects = [max(reasons[col]["design_effect"] for col in pair) for pair in shortlist]
        worthwhile = database.query(
            "measure/interaction",
            effects=effects,
            scale=reasons[0]["scale"],
            totals=singles.totals,
            alpha=alpha,
            least_share=least_share,
            least_nats=least_nats,
            columns=len(cols),
        )

    chosen: list[list[Counted]] = []
    uses: Counter[int] = Counter()
    for pair in (shortlist[at] for at in worthwhile["pair"].to_pylist()):
        if max(uses[col] for col in pair) < most_with_one:
            chosen.append([counted[col] for col in pair])
            uses.update(pair)
    return chosen[:most_pairs]


def _limits_on_pairs(options: ColumnSpec) -> tuple[float, float, float, int, int]:
    if isinstance(options, FineColumn):  # a model shrinks a useless pair away, so it gets more
        least = tuned.fine_pair_least_entropy_share, tuned.fine_pair_least_nats
        return 1, *least, tuned.fine_most_pairs, tuned.fine_most_pairs_with_one_column
    least = tuned.pair_least_entropy_share, tuned.pair_least_nats
    return options.alpha, *least, tuned.most_pairs, tuned.most_pairs_with_one_column


def _halves(counted: Counted) -> View:
    """Position 1 holds about half of the rows: the higher values, or every other level by size."""
    slots, sizes = counted.layout.slots, counted.sizes
    every_other = np.argsort(np.argsort(-sizes, kind="stable")) % 2
    upper = every_other if slots.edges is None else 2 * np.cumsum(sizes) - sizes > sizes.sum()
    return View(slots, np.append(np.zeros(1 - slots.lowest, int), upper))


def _quarters(sample: Sample, columns: Sequence[Counted]) -> pa.Table:
    """A row for each pair and class."""
    slots = columns[0].layout.slots
    everyone = View(slots, np.ones(slots.size, int))
    a, b = (index.astype(np.int32) for index in np.triu_indices(len(columns), 1))
    return pa.concat_tables(
        pa.table(
            {
                "a": a,
                "b": b,
                "in_both": rows[a, b],
                "in_a": rows[a, a],
                "in_b": rows[b, b],
                "rows": np.full(len(a), rows[-1, -1]),
            }
        )
        for rows in sample.overlaps([*map(_halves, columns), everyone])
    )
