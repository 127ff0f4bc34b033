"""The examples in the manual run, and its list of options is whole."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

import entropy_assets as ea
from entropy_assets.cli import main
from entropy_assets.model.spec import ColumnSpec

ROOT = Path(__file__).parents[1]
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))])


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)


def test_the_commands_and_programs_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    typed = [line for block in blocks("sh") for line in block.splitlines() if line.startswith("entropy-assets")]
    assert len(typed) > 5
    for line in ["entropy-assets demo", *typed]:
        result = CliRunner().invoke(main, shlex.split(line.split(" > ")[0])[1:], catch_exceptions=False)
        assert result.exit_code == 0, (line, result.output)
    for program in blocks("python"):
        exec(program, {})


def test_the_example_spec_fits(loans, tmp_path):
    (text,) = (block for block in blocks("yaml") if block.startswith("# spec.yaml"))
    (tmp_path / "spec.yaml").write_text(text)
    assert ea.fit(loans, ea.Spec.load(tmp_path / "spec.yaml")).column("age").cuts == (25, 40, 60)


@pytest.mark.parametrize("options", [ea.Spec, ColumnSpec, ea.DriftLimits])
def test_every_option_is_in_the_reference(options):
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert [name for name in options.model_fields if f"`{name}`" not in reference] == []
