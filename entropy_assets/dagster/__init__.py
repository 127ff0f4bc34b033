"""The method as Dagster assets, checks, jobs and schedules."""

from entropy_assets.dagster.definitions import build_entropy_definitions

__all__ = ["build_entropy_definitions"]
