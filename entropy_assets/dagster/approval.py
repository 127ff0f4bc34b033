"""The approval, and the assets behind it, which always stand for the current version.

They are one step. So they all show one reading of the pointer, and a candidate that is held
fails the run without marking the live assets as failed.
"""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from entropy_assets import core
from entropy_assets.checks import (
    GATE_CHECKS,
    MAP_CHECKS,
    MODEL_GATE_CHECKS,
    TABLE_CHECKS,
    CheckReport,
    check_map,
)
from entropy_assets.dagster import metadata
from entropy_assets.dagster.automation import on_new_data
from entropy_assets.dagster.checks import check_results, check_specs
from entropy_assets.dagster.pipeline import Pipeline, readable_failures
from entropy_assets.dagster.standing import POSITION, Standing
from entropy_assets.dagster.steps import workbench
from entropy_assets.errors import MapError, OptionError
from entropy_assets.model import EntropyMap
from entropy_assets.store import Proposal

_LIVE_ASSETS = {
    "map": ("The current version's entropy map.", {"json", "greatexpectations"}),
    "encoded": (
        "The current version's training table, encoded out of fold.",
        {"parquet", "greatexpectations"},
    ),
    "ranking": (
        "The current version's columns by information gain, with likely leaks marked.",
        {"duckdb", "sql"},
    ),
    "report": ("The current version's page for the model validator.", {"html"}),
}
_WITH_A_MODEL = {"model": ("The current version's scorecard.", {"json", "scipy"})}


class PromoteConfig(dg.Config):
    """`version` is a version or `latest`, and an older one rolls back; `current` changes nothing.

    `note` is kept in the store's history, as for who approved it.
    """

    version: str | None = None
    note: str = ""


def approval_assets(pipeline: Pipeline) -> dg.AssetsDefinition:
    how = "if it passes the gate" if pipeline.promotes else f"by the job {pipeline.name}_promote"
    approval = pipeline.asset_spec(
        "approval",
        deps=["candidate"],
        description=f"Which version is live, and which waits. A candidate is promoted {how}.",
        kinds={"greatexpectations"},
        automation_condition=on_new_data(),
    )
    has_model = bool(pipeline.spec.model)
    gate_checks = GATE_CHECKS | (MODEL_GATE_CHECKS if has_model else {})
    live = {
        name: pipeline.asset_spec(
            name,
            deps=["approval"],
            description=text,
            kinds=kinds,
            automation_condition=on_new_data(),
        )
        for name, (text, kinds) in (_LIVE_ASSETS | (_WITH_A_MODEL if has_model else {})).items()
    }

    @dg.multi_asset(
        name=f"{pipeline.name}__promote",
        specs=[approval, *live.values()],
        check_specs=[
            *check_specs(approval, gate_checks, blocking=()),
            *check_specs(live["map"], MAP_CHECKS),
            *check_specs(live["encoded"], TABLE_CHECKS),
        ],
        can_subset=True,
        **pipeline.op_arguments(),
    )
    def approve(context: dg.AssetExecutionContext, config: PromoteConfig) -> Iterator[Any]:
        with readable_failures():
            decides = approval.key in context.selected_asset_keys
            proposal = _decide(pipeline, context, config) if decides else None
            if context.selected_asset_keys:
                pipeline.store.pointer.mend()
            standing = Standing.of(pipeline)
            gate = _gate(context, standing, proposal)
            if decides:
                yield dg.MaterializeResult(
                    asset_key=approval.key, metadata=_page(context, standing, gate)
                )
            yield from check_results(context, approval.key, gate)
            if standing.live:
                yield from _live(pipeline, context, standing.live, standing)
            if proposal:
                proposal.raise_if_held(pipeline.store.folder)

    return approve


def _decide(
    pipeline: Pipeline, context: dg.AssetExecutionContext, config: PromoteConfig
) -> Proposal | None:
    store = pipeline.store
    if config.note and not config.version:
        raise OptionError("The note has no version to go with. Set version to one, or to latest.")
    if not config.version and pipeline.promotes:
        # Another run may have fitted a later one meanwhile.
        own = workbench(pipeline, context).notes.own(pipeline.key("candidate"))
        proposal = store.propose(own or "latest")
        if proposal.outcome == "rolled back":
            context.log.warning(f"Version {proposal.version} was rolled back, and stays so.")
        return proposal
    if config.version and (config.version != "current" or config.note):
        store.promote(config.version, config.note)
    return None


def _gate(
    context: dg.AssetExecutionContext, standing: Standing, proposal: Proposal | None
) -> CheckReport:
    """The gate's verdict on this run's candidate or, as advice, on the one that waits."""
    if proposal and proposal.gate.results:
        return proposal.gate
    is_asked = any(
        key.name in GATE_CHECKS | MODEL_GATE_CHECKS for key in context.selected_asset_check_keys
    )
    if is_asked and standing.waiting:
        return standing.pipeline.store.advise(standing.waiting.version).gate
    return CheckReport(())


def _page(
    context: dg.AssetExecutionContext, standing: Standing, gate: CheckReport
) -> dict[str, Any]:
    """The pointer has moved by now, so no fault in a page may hold the live assets back."""
    try:
        return standing.in_full(gate)
    except Exception:
        context.log.exception("The versions could not be compared.")
        return standing.in_brief()


def _live(
    pipeline: Pipeline, context: dg.AssetExecutionContext, emap: EntropyMap, standing: Standing
) -> Iterator[Any]:
    store, version = pipeline.store, emap.version
    asked = {key.path[-1] for key in context.selected_asset_keys}
    audited = {key.asset_key.path[-1] for key in context.selected_asset_check_keys}

    def result(name: str, shown: dict[str, Any], data_version: str = version) -> Any:
        return dg.MaterializeResult(
            asset_key=pipeline.key(name), data_version=dg.DataVersion(data_version), metadata=shown
        )

    of_map = check_map(emap)
    if "map" in asked and of_map.success:
        yield result(
            "map",
            standing.in_brief() | metadata.of_map(emap, store) | {POSITION: standing.position},
        )
    yield from check_results(context, pipeline.key("map"), of_map)
    of_map.raise_if_failed()

    of_table = CheckReport(())
    if "encoded" in asked | audited:
        try:
            table = store.table(version)
        except MapError as absence:
            # It still changes, so that a model on the former version is not left looking current.
            if "encoded" in asked:
                shown = {"map_version": version, "no_table": str(absence)}
                yield result("encoded", shown, f"{version}-no-table")
        else:
            of_table = _check_table(pipeline, context, emap, is_audit=not asked)
            if "encoded" in asked and of_table.success:
                yield result(
                    "encoded", metadata.of_training_table(emap, table, pipeline.key("source"))
                )
            yield from check_results(context, pipeline.key("encoded"), of_table)
    if "model" in asked:
        try:
            shown = metadata.of_model(store.model(version), store)
        except MapError as absence:
            shown = {"map_version": version, "no_model": str(absence)}
        yield result("model", shown, shown.get("version", f"{version}-no-model"))
    if "ranking" in asked:
        yield result("ranking", metadata.of_ranking(emap, core.ranking_of(store.root, emap)))
    if "report" in asked:
        yield result("report", metadata.of_report(emap, core.report_of(store.root, emap)))
    of_table.raise_if_failed()


def _check_table(
    pipeline: Pipeline, context: dg.AssetExecutionContext, emap: EntropyMap, *, is_audit: bool
) -> CheckReport:
    """An audit mends nothing first, so it also reads the copy that people open."""
    store = pipeline.store
    if written := workbench(pipeline, context).released.get(emap.version):
        return CheckReport(tuple(own for own in written.results if own.subject == "table"))
    report = core.check_encoded(emap, store.table(emap.version), pipeline.engine)
    if is_audit and core.stamp_of(store.root.encoded).get("version") == emap.version:
        report += core.check_encoded(emap, store.root.encoded, pipeline.engine)
    return report
