"""The commands that use a map or a scorecard."""

from pathlib import Path
from typing import Any

import click

from entropy_assets import api, core
from entropy_assets.checks import check_stability
from entropy_assets.cli import display
from entropy_assets.cli.group import main
from entropy_assets.cli.options import PATH, engine_flag, flags_of, given, reasons_flag
from entropy_assets.core import DIALECTS, PERIODS, Engine
from entropy_assets.drafts import write_text
from entropy_assets.errors import OptionError
from entropy_assets.files import as_path, find_files, refuse_overwriting
from entropy_assets.model import DriftLimits, Reading
from entropy_assets.report import described, render_report


@main.command()
@click.argument("emap", metavar="MAP")
@click.argument("data")
@click.option("--out", type=PATH, required=True, help="The Parquet or CSV file to write.")
@engine_flag
@flags_of(Reading)
def encode(emap: str, data: str, out: Path, engine: Engine, **flags: Any) -> None:
    """Encode new rows. MAP is a map file, or a store for its current map."""
    with display.watching():
        report = api.encode(emap, data, out=out, engine=engine, **given(flags))
    display.show_encoding(report)


@main.command()
@click.argument("card")
@click.argument("data")
@click.option("--out", type=PATH, required=True, help="The Parquet or CSV file to write.")
@reasons_flag
@engine_flag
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
@engine_flag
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
@click.option("--out", type=PATH, help="An HTML report to write, with each column's charts.")
@engine_flag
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
@click.option("--out", type=PATH, required=True, help="The HTML file to write.")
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
@click.option("--out", type=PATH, required=True, help="The YAML file to write.")
@click.option("--column", multiple=True, help="One to freeze; by default all. Repeat for more.")
def freeze(emap: str, out: Path, column: tuple[str, ...]) -> None:
    """Write a map's groups as a spec, to edit and to fit again with --spec."""
    refuse_overwriting(out, [as_path(emap)])
    if out.exists():
        raise OptionError(f"{out} exists, and may hold edits. Delete it, or choose another name.")
    api.as_map(emap).to_spec(column or None).save(out)
    display.say(f"Saved: {out}")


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
@reasons_flag
def sql(
    emap: str, table: str, dialect: str, carry: tuple[str, ...], model: bool, reasons: int
) -> None:
    """Print one SELECT that encodes a table where it lives or, if MAP is a scorecard, scores it."""
    chosen = api.as_card(emap) if model else emap
    click.echo(api.to_sql(chosen, table, dialect, carry=carry or None, reasons=reasons).encode())
