"""Finds the few pairs of columns that add most to their single effects."""

from collections import Counter
from itertools import chain, combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets import progress
from entropy_assets.database.statistics import statistics_session
from entropy_assets.fitting.axes import coarse_axis
from entropy_assets.fitting.group import Grouped
from entropy_assets.fitting.layout import Layout
from entropy_assets.fitting.tallies import RowCounter, View, joint_counts

MOST_INTERACTIONS = 8
_MOST_WITH_ONE_COLUMN = 3
_LEAST_SHARE_OF_ENTROPY = 0.002
_LEAST_NATS_A_CLASS = 20  # on a small table, a smaller gain is lost again in growing the tree
_STEPS = 5
# The cost is bounded: a cheap screen sees the pairs among so many columns, and a full test only a shortlist.
_COLUMNS_SCREENED = 1500
_COLUMNS_ALL_PAIRED = 20
_PAIRS_SHORTLISTED = 60
_SCREEN_CELLS = 4_000_000


def discover_pairs(
    counter: RowCounter, layouts: list[Layout], grouped: Grouped, alpha: float
) -> list[tuple[str, ...]]:
    progress.report("Looking for interactions")
    singles = grouped.evidence.filter(pc.field("fold") == 0).to_pylist()
    cols = [
        row["col"]
        for row in sorted(singles, key=lambda row: -row["explained"])
        if layouts[row["col"]].sizes.any()
    ]
    cols = cols[: min(_COLUMNS_SCREENED, int((2 * _SCREEN_CELLS / len(grouped.totals)) ** 0.5))]
    pairs = set(combinations(sorted(cols[:_COLUMNS_ALL_PAIRED]), 2))
    if not pairs:
        return []
    with statistics_session(small=False) as database:
        if len(cols) > _COLUMNS_ALL_PAIRED:
            cols.sort()
            everyone = View(layouts[cols[0]].slots, np.ones(layouts[cols[0]].slots.size, int))
            database.register(
                quarters=_quarters(
                    counter.overlaps([*(_halves(layouts[col]) for col in cols), everyone])
                )
            )
            screened = database.query("score/screen", most=_PAIRS_SHORTLISTED).to_pylist()
            pairs |= {(cols[row["a"]], cols[row["b"]]) for row in screened}
        shortlist = sorted(pairs)
        views = {
            col: View(coarse_axis(layouts[col], _STEPS).slots()) for col in set(chain(*shortlist))
        }
        database.register(joint=joint_counts(counter, [(views[a], views[b]) for a, b in shortlist]))
        tests = database.query("score/interaction", scale=singles[0]["scale"]).to_pylist()

    possible = len(cols) * (len(cols) - 1) / 2
    least_in_all = _LEAST_NATS_A_CLASS * (len(grouped.totals) - 1)
    least_gain = max(
        _LEAST_SHARE_OF_ENTROPY * singles[0]["target_entropy"], least_in_all / sum(grouped.totals)
    )
    chosen: list[tuple[str, ...]] = []
    uses: Counter[int] = Counter()
    for test in tests:
        pair = shortlist[test["pair"]]
        worthwhile = test["p_value"] * possible <= alpha and test["gain"] >= least_gain
        if worthwhile and max(uses[col] for col in pair) < _MOST_WITH_ONE_COLUMN:
            chosen.append(tuple(layouts[col].slots.column for col in pair))
            uses.update(pair)
    return chosen[:MOST_INTERACTIONS]


def _halves(layout: Layout) -> View:
    """Position 1 holds about half of the rows: the higher values, or every other level by size."""
    sizes = layout.sizes
    if layout.slots.edges is None:
        upper = np.argsort(np.argsort(-sizes, kind="stable")) % 2
    else:
        upper = 2 * np.cumsum(sizes) - sizes > sizes.sum()
    return View(layout.slots, np.append(np.zeros(1 - layout.slots.lowest, int), upper))


def _quarters(overlaps: np.ndarray) -> pa.Table:
    """A row for each pair and class. The last view of `overlaps` holds every row."""
    a, b = (index.astype(np.int32) for index in np.triu_indices(overlaps.shape[1] - 1, 1))
    return pa.concat_tables(
        pa.table(
            {
                "a": a,
                "b": b,
                "in_both": n[a, b],
                "in_a": n[a, a],
                "in_b": n[b, b],
                "rows": np.full(len(a), n[-1, -1]),
            }
        )
        for n in overlaps
    )
