"""The method as Dagster assets, checks, jobs and schedules."""

from entropy_assets.dagster.automation import on_new_version
from entropy_assets.dagster.component import EntropyComponent
from entropy_assets.dagster.definitions import build_entropy_definitions
from entropy_assets.dagster.feeds import Scoring

__all__ = ["EntropyComponent", "Scoring", "build_entropy_definitions", "on_new_version"]
