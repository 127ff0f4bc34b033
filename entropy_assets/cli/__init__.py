"""The `entropy-assets` command. Each module adds its own commands to `main` as it loads."""

from entropy_assets.cli import applying, fitting, versions
from entropy_assets.cli.group import main
