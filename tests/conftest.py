import os
from contextvars import copy_context
from functools import partial
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from entropy_assets import demo

pytest_plugins = ["tests.servers"]

os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=12,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem):
    """Each test has context variables of its own.

    Dagster keeps its instance in one, and leaves some contexts to the garbage collector. Closed
    late, such a context would give a dead instance to every later test.
    """
    test = pyfuncitem.obj
    pyfuncitem.obj = partial(copy_context().run, test)
    try:
        return (yield)
    finally:
        pyfuncitem.obj = test


@pytest.fixture(scope="session")
def loans():
    return demo.synthetic_loans(4_000)


@pytest.fixture(scope="session")
def public_data():
    """Public tables are not part of the project; see docs/development.md."""
    folder = Path(
        os.environ.get("ENTROPY_PUBLIC_DATA", Path(__file__).parents[2] / "shared" / "data")
    )
    if not folder.is_dir():
        pytest.skip("no folder of public tables; set ENTROPY_PUBLIC_DATA")
    return folder
