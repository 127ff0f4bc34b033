"""A project made by `dg`, under the real daemon and web server."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
import pytest
import yaml

import entropy_assets as ea
from entropy_assets.demo import synthetic_loans
from tests.servers import free_port

PROGRAMS = Path(sys.executable).parent
pytestmark = pytest.mark.skipif(not shutil.which("dg", path=PROGRAMS), reason="needs the extra ui")


@pytest.fixture
def project(tmp_path, loans, monkeypatch):
    for folder in ("bank/defs", "data", "home"):
        (tmp_path / folder).mkdir(parents=True)
    for module in ("bank/__init__.py", "bank/defs/__init__.py"):
        (tmp_path / module).touch()
    (tmp_path / "bank/definitions.py").write_text(
        "from pathlib import Path\nimport dagster as dg\n"
        "defs = dg.load_from_defs_folder(path_within_project=Path(__file__).parent)\n"
    )
    (tmp_path / "pyproject.toml").write_text(
        '[tool.dg]\ndirectory_type = "project"\n[tool.dg.project]\nroot_module = "bank"\n'
    )
    (tmp_path / "home/dagster.yaml").write_text("telemetry:\n  enabled: false\n")
    (tmp_path / "home/dg.toml").write_text("[cli.telemetry]\nenabled = false\n")
    loans.to_csv(tmp_path / "data/loans.csv", index=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("DG_CLI_CONFIG", str(tmp_path / "home/dg.toml"))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    return tmp_path


def command(program, *arguments):
    done = subprocess.run([PROGRAMS / program, *arguments], capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def component(name, **attributes):
    Path(f"bank/defs/{name}").mkdir()
    attributes = {
        "name": name,
        "source": "data/loans.csv",
        "root": f"out/{name}",
        "spec": {"target": "bad"},
        **attributes,
    }
    Path(f"bank/defs/{name}/defs.yaml").write_text(
        yaml.safe_dump(
            {"type": "entropy_assets.dagster.EntropyComponent", "attributes": attributes}
        )
    )


@contextmanager
def running(program, *arguments):
    with open(f"{program}.log", "w") as log:
        process = subprocess.Popen(
            [PROGRAMS / program, *arguments], stdout=log, stderr=log, start_new_session=True
        )
    try:
        yield
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def eventually(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, [
            log.read_text()[-2000:] for log in Path().glob("*.log")
        ]
        time.sleep(0.5)


def test_dg_scaffolds_checks_and_launches_two_pipelines(project):
    assert (
        command("dg", "scaffold", "defs", "entropy_assets.dagster.EntropyComponent", "loans")[0]
        == 0
    )
    component(
        "churn",
        spec={"target": "owns_home", "max_groups": 3},
        scoring={"source": "data/{partition}.csv", "start": "2026-01-01"},
    )
    status, output = command("dg", "check", "defs")
    assert status == 0, output
    status, output = command("dg", "launch", "--job", "loans_fit")
    assert status == 0, output
    assert ea.MapStore(project / "out/loans/maps").current().spec.target == "bad"
    component("wrong", spec={"target": "bad", "max_group": 3})
    status, output = command("dg", "check", "defs")
    assert status != 0
    assert "Did you mean 'max_groups'" in " ".join(output.split())


def test_the_daemon_fires_the_schedule_and_the_ui_shows_the_result(project, browser):
    synthetic_loans(300, seed=1).assign(income=None).to_csv("data/2026-01-01.csv", index=False)
    component(
        "loans",
        schedule="* * * * *",
        scoring={"source": "data/{partition}.csv", "start": "2026-01-01"},
    )
    location, port = ("-m", "bank.definitions"), free_port()
    assert command("dagster", "schedule", "start", "loans_refit", *location)[0] == 0
    with running("dagster-daemon", "run", *location), dg.DagsterInstance.get() as instance:
        succeeded = dg.RunsFilter(
            statuses=[dg.DagsterRunStatus.SUCCESS], tags={"dagster/schedule_name": "loans_refit"}
        )
        eventually(lambda: instance.get_runs(succeeded))
        assert command("dagster", "schedule", "stop", "loans_refit", *location)[0] == 0
        eventually(lambda: all(run.is_finished for run in instance.get_runs()))

        # Nobody switched the sensor on, and it still tells Dagster of a promotion from Python.
        store = ea.MapStore("out/loans/maps")
        store.promote(other := store.put(ea.fit("data/loans.csv", target="bad", max_groups=3)))

        def shown():
            event = instance.get_latest_materialization_event(dg.AssetKey(["loans", "map"]))
            return event.asset_materialization.metadata["version"].value

        eventually(lambda: shown() == other)
    assert command("dg", "launch", "--job", "loans_score", "--partition", "2026-01-01")[0] != 0

    with running("dagster-webserver", "-h", "127.0.0.1", "-p", str(port), *location):
        eventually(lambda: "Serving dagster-webserver" in Path("dagster-webserver.log").read_text())
        page = browser.new_page(viewport={"width": 1500, "height": 1000})
        page.goto(f"http://127.0.0.1:{port}/assets/loans/map")
        page.get_by_text(f"{other}, since").first.wait_for(timeout=60_000)
        page.goto(
            f"http://127.0.0.1:{port}/assets/loans/scored?view=checks&checkDetail=no_collapse"
        )
        page.get_by_text("column 'income': 100% of its values are missing").first.wait_for(
            timeout=60_000
        )
