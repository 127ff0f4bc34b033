"""Jobs that list, compare and promote a pipeline's maps from the Dagster UI."""

import dagster as dg

from entropy_assets import api
from entropy_assets.dagster import metadata
from entropy_assets.dagster.pipeline import Pipeline, readable_failures


class DiffConfig(dg.Config):
    """Each is a version, `current` or `latest`."""

    old: str = "current"
    new: str = "latest"


class PromoteConfig(dg.Config):
    """An older `version` rolls back. `note` is kept in the store's log, as for who approved it."""

    version: str
    note: str = ""


def version_jobs(pipeline: Pipeline) -> list[dg.JobDefinition]:
    store = pipeline.store

    @dg.op(name=f"{pipeline.name}__versions")
    def versions(context: dg.OpExecutionContext) -> None:
        """Lists the stored maps: when each was fitted and promoted, and on what data."""
        with readable_failures():
            context.add_output_metadata({"versions": metadata.table(store.to_frame())})

    @dg.op(name=f"{pipeline.name}__diff")
    def diff(context: dg.OpExecutionContext, config: DiffConfig) -> None:
        """Shows the cuts, levels, entropies and options that differ between two maps."""
        with readable_failures():
            old, new = store.get(config.old), store.get(config.new)
        changes = api.diff(old, new)
        context.add_output_metadata(
            {"old": old.version, "new": new.version, "changes": metadata.table(changes)}
        )

    @dg.op(name=f"{pipeline.name}__promote")
    def promote(context: dg.OpExecutionContext, config: PromoteConfig) -> None:
        """Checks a stored map and makes it the one that scores. An older version rolls back."""
        with readable_failures():
            store.promote(config.version, config.note)
        shown = {"promoted": store.current_version(), "note": config.note}
        context.log_event(
            dg.AssetObservation(pipeline.key("map"), description="Promoted", metadata=shown)
        )

    def as_job(op: dg.OpDefinition) -> dg.JobDefinition:
        graph = dg.GraphDefinition(
            op.name.replace(f"{pipeline.name}__", f"{pipeline.name}_"), node_defs=[op]
        )
        resources = {"io_manager": dg.InMemoryIOManager()}
        return graph.to_job(
            description=op.description, executor_def=dg.in_process_executor, resource_defs=resources
        )

    return [as_job(op) for op in (versions, diff, promote)]
