"""Lays out a column of levels: its kind, the levels to list, and how they may be grouped."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.contract import Frequencies, Survey
from entropy_assets.database import tuned
from entropy_assets.errors import OptionError, listing
from entropy_assets.fitting.intervals import spread
from entropy_assets.fitting.layout import Layout, Trial, pins_to
from entropy_assets.model import (
    ANY_OTHER,
    MISSING,
    MOST_CATEGORIES,
    UNSEEN,
    ColumnSpec,
    FineColumn,
    Kind,
    Slots,
    places_among,
    refuse_repeats,
)
from entropy_assets.spelling import TEXT, ValueType, spelled, spelled_options, unified


@dataclass(frozen=True)
class LevelCounts:
    """Levels in their natural order, with their rows. `unlisted` counts the rarest."""

    type: ValueType
    levels: pa.Array
    counts: np.ndarray
    ordered: bool
    unlisted: Frequencies

    @property
    def frequencies(self) -> Frequencies:
        return np.hstack([self.unlisted, np.unique(self.counts, return_counts=True)])

    @property
    def distinct(self) -> int:
        return len(self.counts) + int(self.unlisted[1].sum())

    @property
    def rows(self) -> int:
        return int(self.counts.sum() + self.unlisted[0] @ self.unlisted[1])


def level_counts(survey: Survey, slots: Slots, *, is_target: bool = False) -> LevelCounts:
    """Without blanks, markers and special codes, with one spelling of each level, and in order."""
    values, counts, unlisted = survey.values, survey.counts, survey.frequencies
    if order := survey.order:
        values, counts, unlisted = (
            pa.array(order.values),
            order.through - order.below,
            unlisted[:, :0],
        )
    # A typed table has nulls of its own, so only the user's markers count there.
    slots = replace(slots, type=survey.type, missing_values=slots.missing_values or survey.markers)
    names = spelled(values, survey.type)
    may_be_named = slots.special or slots.missing_values
    is_level = (
        pa.array(slots.of_values(values, survey.type) == UNSEEN)
        if may_be_named
        else names.is_valid()
    )
    found = names.filter(is_level)
    names, counts = unified(
        found, counts[np.asarray(is_level)], short_codes_have_case=not is_target
    )

    value_type = survey.type if len(names) or unlisted.size else "empty"
    if survey.is_ordered:
        rising = pc.sort_indices(pc.index_in(names, found))
    else:
        key = names.cast(pa.float64()) if value_type == "number" else pc.utf8_lower(names)
        by = [("key", "ascending"), ("name", "ascending")]
        rising = pc.sort_indices(pa.table({"key": key, "name": names}), by)
    first = set(pc.utf8_lower(names[:3]).to_pylist())
    if value_type == "text" and first and first <= {"true", "false"}:
        value_type, names = "boolean", pc.utf8_lower(names)
    return LevelCounts(value_type, names.take(rising), counts[rising], survey.is_ordered, unlisted)


def lay_out_levels(slots: Slots, found: LevelCounts, options: ColumnSpec) -> Layout:
    name = slots.column
    found = _in_given_order(name, found, options) if options.order else found
    if options.orders_two_values and found.type == "boolean":
        found = replace(found, ordered=True)
    kind = _kind(name, found, options)
    if isinstance(options, FineColumn) and kind != "high_cardinality":
        options = options.unmerged()
    slots = replace(slots, levels=found.levels)
    names_others = any(ANY_OTHER in group for group in options.groups or ())
    if found.unlisted.size and ((options.groups and not names_others) or found.ordered):
        raise OptionError(
            f"Column {name!r} has {found.distinct:,} levels, too many for groups or an order."
        )
    if options.groups:
        return _fixed_groups(slots, kind, options)
    has_own_trend = options.monotonic and "monotonic" in options.model_fields_set
    if has_own_trend and found.distinct and not found.ordered:
        raise OptionError(
            f"Column {name!r} has no order, so it cannot be monotonic. List its levels in `order`."
        )
    if found.ordered and (
        has_own_trend
        or ((options.monotonic or kind == "high_cardinality") and options.merge != "none")
    ):
        cuts = spread(np.cumsum(found.counts)[:-1], found.rows, tuned.candidate_steps)
        trial = Trial(
            "optimal", "optimal", pins_to(np.searchsorted(cuts, np.arange(len(found.counts))))
        )
        return Layout(slots, kind, options, (trial,), ordered=True)

    merged, ranked = Trial(options.merge, "merge"), Trial("ordered and cut", "ranked")
    trials: tuple[Trial, ...] = (ranked,) if kind == "high_cardinality" else (merged,)
    if options.merge == "none":
        trials = (Trial("none", "unmerged"),)
        if options.min_group_events:
            raise OptionError(
                f"The levels of column {name!r} cannot meet min_group_events with merge=none. "
                "Drop one of the two."
            )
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
        tuned.most_levels_merged_on_trial
        if options.max_categories == "auto"
        else options.max_categories
    )
    return options.kind or (
        "binary" if distinct == 2 else "categorical" if distinct <= limit else "high_cardinality"
    )


def _listed(found: LevelCounts, may_pool: bool) -> np.ndarray:
    """Which levels the map names. If most rows have one of their own, the rare are identifiers."""
    frequency, repeats = found.frequencies
    identifiers = may_pool and 2 * repeats[frequency == 1].sum() > found.rows
    return found.counts >= (tuned.rare_rows if identifiers else 1)


def _fixed_groups(slots: Slots, kind: Kind, options: ColumnSpec) -> Layout:
    """Named levels that the data lacks are kept.

    Levels that no group names go unlisted to the group with `ANY_OTHER`, or else form one more.
    """
    members = [
        (number, level) for number, group in enumerate(options.groups or (), 1) for level in group
    ]
    takers = [number for number, level in members if level == ANY_OTHER]
    members = [member for member in members if member[1] != ANY_OTHER]
    if not all(options.groups or ()):
        raise OptionError(f"Column {slots.column!r} has an empty group. Remove it.")
    named = spelled_options("" if level is None else level for _, level in members)
    special = [code for codes in slots.special.values() for code in codes]
    found = places_among(slots.levels, pa.array([level or None for level in named], TEXT)).tolist()
    if len(slots.levels) and any(named) and max(found) <= MISSING and not takers:
        raise OptionError(
            f"Column {slots.column!r} has none of the levels in its groups. It holds "
            f"{listing(slots.levels[:50].to_pylist())}; in YAML, quote a level such as 'yes'."
        )
    known = slots.levels.to_pylist()
    named = [
        known[slot - 1] if slot > 0 else level for level, slot in zip(named, found, strict=True)
    ]
    refuse_repeats(slots.column, "level", [level or "missing" for level in named] + special)
    refuse_repeats(slots.column, "level", [ANY_OTHER] * len(takers))
    known += [level for level, slot in zip(named, found, strict=True) if slot < 0]
    group_of = {level: number for level, (number, _) in zip(named, members, strict=True)}
    known = [level for level in known if level in group_of or not takers]
    left_over = len(options.groups or ()) + 1
    pinned = {slot: group_of.get(level, left_over) for slot, level in enumerate(known, 1)}
    pinned |= {len(known) + 1: number for number in takers}
    pinned |= {MISSING: group_of[""]} if "" in group_of else {}
    trial = Trial("listed groups", "fixed", pinned)
    slots = replace(slots, levels=pa.array(known, TEXT))
    return Layout(slots, kind, options, (trial,), others=bool(takers))


def _in_given_order(name: str, found: LevelCounts, options: ColumnSpec) -> LevelCounts:
    order = spelled_options(options.order or ())
    refuse_repeats(name, "level", order)
    places = places_among(pa.array(order, TEXT), found.levels)
    if (places < 0).any():
        left_out = listing(found.levels.filter(places < 0).to_pylist())
        raise OptionError(f"The order of column {name!r} leaves out {left_out}. List every level.")
    by_place = np.argsort(places, kind="stable")
    return replace(
        found, levels=found.levels.take(by_place), counts=found.counts[by_place], ordered=True
    )
