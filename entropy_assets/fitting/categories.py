"""Lays out a column of levels: its kind, the levels to list, and how they may be grouped."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from entropy_assets.errors import OptionError, listing
from entropy_assets.fitting import candidates
from entropy_assets.fitting.layout import (
    RARE_ROWS,
    Layout,
    Trial,
    pins_to,
    refuse_repeats,
    special_codes,
)
from entropy_assets.fitting.summaries import LevelCounts
from entropy_assets.model.slots import MISSING, Slots
from entropy_assets.model.spec import MOST_CATEGORIES, ColumnSpec, Kind
from entropy_assets.spelling import levels

_MOST_LEVELS_MERGED_ON_TRIAL = 200


def lay_out_levels(name: str, found: LevelCounts, options: ColumnSpec) -> Layout:
    found = _in_given_order(name, found, options) if options.order else found
    found = replace(found, ordered=True) if options.monotonic and found.type == "boolean" else found
    kind = _kind(name, found, options)
    slots = Slots(name, found.type, levels=found.levels, special=special_codes(name, options))
    if found.unlisted.size and (options.groups or found.ordered):
        raise OptionError(
            f"Column {name!r} has {found.distinct:,} levels, too many for groups or an order."
        )
    if options.groups:
        return _fixed_groups(slots, kind, options)
    if options.monotonic and found.distinct and not found.ordered:
        raise OptionError(
            f"Column {name!r} has no order, so it cannot be monotonic. List its levels in `order`."
        )
    if found.ordered and (
        options.monotonic or (kind == "high_cardinality" and options.merge != "none")
    ):
        cuts = candidates.spread(np.cumsum(found.counts)[:-1], int(found.counts.sum()))
        trial = Trial(
            "optimal", "optimal", pins_to(np.searchsorted(cuts, np.arange(len(found.counts))))
        )
        return Layout(slots, kind, options, (trial,), ordered=True)

    merged, ranked = Trial(options.merge, "merge"), Trial("ordered and cut", "ranked")
    trials: tuple[Trial, ...] = (ranked,) if kind == "high_cardinality" else (merged,)
    if options.merge == "none":
        trials = (Trial("none", "unmerged"),)
    elif (
        options.max_categories == "auto"
        and kind == "categorical"
        and not (options.kind or found.ordered)
    ):
        trials = (merged, ranked)
    listed = _listed(found, may_pool=trials == (ranked,))
    slots = replace(slots, levels=found.levels.filter(listed))
    return Layout(
        slots,
        kind,
        options,
        trials,
        found.ordered,
        others=bool(found.unlisted.size) or not listed.all(),
    )


def _kind(name: str, found: LevelCounts, options: ColumnSpec) -> Kind:
    distinct = found.distinct
    most = {"binary": 2, "categorical": MOST_CATEGORIES}.get(options.kind or "", distinct)
    if distinct > most and not options.groups:
        raise OptionError(
            f"Column {name!r} has {distinct:,} levels, and kind={options.kind} allows {most}. "
            "Use kind=high_cardinality, or drop the option."
        )
    limit = (
        _MOST_LEVELS_MERGED_ON_TRIAL if options.max_categories == "auto" else options.max_categories
    )
    return options.kind or (
        "binary" if distinct == 2 else "categorical" if distinct <= limit else "high_cardinality"
    )


def _listed(found: LevelCounts, may_pool: bool) -> np.ndarray:
    """Which levels the map names. Where most rows hold a level of their own, the rare ones are identifiers."""
    frequency, repeats = found.frequencies
    identifiers = may_pool and 2 * repeats[frequency == 1].sum() > found.rows
    return found.counts >= (RARE_ROWS if identifiers else 1)


def _fixed_groups(slots: Slots, kind: Kind, options: ColumnSpec) -> Layout:
    """Levels that no group names form one more group. Named levels that the data lacks are kept for scoring."""
    members = [
        (number, level) for number, group in enumerate(options.groups or (), 1) for level in group
    ]
    named = levels.spelled_options("" if level is None else level for _, level in members)
    special = [code for codes in slots.special.values() for code in codes]
    found = levels.match(
        pa.array([level or None for level in named], levels.TEXT), slots.levels
    ).tolist()
    if len(slots.levels) and max(found) <= MISSING and any(named):
        raise OptionError(
            f"Column {slots.column!r} has none of the levels in its groups. It holds "
            f"{listing(slots.levels[:50].to_pylist())}; in YAML, quote a level such as 'yes'."
        )
    known = slots.levels.to_pylist()
    named = [
        known[slot - 1] if slot > 0 else level for level, slot in zip(named, found, strict=True)
    ]
    refuse_repeats(slots.column, "level", [level or "missing" for level in named] + special)
    known += [level for level, slot in zip(named, found, strict=True) if slot < 0]
    group_of = {level: number for level, (number, _) in zip(named, members, strict=True)}
    pinned = {slot: group_of.get(level, len(members) + 1) for slot, level in enumerate(known, 1)}
    pinned |= {MISSING: group_of[""]} if "" in group_of else {}
    trial = Trial("listed groups", "fixed", pinned)
    return Layout(replace(slots, levels=pa.array(known, levels.TEXT)), kind, options, (trial,))


def _in_given_order(name: str, found: LevelCounts, options: ColumnSpec) -> LevelCounts:
    order = levels.spelled_options(options.order or ())
    refuse_repeats(name, "level", order)
    places = levels.match(found.levels, pa.array(order, levels.TEXT))
    if (places < 0).any():
        left_out = listing(found.levels.filter(places < 0).to_pylist())
        raise OptionError(f"The order of column {name!r} leaves out {left_out}. List every level.")
    by_place = np.argsort(places, kind="stable")
    return replace(
        found, levels=found.levels.take(by_place), counts=found.counts[by_place], ordered=True
    )
