"""When assets run by themselves."""

from collections.abc import Sequence

import dagster as dg

from entropy_assets.dagster.pipeline import CHECKED_TAG

Condition = dg.AutomationCondition


def on_new_version() -> Condition:
    """Run an asset when a map or table upstream has new content that passed its checks.

    A promotion or a rollback sets it off. An unchanged, unapproved or held refit does not.
    """
    changed = Condition.any_deps_match(Condition.data_version_changed())
    # Only a request settles a change. A run that ends after it may have loaded its inputs before,
    # and Dagster does not say which: one training too many is better than a model left behind.
    unhandled = changed.since(Condition.newly_requested() & ~changed)
    missing = Condition.newly_missing().since(
        Condition.newly_requested() | Condition.newly_updated()
    )
    return (
        Condition.in_latest_time_window() & (unhandled | missing) & _deps_are_ready()
    ).with_label("on new version")


def on_new_data() -> Condition:
    """Eager, behind passed checks."""
    return Condition.eager() & _checks_passed()


def on_new_batch(feeds: Sequence[dg.AssetKey]) -> Condition:
    """A refit scores nothing; but a batch waits for one that is under way, and for a first map."""
    arrived = Condition.any_deps_match(Condition.newly_updated()).allow(
        dg.AssetSelection.assets(*feeds)
    )
    unhandled = (arrived | Condition.newly_missing()).since(
        Condition.newly_requested() | Condition.newly_updated()
    )
    return (Condition.in_latest_time_window() & unhandled & _deps_are_ready()).with_label(
        "on new batch"
    )


def _deps_are_ready() -> Condition:
    unsettled = Condition.missing() | Condition.in_progress() | Condition.will_be_requested()
    return ~Condition.any_deps_match(unsettled) & ~Condition.in_progress() & _checks_passed()


def _checks_passed() -> Condition:
    """A refit that fails leaves our checks unevaluated, and what they last passed still live."""
    failed = Condition.any_checks_match(
        Condition.check_failed() & ~Condition.will_be_requested(), blocking_only=True
    )
    ours = dg.AssetSelection.tag(CHECKED_TAG, "")
    return Condition.all_deps_blocking_checks_passed().ignore(ours) & ~Condition.any_deps_match(
        failed
    )
