"""Small fits, released and scored without Dagster around them."""

from datetime import UTC, datetime
from functools import cache
from io import BytesIO

import pandas as pd

import entropy_assets as ea
from entropy_assets import core
from entropy_assets.demo import synthetic_loans
from entropy_assets.files import read_bytes

SPEC = ea.Spec(target="bad", keys="loan_id", max_groups=3)


@cache
def feed(number):
    """Each number gives another version."""
    return synthetic_loans(800, seed=number)[["loan_id", "income", "late_payments", "bad"]]


def release(store, data, spec=SPEC):
    snapshots = core.Snapshots(store.root, "local")
    snapshot = snapshots.take(data, "a frame", spec)
    training = snapshots.training(snapshot)
    fitted = core.fit(training, ranked=True)
    core.release(store, training, fitted, snapshot, "local").raise_if_failed()
    return fitted.emap.version


def score(store, partition, data, version=None):
    period = (datetime.now(UTC), datetime.now(UTC))
    own = core.Partition(partition, period, lambda emap: core.open_batch(emap, data), None)
    return core.score(store, own, version=version, limits=ea.DriftLimits(), engine="local")


def read(path):
    return pd.read_parquet(BytesIO(read_bytes(path)))


def version_of(path):
    return read(path).attrs["entropy_assets"]["version"]
