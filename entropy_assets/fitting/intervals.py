"""Lays out a continuous column: its candidate cuts, and the methods that choose among them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from entropy_assets.database.templates import tuned
from entropy_assets.errors import OptionError
from entropy_assets.fitting import candidates
from entropy_assets.fitting.layout import Layout, Trial, pins_to
from entropy_assets.fitting.summaries import Gaps
from entropy_assets.model.slots import Slots
from entropy_assets.model.spec import ColumnSpec, refuse_repeats
from entropy_assets.spelling import dates
from entropy_assets.spelling.numbers import Number, plain, plain_list, whole_if_possible


def resolution(options: ColumnSpec) -> int:
    if options.cuts in ("tree", "mdlp"):
        return tuned.ranks_for_trees
    groups = _quantile_count(options) if options.cuts == "quantile" else 1
    return -(-tuned.ranks_surveyed // groups) * groups


def lay_out_intervals(slots: Slots, gaps: Gaps | None, options: ColumnSpec) -> Layout:
    slots = replace(slots, edges=())
    cuts = options.cuts
    if isinstance(cuts, tuple):
        slots = replace(slots, edges=_listed_cuts(slots, cuts))
        return Layout(slots, "continuous", options, (Trial("listed cuts", "fixed"),), ordered=True)
    if gaps is None:
        return Layout(slots, "continuous", options, (Trial(cuts, "optimal"),), ordered=True)

    def quantiles(groups: int) -> dict[int, bool]:
        return candidates.quantile_gaps(gaps, groups, options.min_group_share * gaps.rows)

    if cuts in ("median", "quantile"):
        chosen = (
            quantiles(_quantile_count(options))
            if cuts == "quantile"
            else candidates.quantile_gaps(gaps, 2, 0)
        )
        edges = tuple(
            candidates.cut_between(gaps.low[at], gaps.high[at], slots.type, rounded=False)
            if inside
            else plain(gaps.low[at])
            for at, inside in chosen.items()
        )
        return Layout(
            replace(slots, edges=edges),
            "continuous",
            options,
            (Trial(cuts, "fixed"),),
            ordered=True,
        )

    trials: list[Trial]
    if cuts in ("tree", "mdlp"):
        indices, trials = np.arange(len(gaps.ranks)), [Trial(cuts, cuts)]
    elif cuts == "chimerge":
        indices, trials = (
            np.array(list(quantiles(tuned.chimerge_start)), int),
            [Trial(cuts, "merge")],
        )
    else:
        indices, trials = (
            candidates.spread(gaps.ranks, gaps.rows, tuned.candidate_steps),
            [Trial("optimal", "optimal")],
        )
    if cuts == "search":
        counts = [
            n for n in (2, *tuned.search_quantiles) if n <= (options.max_groups or tuned.max_groups)
        ]
        starts = {n: list(quantiles(n)) for n in (*counts, tuned.chimerge_start)}
        indices = np.union1d(indices, [at for each in starts.values() for at in each]).astype(int)
        pins = {n: pins_to(np.searchsorted(starts[n], [*indices, len(gaps.ranks)])) for n in starts}
        trials += [Trial("median" if n == 2 else f"quantile {n}", "fixed", pins[n]) for n in counts]
        trials += [Trial("chimerge", "merge", pins[tuned.chimerge_start]), Trial("mdlp", "mdlp")]
    slots = replace(slots, edges=tuple(plain_list(gaps.low[indices])))
    return Layout(
        slots,
        "continuous",
        options,
        tuple(trials),
        True,
        gaps=(gaps.low[indices], gaps.high[indices]),
    )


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
