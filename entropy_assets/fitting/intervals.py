"""Lays out a continuous column: its candidate cuts, and the methods that choose among them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from entropy_assets.errors import OptionError
from entropy_assets.fitting import candidates
from entropy_assets.fitting.layout import (
    MAX_GROUPS,
    Layout,
    Trial,
    pins_to,
    refuse_repeats,
    special_codes,
    wants_intervals,
)
from entropy_assets.fitting.summaries import Gaps
from entropy_assets.model.labels import whole_if_possible
from entropy_assets.model.slots import Number, Slots, ValueType
from entropy_assets.model.spec import ColumnSpec
from entropy_assets.spelling import dates

QUANTILES = 10
_CHIMERGE_START = 20
_SEARCH_QUANTILES = (3, 4, 5, 8, 10)
_RANKS = 2520  # every quantile count up to 10 divides it
_RANKS_FOR_TREES = 20_160


def resolution(options: ColumnSpec) -> int:
    if options.cuts in ("tree", "mdlp"):
        return _RANKS_FOR_TREES
    groups = _quantile_count(options) if options.cuts == "quantile" else 1
    return -(-_RANKS // groups) * groups


def is_binary(gaps: Gaps, value_type: ValueType, options: ColumnSpec) -> bool:
    steered = wants_intervals(options) or options.monotonic
    return gaps.distinct == 2 and value_type == "number" and not gaps.infinite and not steered


def lay_out_intervals(
    name: str, value_type: ValueType, gaps: Gaps | None, options: ColumnSpec
) -> Layout:
    slots = Slots(name, value_type, edges=(), special=special_codes(name, options))
    cuts = options.cuts
    if isinstance(cuts, tuple):
        slots = replace(slots, edges=_listed_cuts(name, value_type, cuts))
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
            candidates.cut_between(gaps.low[at], gaps.high[at], value_type, rounded=False)
            if inside
            else candidates.plain(gaps.low[at])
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
        indices, trials = np.array(list(quantiles(_CHIMERGE_START)), int), [Trial(cuts, "merge")]
    else:
        indices, trials = candidates.spread(gaps.ranks, gaps.rows), [Trial("optimal", "optimal")]
    if cuts == "search":
        counts = [n for n in (2, *_SEARCH_QUANTILES) if n <= (options.max_groups or MAX_GROUPS)]
        starts = {n: list(quantiles(n)) for n in (*counts, _CHIMERGE_START)}
        indices = np.union1d(indices, [at for each in starts.values() for at in each]).astype(int)
        pins = {n: pins_to(np.searchsorted(starts[n], [*indices, len(gaps.ranks)])) for n in starts}
        trials += [Trial("median" if n == 2 else f"quantile {n}", "fixed", pins[n]) for n in counts]
        trials += [Trial("chimerge", "merge", pins[_CHIMERGE_START]), Trial("mdlp", "mdlp")]
    slots = replace(slots, edges=tuple(candidates.plain_list(gaps.low[indices])))
    return Layout(
        slots,
        "continuous",
        options,
        tuple(trials),
        True,
        gaps=(gaps.low[indices], gaps.high[indices]),
    )


def _listed_cuts(
    name: str, value_type: ValueType, cuts: tuple[Number | str, ...]
) -> tuple[Number, ...]:
    edges: list[Any] = list(cuts)
    if value_type == "datetime":
        day_first, month_first = dates.readings(pa.array(map(str, cuts), pa.string())).values()
        edges = day_first.to_pylist() if day_first.equals(month_first) else [None]
    if not all(isinstance(edge, int | float) for edge in edges):
        wanted = "dates, such as 2026-03-31" if value_type == "datetime" else "numbers"
        raise OptionError(
            f"The cuts {list(cuts)} do not suit column {name!r}. They must be {wanted}."
        )
    refuse_repeats(name, "cut", edges)
    return tuple(sorted(whole_if_possible(edge) for edge in edges))


def _quantile_count(options: ColumnSpec) -> int:
    room = int(1 / options.min_group_share + 1e-9) if options.min_group_share else None
    return min(filter(None, (options.max_groups or QUANTILES, room)))
