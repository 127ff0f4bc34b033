import dagster as dg
import pytest

import entropy_assets as ea
from entropy_assets.dagster import Scoring, build_entropy_definitions
from entropy_assets.demo import synthetic_loans
from tests.dagster.running import JANUARY
from tests.examples import LOANS


@pytest.fixture
def build(loans, tmp_path):
    """Definitions on `loans.parquet`, and on a CSV file each for January and February."""
    loans.to_parquet(tmp_path / "loans.parquet")
    for month in (1, 2):
        batch = synthetic_loans(500, seed=month).drop(columns="bad")
        batch.to_csv(tmp_path / f"2026-0{month}.csv", index=False)

    def build(scoring=None, **arguments):
        scoring = Scoring(
            **{"source": tmp_path / "{date:%Y-%m}.csv", "start": JANUARY, **(scoring or {})}
        )
        defaults = {"source": tmp_path / "loans.parquet", "spec": LOANS, "root": tmp_path / "out"}
        return build_entropy_definitions("loans", scoring=scoring, **defaults | arguments)

    return build


@pytest.fixture
def store(tmp_path):
    return ea.MapStore(tmp_path / "out" / "maps")


@pytest.fixture
def versions(loans, store):
    """Two maps with no tables, of which the older is current."""
    old, new = (store.put(ea.fit(table, **LOANS)) for table in (loans[:2000], loans))
    store.promote(old)
    return old, new


@pytest.fixture
def instance():
    with dg.instance_for_test({"telemetry": {"enabled": False}}) as instance:
        yield instance
