"""The examples in the manual run, and its list of options is whole."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import entropy_assets as ea
from entropy_assets.cli import main
from entropy_assets.model.spec import ColumnSpec
from tests.dagster.running import run

ROOT = Path(__file__).parents[1]
MANUAL = "\n".join(
    page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
)


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)


def test_the_commands_and_programs_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (spec,) = (block for block in blocks("yaml") if block.startswith("# out/loans.yaml"))
    Path("out").mkdir()
    Path("out/loans.yaml").write_text(spec)
    typed = [
        line
        for block in blocks("sh")
        for line in block.splitlines()
        if line.startswith(("entropy-", "cp "))
    ]
    assert len(typed) > 5
    for line in ["entropy-assets demo", *typed]:
        command, *arguments = shlex.split(line.split(" > ")[0])
        if command == "cp":
            shutil.copy(*arguments)
        else:
            result = CliRunner().invoke(main, arguments, catch_exceptions=False)
            assert result.exit_code == 0, (line, result.output)
    names = {}
    for program in blocks("python"):
        exec(program, names)

    store = ea.MapStore("out/loans/maps")
    assert run(names["defs"], "loans_fit").success
    assert store.get("latest") == store.current()
    assert run(names["defs"], "loans_score", partition_key="2026-01-01").success
    assert pd.read_parquet("out/loans/scored/2026-01-01.parquet").equals(
        pd.read_parquet("out/january.parquet")
    )


def test_the_example_spec_fits(loans, tmp_path):
    (text,) = (block for block in blocks("yaml") if block.startswith("# spec.yaml"))
    (tmp_path / "spec.yaml").write_text(text)
    assert ea.fit(loans, ea.Spec.load(tmp_path / "spec.yaml")).column("age").cuts == (25, 40, 60)


@pytest.mark.parametrize("options", [ea.Spec, ColumnSpec, ea.DriftLimits])
def test_every_option_is_in_the_reference(options):
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert [name for name in options.model_fields if f"`{name}`" not in reference] == []
