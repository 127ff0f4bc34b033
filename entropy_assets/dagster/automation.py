"""Automation conditions that respect failed checks. Dagster's `eager()` alone does not."""

from collections.abc import Sequence

import dagster as dg

Condition = dg.AutomationCondition


def on_new_version() -> Condition:
    """For an asset downstream of a map or an encoded table: run when its content changes and its checks passed."""
    changed = Condition.any_deps_match(Condition.data_version_changed())
    unhandled = (changed | Condition.newly_missing()).since(
        Condition.newly_requested() | Condition.newly_updated()
    )
    ready = (
        ~Condition.any_deps_missing() & ~Condition.any_deps_in_progress() & ~Condition.in_progress()
    )
    checked = Condition.all_deps_blocking_checks_passed()
    return (Condition.in_latest_time_window() & unhandled & ready & checked).with_label(
        "on new version"
    )


def on_new_data(feeds: Sequence[dg.AssetKey] = ()) -> Condition:
    """Eager, behind passed checks. With `feeds`, only those count: a refit must not score a batch again."""
    condition = Condition.eager() & Condition.all_deps_blocking_checks_passed()
    return condition.allow(dg.AssetSelection.assets(*feeds)) if feeds else condition
