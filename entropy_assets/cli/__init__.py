"""The `entropy-assets` command."""

from entropy_assets.cli.commands import main

__all__ = ["main"]
