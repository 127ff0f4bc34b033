"""The process and the machine are left as they were found, also by a run that cannot finish."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from click.testing import CliRunner

import entropy_assets as ea
from entropy_assets import drafts
from entropy_assets.cli import main
from entropy_assets.tables import staged
from tests.examples import LOANS, saved

OWN_CONTEXT = """
import logging, os, warnings
import great_expectations as gx, pandas as pd, scipy.special
import entropy_assets as ea
from entropy_assets.demo import synthetic_loans

def state():
    root = logging.getLogger()
    own = logging.getLogger("entropy_assets")
    return dict(os.environ), list(warnings.filters), [(l.level, l.handlers[:]) for l in (root, own)]

context = gx.get_context(mode="ephemeral")
source = context.data_sources.add_pandas("mine").add_dataframe_asset("mine")
suite = context.suites.add(gx.ExpectationSuite(name="mine"))
suite.add_expectation(gx.expectations.ExpectColumnValuesToNotBeNull(column="a"))
definition = source.add_batch_definition_whole_dataframe("all")
before = state()
emap, train = ea.fit_encode(synthetic_loans(500), target="bad", keys="loan_id")
for _ in range(2):
    assert ea.check(emap, train).success
assert state() == before
assert definition.get_batch({"dataframe": pd.DataFrame({"a": [1]})}).validate(suite).success
suite.save()
assert [own.name for own in context.suites.all()] == ["mine"]
"""

# Ctrl-C, as the terminal sends it, at the stage that the first argument names.
INTERRUPTED = """
import os, signal, sys
from entropy_assets import progress
from entropy_assets.cli import main

signal.signal(signal.SIGINT, signal.default_int_handler)
def report(stage, done=0, total=1):
    if stage == sys.argv[1] and not done:
        os.kill(os.getpid(), signal.SIGINT)
progress.report = report
main(sys.argv[2:])
"""


def python(script, folder, *arguments, **environment):
    (folder / "script.py").write_text(script)
    return subprocess.run(
        [sys.executable, folder / "script.py", *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | environment,
    )


def test_a_check_leaves_the_users_own_context_logging_warnings_and_environment(tmp_path):
    ended = python(OWN_CONTEXT, tmp_path, GX_ANALYTICS_ENABLED="false")
    assert ended.returncode == 0, ended.stderr


def test_a_commands_settings_end_with_it(loans, tmp_path):
    before = dict(os.environ)
    arguments = ["--threads", "1", "--memory-limit", "1GB", "profile", str(saved(loans, tmp_path))]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    assert os.environ == before


@pytest.mark.parametrize(
    ("command", "stage"),
    [
        ("run", "Starting Dagster"),
        ("run", "Grouping"),
        ("run", "Encoding rows"),
        ("fit", "Grouping"),
    ],
)
def test_ctrl_c_stops_cleanly(loans, command, stage, tmp_path):
    (spill := tmp_path / "spill").mkdir()
    arguments = [command, saved(loans, tmp_path), "--target", "bad", "--out", tmp_path / "out"]
    ended = python(INTERRUPTED, tmp_path, stage, "--spill-folder", spill, *arguments)
    assert ended.returncode == 128 + signal.SIGINT
    assert ended.stderr.splitlines()[-1].startswith("Stopped")
    assert "Traceback" not in ended.stderr
    assert not [
        *spill.iterdir(),
        *tmp_path.glob("out/**/*.parquet"),
        *tmp_path.glob("out/**/*.json"),
    ]


def test_too_little_memory_names_the_setting(tmp_path, monkeypatch):
    table = pd.DataFrame(np.random.default_rng(0).integers(2, size=(50, 8000))).add_prefix("x")
    monkeypatch.setenv("ENTROPY_ASSETS_MEMORY_LIMIT", "100MB")
    with pytest.raises(ea.EntropyAssetsError, match=r"Raise memory_limit, which is 100\.0MB"):
        ea.fit(saved(table, tmp_path), target="x0")


def test_a_staged_table_has_no_name_on_disk_while_it_is_mapped(tmp_path, monkeypatch):
    monkeypatch.setenv("ENTROPY_ASSETS_SPILL_FOLDER", str(tmp_path))
    # As on Windows, where a mapped file cannot be deleted by its name.
    monkeypatch.setattr("shutil.rmtree", lambda *arguments, **options: None)
    batch = pa.record_batch({"x": range(1000)})
    table = staged(batch.schema, [batch, batch], in_memory=1)
    assert not list(tmp_path.iterdir())
    assert table["x"].to_pylist() == [*range(1000)] * 2


@pytest.mark.parametrize("refusals", [2, 100])
def test_a_file_that_a_reader_holds_is_tried_again(loans, refusals, tmp_path, monkeypatch):
    """Windows refuses to replace a file that is open."""
    emap, path, replace, left = (
        ea.fit(loans, **LOANS),
        tmp_path / "map.json",
        Path.replace,
        [refusals],
    )
    path.write_text("earlier")

    def as_on_windows(draft, final):
        left[0] -= 1
        if left[0] >= 0:
            raise PermissionError(13, "Access is denied")
        return replace(draft, final)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr(drafts.time, "sleep", lambda seconds: None)
    if refusals == 2:
        emap.save(path)
        assert ea.EntropyMap.load(path) == emap
    else:
        with pytest.raises(ea.EntropyAssetsError, match="Close any program that has it open"):
            emap.save(path)
        assert path.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [path]
