"""The commands."""

from pathlib import Path
from typing import Any

import click

from entropy_assets import api, demo
from entropy_assets.cli import display
from entropy_assets.cli.options import flags_of, given, spec_flags, spec_from
from entropy_assets.errors import EntropyAssetsError
from entropy_assets.files import replacing
from entropy_assets.model.spec import Reading, Spec
from entropy_assets.sources.opening import find_files
from entropy_assets.sources.writing import refuse_overwriting

_PATH = click.Path(path_type=Path)


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except EntropyAssetsError as error:
            display.say(f"Error: {error}", "red", stderr=True)
            context.exit(1)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="entropy-assets")
def main() -> None:
    """Group each column of a table against a class target, and encode it by the entropy of its groups."""


@main.command("demo")
@click.option("--out", type=_PATH, default="out/demo", show_default=True, help="The folder to write to.")
def run_demo(out: Path) -> None:
    """Run the assets and checks on a synthetic loan table."""
    from entropy_assets.cli.running import run_assets

    data = out / "synthetic_loans.csv"
    with replacing(data) as draft:
        demo.synthetic_loans().to_csv(draft, index=False)
    display.say(f"$ entropy-assets run {data} --target {demo.TARGET} --keys {demo.KEY} --out {out}\n", "dim")
    run_assets(str(data), Spec(target=demo.TARGET, keys=demo.KEY), out)


@main.command()
@click.argument("data")
@click.option("--out", type=_PATH, required=True, help="The folder for maps/ and encoded.parquet.")
@spec_flags
def run(data: str, out: Path, **flags: Any) -> None:
    """Fit, encode out of fold and check, as Dagster assets."""
    spec = spec_from(**flags)
    find_files(data)  # a wrong path need not wait for Dagster to load
    from entropy_assets.cli.running import run_assets

    run_assets(data, spec, out)


@main.command()
@click.argument("data")
@spec_flags
def profile(data: str, **flags: Any) -> None:
    """Describe each column."""
    with display.watching():
        frame = api.profile(data, spec_from(**flags))
    display.say(f"{frame['rows'].iloc[0]:,} rows, {len(frame):,} columns")
    display.show_profile(frame)


@main.command()
@click.argument("data")
@click.option(
    "--estimator",
    type=click.Choice(api.ESTIMATORS),
    default="groups",
    help="neighbours also takes a continuous target.",
)
@spec_flags
def rank(data: str, estimator: str, **flags: Any) -> None:
    """Rank the columns by what they tell about the target."""
    with display.watching():
        ranking = api.rank(data, spec_from(**flags), estimator=estimator)
    display.show_ranking(ranking)


@main.command()
@click.argument("data")
@click.option("--out", type=_PATH, required=True, help="The JSON file to write the map to.")
@spec_flags
def fit(data: str, out: Path, **flags: Any) -> None:
    """Fit an entropy map and save it."""
    refuse_overwriting(out, [*find_files(data)[0], *([Path(flags["spec"])] if flags["spec"] else [])])
    with display.watching():
        emap = api.fit(data, spec_from(**flags))
        emap.save(out)
    display.show_map(emap)
    display.say(f"Saved: {out}")


@main.command()
@click.argument("emap", metavar="MAP")
@click.argument("data")
@click.option("--out", type=_PATH, required=True, help="The Parquet or CSV file to write.")
@flags_of(Reading)
def encode(emap: str, data: str, out: Path, **flags: Any) -> None:
    """Encode new rows. MAP is a map file, or a store for its current map."""
    with display.watching():
        report = api.encode(emap, data, out=out, **given(flags))
    display.show_encoding(report)
