"""The examples in the manual run, and its list of options is whole."""

import re
import shlex
import shutil
from pathlib import Path

import dagster as dg
import pandas as pd
import pytest
import yaml
from click.testing import CliRunner

import entropy_assets as ea
from entropy_assets.cli import main
from entropy_assets.dagster import EntropyComponent
from entropy_assets.model import ColumnSpec
from tests.dagster.running import run

ROOT = Path(__file__).parents[1]
CHURN = ROOT / "docs" / "snapshots.md"
MANUAL = "\n".join(
    page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - {CHURN})]
)


def blocks(text):
    return re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL)


def typed(line):
    command, *arguments = shlex.split(line.split(" > ")[0])
    if command == "cp":
        shutil.copy(*arguments)
    else:
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == 0, (line, result.output)


def followed(text):
    """The names that its programs define, once each block is saved or run in turn."""
    names = {}
    for language, block in blocks(text):
        if language == "python":
            exec(block, names)
        elif language == "yaml" and block.startswith("# out/"):
            Path(block.split()[1]).write_text(block)
        elif language == "sh":
            for line in re.findall(r"^(?:entropy-assets|cp) .*", block, re.MULTILINE):
                typed(line)
    return names


def test_the_commands_and_programs_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    typed("entropy-assets demo")
    defs, store = followed(MANUAL)["defs"], ea.MapStore("out/loans/maps")
    assert run(defs, "loans_fit").success
    assert store.get("latest") == store.current()
    assert run(defs, "loans_score", partition_key="2026-01-01").success
    assert pd.read_parquet("out/loans/scored/2026-01-01.parquet").equals(
        pd.read_parquet("out/january.parquet")
    )


def test_the_churn_walk_through_gives_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out").mkdir()
    names = followed(page := CHURN.read_text(encoding="utf-8"))
    assert names["train"]["month"].agg(["min", "max"]).astype(str).str[:7].tolist() == [
        "2024-07",
        "2025-06",
    ]
    shown = re.findall(r"^\| `(\w+)` \| (\d.*) \|$", page.replace("−", "-"), re.MULTILINE)
    ranking = ea.rank("out/snapshots.csv", ea.Spec.load("out/churn.yaml")).set_index("column")
    gains = ["information_gain", "out_of_fold_gain", "out_of_time_gain"]
    assert {name: list(map(float, row.split("|"))) for name, row in shown} == {
        name: row.tolist()
        for name, row in ranking[["groups", *gains, "design_effect"]].round(4).iterrows()
    }
    assert run(names["defs"], "churn_fit").success
    assert run(names["defs"], "churn_score", partition_key="2025-12-01").success
    scored = pd.read_parquet("out/churn/scored/2025-12-01.parquet")
    december = names["table"][lambda own: own["month"].astype(str) == "2025-12-31"]
    assert scored.equals(december.drop(columns="entropy_split").reset_index(drop=True))


def test_the_example_spec_fits(loans, tmp_path):
    (text,) = (block for _, block in blocks(MANUAL) if block.startswith("# spec.yaml"))
    (tmp_path / "spec.yaml").write_text(text)
    assert ea.fit(loans, ea.Spec.load(tmp_path / "spec.yaml")).column("age").cuts == (25, 40, 60)


@pytest.mark.parametrize("options", [ea.Spec, ColumnSpec, ea.DriftLimits])
def test_every_option_is_in_the_reference(options):
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert [name for name in options.model_fields if f"`{name}`" not in reference] == []


def test_every_link_leads_to_a_file_and_a_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w\- ]", "", own.lower()).replace(" ", "-") for own in headings}

    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "sql" / "README.md"]:
        for name, anchor in re.findall(r"\]\(([\w./]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
            linked = page.parent / name if name else page
            assert linked.exists(), (page, name)
            assert not anchor or anchor in anchors(linked), (page, name, anchor)


def test_the_example_component_builds_its_assets(loans, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    loans.to_csv("data/loans.csv", index=False)
    (text,) = (block for _, block in blocks(MANUAL) if block.startswith("type: "))
    component = EntropyComponent(**yaml.safe_load(text)["attributes"])
    context = dg.ComponentTree.for_test().load_context
    assert run(component.build_defs(context), "loans_fit").success
    assert ea.MapStore("out/loans/maps").get("latest").spec.keys == ("loan_id",)
