"""Lays out a continuous column: its candidate cuts, and the methods that choose among them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from entropy_assets.database.templates import tuned
from entropy_assets.errors import OptionError
from entropy_assets.fitting.candidates import Gaps, cut_between, quantile_gaps, spread
from entropy_assets.fitting.layout import Layout, Trial, pins_to
from entropy_assets.model import ColumnSpec, Slots, refuse_repeats
from entropy_assets.spelling import Number, dates, plain, plain_list, whole_if_possible


def resolution(options: ColumnSpec) -> int:
    if options.cuts in ("tree", "mdlp"):
        return tuned.ranks_for_trees
    groups = _quantile_count(options) if options.cuts == "quantile" else 1
    return -(-tuned.ranks_surveyed // groups) * groups


def lay_out_intervals(slots: Slots, gaps: Gaps | None, options: ColumnSpec) -> Layout:
    cuts, beside = options.cuts, None
    if isinstance(cuts, tuple):
        edges, trials = _listed_cuts(slots, cuts), [Trial("listed cuts", "fixed")]
    elif gaps is None:
        edges, trials = (), [Trial(cuts, "optimal")]
    elif cuts in ("median", "quantile"):
        edges, trials = _quantile_cuts(slots, gaps, options), [Trial(cuts, "fixed")]
    else:
        at, trials = _candidates(gaps, options)
        edges, beside = tuple(plain_list(gaps.low[at])), (gaps.low[at], gaps.high[at])
    slots = replace(slots, edges=edges)
    return Layout(slots, "continuous", options, tuple(trials), ordered=True, gaps=beside)


def _quantile_cuts(slots: Slots, gaps: Gaps, options: ColumnSpec) -> tuple[Number, ...]:
    groups, share = (
        (2, 0) if options.cuts == "median" else (_quantile_count(options), options.min_group_share)
    )
    return tuple(
        cut_between(gaps.low[at], gaps.high[at], slots.type, rounded=False)
        if inside
        else plain(gaps.low[at])
        for at, inside in quantile_gaps(gaps, groups, share).items()
    )


def _candidates(gaps: Gaps, options: ColumnSpec) -> tuple[np.ndarray, list[Trial]]:
    """The gaps to count between, and the methods that choose among them."""
    cuts, share = options.cuts, options.min_group_share
    if cuts in ("tree", "mdlp"):
        return np.arange(len(gaps.ranks)), [Trial(cuts, cuts)]
    if cuts == "chimerge":
        return np.array(list(quantile_gaps(gaps, tuned.chimerge_start, share)), int), [
            Trial(cuts, "merge")
        ]
    at, optimal = spread(gaps.ranks, gaps.rows, tuned.candidate_steps), Trial("optimal", "optimal")
    if cuts == "optimal":
        return at, [optimal]
    counts = [
        n for n in (2, *tuned.search_quantiles) if n <= (options.max_groups or tuned.max_groups)
    ]
    starts = {n: list(quantile_gaps(gaps, n, share)) for n in (*counts, tuned.chimerge_start)}
    at = np.union1d(at, [gap for own in starts.values() for gap in own]).astype(int)
    pins = {n: pins_to(np.searchsorted(own, [*at, len(gaps.ranks)])) for n, own in starts.items()}
    return at, [
        optimal,
        *(Trial("median" if n == 2 else f"quantile {n}", "fixed", pins[n]) for n in counts),
        Trial("chimerge", "merge", pins[tuned.chimerge_start]),
        Trial("mdlp", "mdlp"),
    ]


def _listed_cuts(slots: Slots, cuts: tuple[Number | str, ...]) -> tuple[Number, ...]:
    is_dates = slots.type == "datetime"
    edges: list[Any] = (
        dates.named(pa.array(map(str, cuts), pa.string())) if is_dates else list(cuts)
    )
    if not all(isinstance(edge, int | float) for edge in edges):
        wanted = "dates, such as 2026-03-31" if is_dates else "numbers"
        raise OptionError(
            f"The cuts {list(cuts)} do not suit column {slots.column!r}. They must be {wanted}."
        )
    refuse_repeats(slots.column, "cut", edges)
    return tuple(sorted(whole_if_possible(edge) for edge in edges))


def _quantile_count(options: ColumnSpec) -> int:
    room = int(1 / options.min_group_share + 1e-9) if options.min_group_share else None
    return min(filter(None, (options.max_groups or tuned.quantiles, room)))
