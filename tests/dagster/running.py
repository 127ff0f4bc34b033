"""Runs a job in this process, and reads its outcome."""

import dagster as dg

JANUARY, FEBRUARY = "2026-01-01", "2026-02-01"


def run(defs, job, **arguments):
    return defs.resolve_job_def(job).execute_in_process(**arguments)


def made(result):
    return {
        event.asset_key.path[-1]: event.materialization
        for event in result.get_asset_materialization_events()
    }


def failed_checks(result):
    checks = result.get_asset_check_evaluations()
    return {(c.asset_key.path[-1], c.check_name): c.description for c in checks if not c.passed}


def failure(result):
    return result.get_step_failure_events()[0].step_failure_data.error.message


def config(op, **values):
    return {"run_config": {"ops": {f"loans__{op}": {"config": values}}}}


def shown(result, asset):
    return {name: entry.value for name, entry in made(result)[asset].metadata.items()}


def rows_of(table):
    return [record.data for record in table.records]


def with_assets(defs, *assets, **others):
    """The job `own` runs just these, and `everything` all that is not partitioned."""
    whole = dg.AssetSelection.all() - dg.AssetSelection.assets(["loans", "scored"])
    jobs = [dg.define_asset_job("own", assets), dg.define_asset_job("everything", whole)]
    return dg.Definitions.merge(defs, dg.Definitions(assets=assets, jobs=jobs, **others))
