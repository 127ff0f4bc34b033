import pandas as pd
import pytest
from click.testing import CliRunner

import entropy_assets as ea
from entropy_assets.cli import main


def command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def folder(loans, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ENTROPY_ASSETS_THREADS", "2")  # so that it is restored after --threads
    loans.to_csv("loans.csv", index=False)
    return tmp_path


def test_run_ends_with_columns_groups_and_checks(folder):
    result = command("run", "loans.csv", "--target", "bad", "--keys", "loan_id", "--out", "out")
    assert result.exit_code == 0
    assert ea.MapStore("out/maps").current().version in result.stdout
    assert "high_cardinality" in result.stdout
    assert result.stdout.count("passed") == 6
    scored = command("encode", "out/maps", "loans.csv", "--out", "scored.parquet")
    assert "Encoded 4,000 rows" in scored.stdout


def test_flags_override_the_spec_file(folder):
    (folder / "spec.yaml").write_text(
        "target: bad\nmax_groups: 9\ncolumns:\n  customer_since: {cuts: [2020-01-01]}\n"
    )
    flags = [
        "--max-groups",
        "3",
        "--min_group_share",
        "0.1",
        "--outputs",
        "group,woe",
        "--base",
        "2",
        "--cuts",
        "30,40",
    ]
    assert (
        command("fit", "loans.csv", "--spec", "spec.yaml", "--out", "map.json", *flags).exit_code
        == 0
    )
    assert ea.EntropyMap.load("map.json").spec == ea.Spec(
        target="bad",
        max_groups=3,
        min_group_share=0.1,
        outputs=["group", "woe"],
        base=2,
        cuts=[30, 40],
        columns={"customer_since": {"cuts": ["2020-01-01"]}},
    )


def test_profile_shows_names_as_text(folder):
    pd.DataFrame({"[bold]x\x1b[2J": ["1", "NA", "3", "4"]}).to_csv("odd.csv", index=False)
    shown = command("profile", "odd.csv").stdout
    assert "[bold]x\\x1b[2J" in shown
    assert "'NA'" in shown


@pytest.mark.parametrize("name", ["run", "fit"])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv", "--target", "bad"], "no file at absent.csv"),
        (["loans.csv", "--target", "bda"], "Did you mean 'bad'"),
        (["loans.csv"], "No target"),
        (["loans.csv", "--target", "age"], "amounts or classes"),
        (["good.csv", "--target", "bad"], "only one class"),
        (["header.csv", "--target", "bad"], "no rows"),
        (["loans.csv", "--target", "bad", "--smothing", "1"], "--smoothing"),
        (["loans.csv", "--target", "bad", "--alpha", "high"], "'alpha' cannot be 'high'"),
        (["loans.csv", "--spec", "absent.yaml"], "Cannot read the spec"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(folder, loans, name, arguments, message):
    loans[loans["bad"] == 0].to_csv("good.csv", index=False)
    loans[:0].to_csv("header.csv", index=False)
    result = command(name, *arguments, "--out", "out/result")
    assert result.exit_code != 0
    assert message in result.stderr
    assert result.stderr.count("Error") == 1
    assert not (folder / "out").exists()


def test_an_output_never_overwrites_its_input(folder):
    before = (folder / "loans.csv").read_bytes()
    command("fit", "loans.csv", "--target", "bad", "--out", "map.json")
    for arguments in (["fit", "loans.csv", "--target", "bad"], ["encode", "map.json", "loans.csv"]):
        assert "is also an input" in command(*arguments, "--out", "./loans.csv").stderr
    assert (folder / "loans.csv").read_bytes() == before


def test_run_succeeds_on_every_public_table(public_data, tmp_path):
    index = pd.read_csv(public_data / "tables" / "index.csv")
    files = {
        f"tables/{name}.parquet": target
        for name, target in zip(index["name"], index["target"], strict=True)
    }
    published = {
        "Telco-Customer-Churn": "Churn",
        "bank-additional": "y",
        "hmeq": "BAD",
        "penguins": "species",
    }
    for file, target in (
        files | {f"as_published/{name}.csv": target for name, target in published.items()}
    ).items():
        # The Parquet copy of this file has nulls where the publishers wrote "unknown".
        reading = ["--missing-values", "unknown"] if "bank-additional" in file else []
        result = command(
            "run", public_data / file, "--target", target, "--out", tmp_path / file, *reading
        )
        assert result.exit_code == 0, (file, result.output)
    copies = {
        "Telco-Customer-Churn": "telco_churn",
        "bank-additional": "bank_marketing",
        "hmeq": "hmeq",
    }
    for name, copy in copies.items():
        folders = (f"as_published/{name}.csv", f"tables/{copy}.parquet")
        own, other = (ea.MapStore(tmp_path / folder / "maps").current() for folder in folders)
        assert own.to_frame().equals(other.to_frame()), name
        assert (own.version == other.version) == (name != "bank-additional"), name


def test_approve_compare_roll_back_and_watch(folder, loans):
    def output(*arguments):
        result = command(*arguments)
        assert result.exit_code == 0, result.output
        return result.stdout

    store = ea.MapStore("out/maps")
    store.promote(old := store.put(ea.fit(loans, target="bad", max_groups=2)))
    output("run", "loans.csv", "--target", "bad", "--out", "out", "--promotion", "manual")
    assert store.current_version() == old
    assert "max_groups" in output("diff", "current", "latest", "--store", "out/maps")
    assert store.versions()[-1] in output("promote", "out/maps", "latest", "--note", "approved")
    assert "approved" in output("versions", "out/maps")
    assert old in output("promote", "out/maps", old)
    assert old in output("sql", "out/maps", "--table", "loans")
    assert "passed" in output("drift", "out/maps", "loans.csv", "--groups")
    output("report", "out/maps", "--out", "report.html")
    assert old in (folder / "report.html").read_text()
    assert (
        output("--threads", "1", "rank", "loans.csv", "--target", "bad", "--features", "age,income")
        .split("─\n")[1]
        .split()[0]
        == "income"
    )

    loans.assign(age=None).to_csv("broken.csv", index=False)
    collapsed = command("drift", "out/maps", "broken.csv")
    assert collapsed.exit_code == 1
    assert "FAILED  no_collapse       column 'age'" in collapsed.stdout
    assert command("drift", "out/maps", "broken.csv", "--stop-on", "").exit_code == 0


def test_run_fails_on_a_held_version_and_says_how_to_promote_it(folder, loans):
    arguments = ("--target", "bad", "--keys", "loan_id", "--stamp", "--out", "out")
    assert command("run", "loans.csv", *arguments).exit_code == 0
    loans.assign(income=None).to_csv("broken.csv", index=False)
    result, store = command("run", "broken.csv", *arguments), ea.MapStore("out/maps")
    old, held = store.versions()
    assert result.exit_code == 1
    assert "FAILED  columns_kept      column 'income'" in result.stdout
    assert result.stderr.rstrip().endswith(f"entropy-assets promote out/maps {held}")
    assert set(pd.read_parquet("out/encoded.parquet")["entropy_version"]) == {old}
    assert f"{held} is held: column 'income'" in command("versions", "out/maps").stdout
