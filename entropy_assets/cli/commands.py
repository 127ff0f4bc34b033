"""The commands."""

import signal
from pathlib import Path
from typing import Any

import click

from entropy_assets import api, core, demo, settings
from entropy_assets.checks import check_stability
from entropy_assets.cli import display
from entropy_assets.cli.options import flags_of, given, spec_flags, spec_from
from entropy_assets.core import DIALECTS, ENGINES, ESTIMATORS, PERIODS, Engine
from entropy_assets.drafts import replacing, write_text
from entropy_assets.errors import EntropyAssetsError, OptionError
from entropy_assets.files import as_path, find_files, refuse_overwriting
from entropy_assets.model import DriftLimits, Reading, Scaling, Spec
from entropy_assets.report import described, render_report
from entropy_assets.scorecard import DEFAULT_REASONS
from entropy_assets.store import MapStore

_PATH = click.types.FuncParamType(as_path)
_PATH.name = "path"
_engine_flag = click.option(
    "--engine", type=click.Choice(ENGINES), default="local", help="What touches the rows."
)

_reasons_flag = click.option(
    "--reasons",
    default=DEFAULT_REASONS,
    show_default=True,
    help="How many a scorecard gives a row.",
)


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            with settings.within_memory():
                return super().invoke(context)
        except KeyboardInterrupt:
            display.say("Stopped. No file is left half written.", "red", stderr=True)
            context.exit(128 + signal.SIGINT)
        except EntropyAssetsError as error:
            display.say(f"Error: {error}", "red", stderr=True)
            context.exit(1)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="entropy-assets")
@click.option("--threads", help="By default, one for each core.")
@click.option("--memory-limit", help="Working memory, such as 2GB.")
@click.option("--spill-folder", help="Where temporary files go.")
def main(**machine: Any) -> None:
    """Group each column of a table against a target, and encode it by its entropy."""
    click.get_current_context().with_resource(settings.configured(**machine))


@main.command("demo")
@click.option(
    "--out", type=_PATH, default="out/demo", show_default=True, help="The folder to write to."
)
def run_demo(out: Path) -> None:
    """Run the assets and checks on a synthetic loan table."""
    from entropy_assets.cli.running import run_assets

    data = out / "synthetic_loans.csv"
    with replacing(data) as draft:
        demo.synthetic_loans().to_csv(draft, index=False)
    display.say(
        f"$ entropy-assets run {data} --target {demo.TARGET} --keys {demo.KEY} --out {out}\n", "dim"
    )
    run_assets(str(data), Spec(target=demo.TARGET, keys=demo.KEY), out)


@main.command()
@click.argument("data")
@click.option("--out", type=_PATH, required=True, help="The folder for maps/ and encoded.parquet.")
@click.option(
    "--promotion",
    type=click.Choice(["auto", "manual"]),
    default="auto",
    help="manual waits for `promote`.",
)
@_engine_flag
@spec_flags
def run(data: str, out: Path, promotion: Any, engine: Engine, **flags: Any) -> None:
    """Fit, encode out of fold and check, as Dagster assets."""
    spec = spec_from(**flags)
    find_files(data)  # a wrong path need not wait for Dagster to load
    from entropy_assets.cli.running import run_assets

    run_assets(data, spec, out, promotion, engine)


@main.command()
@click.argument("data")
@_engine_flag
@spec_flags
def profile(data: str, engine: Engine, **flags: Any) -> None:
    """Describe each column."""
    with display.watching():
        frame = api.profile(data, spec_from(**flags), engine=engine)
    display.say(f"{frame['rows'].iloc[0]:,} rows, {len(frame):,} columns")
    display.show_profile(frame)


@main.command()
@click.argument("data")
@click.option(
    "--estimator",
    type=click.Choice(ESTIMATORS),
    default="groups",
    help="groups measures the fitted groups, and neighbours the raw values.",
)
@_engine_flag
@spec_flags
def rank(data: str, estimator: str, engine: Engine, **flags: Any) -> None:
    """Rank the columns by what they tell about the target."""
    with display.watching():
        ranking = api.rank(data, spec_from(**flags), estimator=estimator, engine=engine)
    display.show_ranking(ranking)


@main.command()
@click.argument("data")
@click.option("--out", type=_PATH, required=True, help="The JSON file to write the map to.")
@_engine_flag
@spec_flags
def fit(data: str, out: Path, engine: Engine, **flags: Any) -> None:
    """Fit an entropy map and save it."""
    refuse_overwriting(
        out, [*find_files(data)[0], *([as_path(flags["spec"])] if flags["spec"] else [])]
    )
    with display.watching():
        emap = api.fit(data, spec_from(**flags), engine=engine)
        emap.save(out)
    display.show_map(emap)
    display.say(f"Saved: {out}")


@main.command()
@click.argument("emap", metavar="MAP")
@click.argument("data")
@click.option("--out", type=_PATH, required=True, help="The Parquet or CSV file to write.")
@_engine_flag
@flags_of(Reading)
def encode(emap: str, data: str, out: Path, engine: Engine, **flags: Any) -> None:
    """Encode new rows. MAP is a map file, or a store for its current map."""
    with display.watching():
        report = api.encode(emap, data, out=out, engine=engine, **given(flags))
    display.show_encoding(report)


@main.command()
@click.argument("data")
@click.option("--out", type=_PATH, required=True, help="The JSON file to write the scorecard to.")
@click.option("--map", "emap", help="A map file or a store, whose groups and options are kept.")
@flags_of(Scaling)
@_engine_flag
@spec_flags
def scorecard(
    data: str, out: Path, emap: str | None, spec: str | None, engine: Engine, **flags: Any
) -> None:
    """Fit a scorecard, print its points and how well it ranks, and save it."""
    if emap and spec:
        raise OptionError("A map has its own options. Give --map or --spec, and not both.")
    refuse_overwriting(out, [*find_files(data)[0], *map(as_path, filter(None, (emap, spec)))])
    with display.watching():
        start = api.as_map(emap) if emap else Spec.load(spec) if spec else None
        card = api.fit_scorecard(data, start, engine=engine, **given(flags))
        card.save(out)
    display.show_card(card)
    display.say(f"Saved: {out}")


@main.command()
@click.argument("card")
@click.argument("data")
@click.option("--out", type=_PATH, required=True, help="The Parquet or CSV file to write.")
@_reasons_flag
@_engine_flag
@flags_of(Reading)
def predict(card: str, data: str, out: Path, reasons: int, engine: Engine, **flags: Any) -> None:
    """Score new rows. CARD is a scorecard's file, or a store for its current one."""
    refuse_overwriting(out, [as_path(card)])
    with display.watching():
        model = api.as_card(card)
        report = model.predict(data, reasons, out=out, engine=engine, **given(flags))
    display.show_encoding(report, model)


@main.command()
@click.argument("emap", metavar="MAP")
@click.argument("data")
@click.option("--groups", is_flag=True, help="Also show each group.")
@_engine_flag
@flags_of(DriftLimits)
@flags_of(Reading)
def drift(emap: str, data: str, groups: bool, engine: Engine, **flags: Any) -> None:
    """Compare new rows with those of the fit. It fails if a check in --stop-on does."""
    limits = DriftLimits(**given({name: flags.pop(name) for name in DriftLimits.model_fields}))
    with display.watching():
        measured = core.open_batch(api.as_map(emap), data, engine, **given(flags)).drift()
        report = api.check_drift(measured.columns, **limits.model_dump())
    if groups:
        display.show(measured.groups.dropna(axis=1, how="all"))
    display.show_drift(measured.columns)
    for result in report.results:
        display.show_check(result.verdict, result.name, result.message)
    click.get_current_context().exit(0 if report.success else 1)


@main.command()
@click.argument("emap", metavar="MAP")
@click.argument("data")
@click.option("--every", type=click.Choice(list(PERIODS)), default="month", show_default=True)
@click.option(
    "--groups", is_flag=True, help="Show each group, with its share and its rate or mean."
)
@click.option("--time", help="The column of times, if it is not the map's.")
@click.option(
    "--as-of",
    help="The date of DATA; by default its latest time. Labels within label_delay are left out.",
)
@click.option("--out", type=_PATH, help="An HTML report to write, with each column's charts.")
@_engine_flag
@flags_of(Reading)
def stability(
    emap: str,
    data: str,
    every: str,
    groups: bool,
    time: str | None,
    as_of: str | None,
    out: Path | None,
    engine: Engine,
    **flags: Any,
) -> None:
    """Compare each period's rows with those of the fit."""
    if out:
        refuse_overwriting(out, [as_path(emap), *find_files(data)[0]])
    with display.watching():
        batch = core.open_batch(fitted := api.as_map(emap), data, engine, **given(flags))
        measured = batch.stability(every, time, fitted.spec.updated(as_of=as_of) if as_of else None)
        checks = check_stability(measured, DriftLimits())
        if out:
            results, tables = api.check(fitted) + checks, {"Batch": described(batch.rows.table)}
            write_text(out, render_report(fitted, results, tables=tables, stability=measured))
    display.show(
        (measured.by_group() if groups else measured.by_column()).dropna(axis=1, how="all")
    )
    for result in checks.results:
        display.show_check(result.verdict, result.name, result.message)
    if out:
        display.say(f"Saved: {out}")


@main.command()
@click.argument("emap", metavar="MAP")
@click.option("--out", type=_PATH, required=True, help="The HTML file to write.")
@click.option("--encoded", metavar="FILE", help="An encoded table to check.")
@click.option("--batch", metavar="DATA", help="New rows, to measure drift and stability on.")
@flags_of(Reading)
def report(emap: str, out: Path, encoded: str | None, batch: str | None, **flags: Any) -> None:
    """Write one offline HTML page for a model validator. MAP may be a scorecard."""
    refuse_overwriting(out, [as_path(emap)])
    with display.watching():
        api.write_report(emap, out, encoded=encoded, batch=batch, **given(flags))
    display.say(f"Saved: {out}")


@main.command()
@click.argument("emap", metavar="MAP")
@click.option("--out", type=_PATH, required=True, help="The YAML file to write.")
@click.option("--column", multiple=True, help="One to freeze; by default all. Repeat for more.")
def freeze(emap: str, out: Path, column: tuple[str, ...]) -> None:
    """Write a map's groups as a spec, to edit and to fit again with --spec."""
    refuse_overwriting(out, [as_path(emap)])
    if out.exists():
        raise OptionError(f"{out} exists, and may hold edits. Delete it, or choose another name.")
    api.as_map(emap).to_spec(column or None).save(out)
    display.say(f"Saved: {out}")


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
@_engine_flag
@flags_of(Reading)
def rebuild(store: str, version: str, data: str, engine: Engine, **flags: Any) -> None:
    """Write a version's training table again, from the rows that it was fitted on."""
    with display.watching():
        path = api.rebuild(store, version, data, engine=engine, **given(flags))
    display.say(f"Saved: {path}")


@main.command()
@click.argument("emap", metavar="MAP")
@click.option("--table", required=True, help="The table to encode, or a dbt {{ ref('…') }}.")
@click.option(
    "--dialect", default="duckdb", show_default=True, help=f"One of {', '.join(DIALECTS)}."
)
@click.option(
    "--carry",
    multiple=True,
    help="A column to pass through; by default those of the map. Repeat for more.",
)
@click.option("--model", is_flag=True, help="For a store: score by its current scorecard.")
@_reasons_flag
def sql(
    emap: str, table: str, dialect: str, carry: tuple[str, ...], model: bool, reasons: int
) -> None:
    """Print one SELECT that encodes a table where it lives or, if MAP is a scorecard, scores it."""
    chosen = api.as_card(emap) if model else emap
    click.echo(api.to_sql(chosen, table, dialect, carry=carry or None, reasons=reasons).encode())
