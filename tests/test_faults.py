"""Real processes that are killed, cannot write, or run at once. What was published stays whole."""

import signal
import subprocess
import sys

import pandas as pd
import pytest

import entropy_assets as ea
from entropy_assets.demo import synthetic_loans
from tests.examples import LOANS

# Loads everything once, then forks a run for each fault, which dies just before its n-th rename.
KILLER = """
import os, signal, sys
import dagster, great_expectations
from entropy_assets import progress
from entropy_assets.cli import display, main

for line in sys.stdin:
    if child := os.fork():
        print("ended", os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        continue
    moment, renames = line.strip(), []
    def kill_if(now):
        if now:
            os.kill(os.getpid(), signal.SIGKILL)
    def on_event(event, details):
        if event == "os.rename" and "/out/" in str(details[1]):
            renames.append(details)
            kill_if(moment == str(len(renames)))
    sys.addaudithook(on_event)
    progress.report = lambda stage, done=0, total=1: kill_if(stage == moment and done == total)
    main(sys.argv[1:], standalone_mode=False)
    os._exit(0)
"""


def arguments(data, out):
    return ["run", str(data), "--target", "bad", "--keys", "loan_id", "--out", str(out)]


def start(data, out, **options):
    return subprocess.Popen(
        [sys.executable, "-m", "entropy_assets", *arguments(data, out)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def published(out):
    """The versions of the current map and of the table, once both are seen to be whole."""
    store, table = ea.MapStore(out / "maps"), pd.read_parquet(out / "encoded.parquet")
    made_by = table.attrs["entropy_assets"]["version"]
    assert ea.check(store.get(made_by), table).success
    assert len(store.to_frame()) == len([store.get(version) for version in store.versions()])
    return store.current().version, made_by


@pytest.fixture
def out(loans, tmp_path):
    emap, _ = ea.fit_encode(loans, out=tmp_path / "out" / "encoded.parquet", **LOANS)
    store = ea.MapStore(tmp_path / "out" / "maps")
    store.promote(store.put(emap))
    return tmp_path / "out"


def test_a_run_killed_at_any_stage_leaves_everything_whole(loans, out, tmp_path):
    data = tmp_path / "new.parquet"
    (tmp_path / "killer.py").write_text(KILLER)
    landed = []
    stages = [
        "Profiling columns",
        "Counting rows",
        "Grouping",
        "Encoding rows",
        *map(str, range(1, 30)),
    ]
    with subprocess.Popen(
        [sys.executable, tmp_path / "killer.py", *arguments(data, out)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as runs:
        for at, moment in enumerate(stages):
            loans[at + 1 :].to_parquet(data)
            before, new = published(out), ea.fit(data, **LOANS).version
            print(moment, file=runs.stdin, flush=True)
            status = int(next(line for line in runs.stdout if line.startswith("ended")).split()[1])
            assert status in (0, -signal.SIGKILL), moment
            assert published(out) in (before, (new, new)), moment
            landed.append(published(out) != before)
            if status == 0:  # it had no such rename to die at
                break
        runs.stdin.close()
    # The last kill came just after the table was replaced.
    assert landed[:9] + landed[-2:] == [False] * 9 + [True] * 2
    assert status == 0


def test_a_failed_write_names_its_cause_and_the_next_run_succeeds(loans, out, tmp_path):
    resource = pytest.importorskip("resource")
    synthetic_loans(80_000).to_parquet(tmp_path / "new.parquet")
    before = published(out)
    limited = start(
        tmp_path / "new.parquet",
        out,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (900_000, 900_000)),
    )
    message = limited.communicate()[1]
    assert limited.returncode == 1
    assert "Cannot write" in message
    assert "File too large" in message
    assert "Traceback" not in message
    assert published(out) == before
    assert not list(out.glob(".*.parquet"))
    with start(tmp_path / "new.parquet", out) as again:
        assert again.wait() == 0
    assert published(out) != before


def test_four_runs_at_once_share_a_store(loans, out, tmp_path):
    for at in range(4):
        loans[: 3000 + at].to_parquet(tmp_path / f"{at}.parquet")
    runs = [start(tmp_path / f"{at}.parquet", out) for at in range(4)]
    assert [(run.communicate()[1], run.returncode) for run in runs] == [("", 0)] * 4
    current, made_by = published(out)
    assert current == made_by
    assert len(ea.MapStore(out / "maps").versions()) == 5
