"""sql/README.md is whole: it names every statement, input and constant, as the code has them."""

import re
import tomllib

import pytest

import entropy_assets as ea
from entropy_assets.database.sessions import Session
from entropy_assets.database.templates import FOLDER, tuned
from entropy_assets.fitting.group import statements

README = (FOLDER / "README.md").read_text(encoding="utf-8")


def test_each_constant_stands_with_its_value_and_a_reason():
    rows = re.findall(r"^\| `(\w+)` \| ([\d.]+|\[[\d., ]+\]) \| \w.+ \|$", README, re.MULTILINE)
    assert tomllib.loads("\n".join(f"{name} = {value}" for name, value in rows)) == vars(tuned)


def test_each_constant_is_used():
    files = [*FOLDER.rglob("*.sql"), *FOLDER.parent.glob("entropy_assets/*/*.py")]
    code = "".join(path.read_text(encoding="utf-8") for path in files)
    assert set(re.findall(r"\btuned\.(?!toml)(\w+)", code)) == set(vars(tuned))


def test_each_file_is_named():
    assert [path.name for path in FOLDER.rglob("*.sql") if f"{path.name}`" not in README] == []


def test_the_statements_stand_in_an_order_that_they_may_run_in():
    shape = {
        "methods": set(),
        "weighted": True,
        "competing": True,
        "clustered": True,
    }
    steps = statements(shape, {}, {})
    listed = re.findall(r"^\| \d+ \| `(\w+/\w+)\.sql`", README, re.MULTILINE)
    assert listed == [step.statement.removeprefix("group/") for step in steps.values()]
    names = list(steps)
    assert all(set(steps[name].after) <= set(names[:at]) for at, name in enumerate(names))


@pytest.mark.parametrize("table", ["tallies", "class_weights", "trials", "pinned", "axes"])
def test_each_input_column_is_described(table, loans, monkeypatch):
    given, register = {}, Session.register
    monkeypatch.setattr(
        Session, "register", lambda own, **tables: given.update(tables) or register(own, **tables)
    )
    ea.fit(loans, target="bad", cuts="search", interactions=[["age", "purpose"]])
    (section,) = re.findall(rf"^### `{table}`\n(.*?)^##", README, re.MULTILINE | re.DOTALL)
    assert [name for name in given[table].column_names if f"`{name}`" not in section] == []
