"""The whole pipeline from a `defs.yaml`."""

from pathlib import Path
from typing import Any, Literal

import dagster as dg
from pydantic import Field, model_validator

from entropy_assets.dagster.definitions import MONTHLY, build_entropy_definitions
from entropy_assets.dagster.feeds import Scoring
from entropy_assets.model import Spec
from entropy_assets.scorecard import DEFAULT_REASONS


class _Source(dg.Model, dg.Resolvable):
    source: str | None = Field(None, description="A file or glob, relative to the project.")
    source_asset: str | None = Field(
        None, description="Or the key of an upstream asset, such as raw/loans."
    )
    deps: list[str] = Field([], description="Keys of assets that must come first.")

    @model_validator(mode="after")
    def _has_one_source(self) -> _Source:
        if (self.source is None) == (self.source_asset is None):
            raise ValueError("Give one of source and source_asset.")
        return self

    def arguments(self, project: Path) -> dict[str, Any]:
        source = (
            dg.AssetKey.from_user_string(self.source_asset)
            if self.source_asset
            else _within(project, self.source or "")
        )
        return {"source": source, "deps": [dg.AssetKey.from_user_string(dep) for dep in self.deps]}


class ScoringAttributes(_Source):
    start: str = Field(description="The first partition's date, such as '2026-01-01'.")
    every: Literal["month", "week", "day"] = "month"
    table: str | None = None
    sheet: str | None = None
    version: str | None = Field(None, description="A version, current or as_of.")
    reasons: int = Field(DEFAULT_REASONS, description="With a model, those of each prediction.")
    limits: dict[str, Any] = Field({}, description="Drift limits, such as max_psi and stop_on.")


class _Scaffolder(dg.Scaffolder):
    def scaffold(self, request: dg.ScaffoldRequest) -> None:
        name = request.target_path.name
        example = {
            "name": name,
            "source": f"data/{name}.csv",
            "root": f"out/{name}",
            "spec": {"target": "bad"},
        }
        dg.scaffold_component(request, example)


@dg.scaffold_with(_Scaffolder)
class EntropyComponent(dg.Component, _Source):
    """Fits, checks and versions an entropy map, encodes the training table, and scores batches."""

    name: str = Field(description="Prefixes every asset, job and schedule.")
    spec: dict[str, Any] | str = Field(
        description="The options, or the path of a YAML file of them."
    )
    root: str = Field(
        description="The folder for maps and encoded tables, relative to the project."
    )
    schedule: str | None = Field(MONTHLY, description="When to refit, as cron; null for never.")
    promotion: Literal["auto", "manual"] = Field(
        "auto", description="manual waits for someone to promote a map."
    )
    engine: Literal["local", "spark"] = "local"
    scoring: ScoringAttributes | None = None
    timezone: str | None = Field(None, description="Of the schedule and the partitions.")
    pool: str | None = Field(None, description="The concurrency pool of every step.")
    tags: dict[str, str] = Field({}, description="For every asset, job and run.")
    run_tags: dict[str, Any] = Field({}, description="For the runs alone.")
    op_tags: dict[str, Any] = Field({}, description="For every step.")

    def build_defs(self, context: dg.ComponentLoadContext) -> dg.Definitions:
        project, given = Path(context.project_root), self.scoring
        scoring = (
            None
            if given is None
            else Scoring(
                **given.model_dump(
                    include={"start", "every", "table", "sheet", "version", "limits", "reasons"}
                ),
                **given.arguments(project),
            )
        )
        return build_entropy_definitions(
            self.name,
            **self.arguments(project),
            spec=_within(project, self.spec) if isinstance(self.spec, str) else Spec(**self.spec),
            root=_within(project, self.root),
            schedule=self.schedule,
            promotion=self.promotion,
            scoring=scoring,
            engine=self.engine,
            **self.model_dump(include={"timezone", "pool", "tags", "run_tags", "op_tags"}),
        )


def _within(project: Path, location: str) -> str:
    return location if "://" in location else str(project / Path(location).expanduser())
