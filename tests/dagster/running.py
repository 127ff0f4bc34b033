"""Runs a job in this process, and reads its outcome."""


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
