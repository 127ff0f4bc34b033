"""The command that holds the others: the settings of the machine, and how a failure ends."""

import signal
from typing import Any

import click

from entropy_assets import settings
from entropy_assets.cli import display
from entropy_assets.errors import EntropyAssetsError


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
