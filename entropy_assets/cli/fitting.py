"""The commands that read a training table."""

from pathlib import Path
from typing import Any

import click

from entropy_assets import api, demo
from entropy_assets.cli import display
from entropy_assets.cli.group import main
from entropy_assets.cli.options import PATH, engine_flag, flags_of, given, spec_flags, spec_from
from entropy_assets.core import ESTIMATORS, Engine
from entropy_assets.drafts import replacing
from entropy_assets.errors import OptionError
from entropy_assets.files import as_path, find_files, refuse_overwriting
from entropy_assets.model import Scaling, Spec


@main.command("demo")
@click.option(
    "--out", type=PATH, default="out/demo", show_default=True, help="The folder to write to."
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
@click.option("--out", type=PATH, required=True, help="The folder for maps/ and encoded.parquet.")
@click.option(
    "--promotion",
    type=click.Choice(["auto", "manual"]),
    default="auto",
    help="manual waits for `promote`.",
)
@engine_flag
@spec_flags
def run(data: str, out: Path, promotion: Any, engine: Engine, **flags: Any) -> None:
    """Fit, encode out of fold and check, as Dagster assets."""
    spec = spec_from(**flags)
    find_files(data)  # a wrong path need not wait for Dagster to load
    from entropy_assets.cli.running import run_assets

    run_assets(data, spec, out, promotion, engine)


@main.command()
@click.argument("data")
@engine_flag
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
@engine_flag
@spec_flags
def rank(data: str, estimator: str, engine: Engine, **flags: Any) -> None:
    """Rank the columns by what they tell about the target."""
    with display.watching():
        ranking = api.rank(data, spec_from(**flags), estimator=estimator, engine=engine)
    display.show_ranking(ranking)


@main.command()
@click.argument("data")
@click.option("--out", type=PATH, required=True, help="The JSON file to write the map to.")
@engine_flag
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
@click.argument("data")
@click.option("--out", type=PATH, required=True, help="The JSON file to write the scorecard to.")
@click.option("--map", "emap", help="A map file or a store, whose groups and options are kept.")
@flags_of(Scaling)
@engine_flag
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
