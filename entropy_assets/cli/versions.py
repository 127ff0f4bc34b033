"""The commands that work on a store."""

from typing import Any

import click

from entropy_assets import api
from entropy_assets.cli import display
from entropy_assets.cli.group import main
from entropy_assets.cli.options import engine_flag, flags_of, given
from entropy_assets.core import Engine
from entropy_assets.model import Reading
from entropy_assets.store import MapStore


@main.command()
@click.argument("store")
def versions(store: str) -> None:
    """List the versions in a store: the status of each, its fit and its last promotion."""
    kept = MapStore(store)
    kept.resolve("latest")  # says so if there is none
    display.show_versions(kept.to_frame())


@main.command()
@click.argument("old")
@click.argument("new")
@click.option(
    "--store", help="Take OLD and NEW as versions in this store, or as current or latest."
)
def diff(old: str, new: str, store: str | None) -> None:
    """Show what changed between two maps. Each is a map file, or a store for its current map."""
    before, after = (
        MapStore(store).get(each) if store else api.as_map(each) for each in (old, new)
    )
    changes = api.diff(before, after)
    display.say(f"{before.version} → {after.version}: {len(changes):,} changes", "bold")
    if len(changes):
        display.say(after.legend)
        display.show(changes)


@main.command()
@click.argument("store")
@click.argument("version")
@click.option("--note", default="", help="Kept in the store's log, as for who approved it.")
def promote(store: str, version: str, note: str) -> None:
    """Check a stored version and make it current. It may be latest; an older one rolls back."""
    with display.watching():
        MapStore(store).promote(version, note)
    display.say(f"The current map is {MapStore(store).current_version()}.")


@main.command()
@click.argument("store")
@click.option("--keep", default=0, help="How many old tables to keep, the last used first.")
@click.option("--dry-run", is_flag=True, help="List the tables, and delete none.")
def prune(store: str, keep: int, dry_run: bool) -> None:
    """Delete old training tables: never the current version's, nor that of the last one fitted."""
    kept = MapStore(store)
    pruned = kept.prune(keep, dry_run=dry_run)
    for version in pruned:
        display.say(f"{'Would delete' if dry_run else 'Deleted'}: {kept.root.table(version)}")
    if not pruned:
        display.say("There is no old table to delete.")


@main.command()
@click.argument("store")
@click.argument("version")
@click.argument("data")
@engine_flag
@flags_of(Reading)
def rebuild(store: str, version: str, data: str, engine: Engine, **flags: Any) -> None:
    """Write a version's training table again, from the rows that it was fitted on."""
    with display.watching():
        path = api.rebuild(store, version, data, engine=engine, **given(flags))
    display.say(f"Saved: {path}")
