"""Puts small audit frames to Great Expectations, which is loaded only when a check runs."""

import math
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd

from entropy_assets import progress
from entropy_assets.checks.report import CheckReport, CheckResult, Fault

UNBOUNDED = 1e300  # finite, so that it still refuses NaN, which goes in as infinity
_SPARK_CONNECT = "pyspark.sql.connect"
_one_at_a_time = Lock()


@dataclass(frozen=True)
class Bound:
    """In `check`, the audit frame's `field` lies in [low, high]. `fault` words a row outside."""

    check: str
    field: str
    low: float
    high: float
    fault: str


def validate(
    subject: str, checks: Mapping[str, str], *audits: tuple[pd.DataFrame, Sequence[Bound]]
) -> CheckReport:
    faults: dict[str, list[Fault]] = {name: [] for name in checks}
    for audit, bounds in audits:
        if audit.empty:  # Great Expectations passes empty data
            for name in dict.fromkeys(bound.check for bound in bounds):
                faults[name].append(Fault(None, f"the {subject} is empty"))
            continue
        for bound, rows in zip(bounds, _unexpected_rows(audit, bounds), strict=True):
            faults[bound.check] += [
                Fault(
                    row.get("column"),
                    bound.fault.format_map({**row, "low": bound.low, "high": bound.high}),
                )
                for row in audit.iloc[rows].to_dict("records")
            ]
    return CheckReport(
        tuple(CheckResult(subject, name, checks[name], tuple(faults[name])) for name in checks)
    )


def _unexpected_rows(audit: pd.DataFrame, bounds: Sequence[Bound]) -> list[list[int]]:
    progress.report("Checking")
    gx = _great_expectations()

    # "Between" passes NaN, so NaN goes in as a value that no bound admits.
    numbers = (
        audit[[bound.field for bound in bounds]]
        .astype(np.float64)
        .fillna(math.inf)
        .reset_index(drop=True)
    )
    with _one_at_a_time, _own_context() as definition:
        batch = definition.get_batch(batch_parameters={"dataframe": numbers})
        suite = gx.ExpectationSuite(
            name="entropy-assets",
            expectations=[
                gx.expectations.ExpectColumnValuesToBeBetween(
                    column=b.field, min_value=b.low, max_value=b.high
                )
                for b in bounds
            ],
        )
        outcome = batch.validate(suite, result_format="COMPLETE")
    by_field = {result.expectation_config.kwargs["column"]: result for result in outcome.results}
    # An expectation that could not be evaluated lists no rows, and fails them all.
    return [
        []
        if result.success
        else result.result.get("unexpected_index_list") or list(range(len(audit)))
        for result in (by_field[bound.field] for bound in bounds)
    ]


@cache
def _great_expectations() -> Any:
    # It imports Spark Connect if it can, and under `python -c` that import exits the process.
    shield = not hasattr(sys.modules["__main__"], "__file__") and _SPARK_CONNECT not in sys.modules
    if shield:
        sys.modules[_SPARK_CONNECT] = None  # type: ignore[assignment]
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            import great_expectations
    finally:
        if shield:
            del sys.modules[_SPARK_CONNECT]
    return great_expectations


@contextmanager
def _own_context() -> Iterator[Any]:
    """Great Expectations has one current context in a process, and the user's must come back."""
    from great_expectations.data_context.data_context.context_factory import project_manager
    from great_expectations.exceptions import DataContextRequiredError

    theirs = None
    with suppress(DataContextRequiredError):
        theirs = project_manager.get_current_project()
    try:
        context, definition = _context_and_batch_definition()
        project_manager.set_project(context)
        yield definition
    finally:
        project_manager.set_project(theirs)


@cache
def _context_and_batch_definition() -> tuple[Any, Any]:
    """The context writes nothing, sends nothing and prints nothing."""
    from great_expectations.data_context.types import base

    config = base.DataContextConfig(
        store_backend_defaults=base.InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        analytics_enabled=False,
        progress_bars=base.ProgressBarsConfig(globally=False),
    )
    context = _great_expectations().get_context(mode="ephemeral", project_config=config)
    asset = context.data_sources.add_pandas("audits").add_dataframe_asset("audit")
    return context, asset.add_batch_definition_whole_dataframe("whole")
