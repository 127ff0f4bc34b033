"""Fits share a kept database and run statements side by side, and neither may show in a result."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

import entropy_assets as ea
from entropy_assets.database.lanes import Step, run_in_lanes
from entropy_assets.database.sessions import statistics_session
from tests.examples import LOANS


def version(table):
    return ea.fit(table, **LOANS).version


def test_fits_at_once_give_what_a_database_of_their_own_gives(loans, monkeypatch):
    tables = [loans[: 500 * share] for share in range(1, 7)]
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(version, tables))
    monkeypatch.setenv("ENTROPY_ASSETS_MEMORY_LIMIT", "1GB")
    monkeypatch.setenv("ENTROPY_ASSETS_THREADS", "1")
    assert together == list(map(version, tables))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_can_fit_after_its_parent(loans):
    expected, context = version(loans), multiprocessing.get_context("fork")
    answers = context.Queue()
    child = context.Process(target=lambda: answers.put(version(loans)), daemon=True)
    child.start()
    assert answers.get(timeout=60) == expected


def test_a_failed_statement_is_named_and_leaves_nothing_behind(loans):
    expected = version(loans)
    steps = {name: Step(f"group/1_prepare/{name}") for name in ("results", "units")}
    with (
        pytest.raises(duckdb.CatalogException) as raised,
        statistics_session(clustered=False, continuous=False) as database,
    ):
        list(run_in_lanes(database, steps))
    assert raised.value.__notes__ == ["In sql/group/1_prepare/units.sql"]
    assert version(loans) == expected
