"""One answer everywhere: every interface gives a row the value that the map shows for it."""

import re
import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from click.testing import CliRunner

import entropy_assets as ea
from entropy_assets.cli import main
from entropy_assets.demo import synthetic_loans
from entropy_assets.sklearn import EntropyEncoder
from entropy_assets.tables import table as table_module

OPTIONS = {
    "keys": ["loan_id"],
    "outputs": ["entropy", "woe", "group"],
    "columns": {"late_payments": {"special": np.array([3, 4])}, "age": {"cuts": [30, 45]}},
}


@pytest.fixture(scope="module", params=[2, 3], ids=["binary", "multiclass"])
def case(request, loans, tmp_path_factory):
    train = loans.assign(bad=loans["bad"] + (request.param == 3) * (loans["age"] > 60))
    new = synthetic_loans(300, seed=1).drop(columns="bad")
    new.loc[:2, "income"] = [np.inf, -np.inf, np.nan]
    new.loc[3:5, ["purpose", "branch", "owns_home"]] = [["boat", "B999", None]] * 3
    emap, encoded = ea.fit_encode(train, target="bad", **OPTIONS)
    new.loc[6:7, ["income", "age"]] = [[emap.column("income").cuts[0], 30]] * 2
    folder = tmp_path_factory.mktemp("parity")
    emap.save(folder / "map.json")
    for name, frame in (("train", train), ("new", new)):
        frame.to_parquet(folder / f"{name}.parquet", row_group_size=700)
        frame.to_csv(folder / f"{name}.csv", index=False)
    (folder / "spec.yaml").write_text(emap.spec.model_dump_json())
    return {"train": train, "new": new, "emap": emap, "encoded": encoded, "folder": folder}


def as_the_map_shows(emap, new):
    """Reads each row's group off the labels and levels, as a validator would."""

    def holds(column, group, value):
        if pd.isna(value):
            return group.missing
        if str(value) in column.special:
            return group.label == f"special: {value}"
        if bounds := re.match(r"\((\S+), (\S+?)[\])]", group.label):
            read = pd.Timestamp if column.type == "datetime" else float
            return (bounds[1] == "-inf" or value > read(bounds[1])) and (
                bounds[2] == "inf" or value <= read(bounds[2])
            )
        return value in group.levels

    shown = {}
    for column in emap.columns:
        otherwise = column.groups[0] if len(column.groups) == 1 else column.unseen
        groups = [
            next((g for g in column.groups if holds(column, g, v)), otherwise)
            for v in new[column.name]
        ]
        shown[f"{column.name}__entropy"] = [group.entropy for group in groups]
        for at, name in (
            [(1, "")] if len(emap.classes) == 2 else enumerate(f"_{c}" for c in emap.classes)
        ):
            shown[f"{column.name}__woe{name}"] = [group.woe[at] for group in groups]
        shown[f"{column.name}__group"] = [group.group for group in groups]
    return pd.DataFrame(shown)


def command(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def by_cli(case, out):
    command(
        "encode", case["folder"] / "map.json", case["folder"] / "new.csv", "--out", out / "new.csv"
    )
    return pd.read_csv(out / "new.csv")


def in_a_new_process(case, out):
    arguments = [
        "encode",
        case["folder"] / "map.json",
        case["folder"] / "new.parquet",
        "--out",
        out / "new.parquet",
    ]
    subprocess.run(
        [sys.executable, "-m", "entropy_assets", *arguments], check=True, capture_output=True
    )
    return pd.read_parquet(out / "new.parquet")


def transformer(case):
    return (
        EntropyEncoder(**OPTIONS).set_output(transform="pandas"),
        case["train"].drop(columns="bad"),
        case["train"]["bad"],
    )


def by_transformer(case, out):
    encoder, X, y = transformer(case)
    return encoder.fit(X, y).transform(case["new"])


SCORERS = {
    "pandas": lambda case, out: ea.encode(case["emap"], case["new"]),
    "row by row": lambda case, out: pd.concat(
        [ea.encode(case["emap"], case["new"][at : at + 1]) for at in range(300)]
    ),
    "dicts": lambda case, out: pd.DataFrame(
        map(case["emap"].encode_row, case["new"].drop(columns="loan_id").to_dict("records"))
    ),
    "Arrow": lambda case, out: ea.encode(case["emap"], pa.table(case["new"])).to_pandas(),
    "Polars": lambda case, out: ea.encode(case["emap"], pl.from_pandas(case["new"])).to_pandas(),
    "DuckDB": lambda case, out: ea.encode(case["emap"], duckdb.from_df(case["new"])).df(),
    "reloaded": lambda case, out: ea.encode(
        ea.EntropyMap.load(case["folder"] / "map.json"), case["folder"] / "new.parquet"
    ),
    "CLI": by_cli,
    "new process": in_a_new_process,
    "transformer": by_transformer,
}


@pytest.mark.parametrize("scorer", SCORERS)
def test_new_rows_get_what_the_map_shows(case, scorer, tmp_path):
    expected = as_the_map_shows(case["emap"], case["new"])
    assert list(expected) == case["emap"].feature_names
    assert (SCORERS[scorer](case, tmp_path)[list(expected)].to_numpy() == expected.to_numpy()).all()


@pytest.mark.parametrize("source", ["train.csv", "train.parquet"])
@pytest.mark.parametrize("interface", ["function", "assets"])
def test_training_files_give_the_frames_map_and_table(
    case, source, interface, tmp_path, monkeypatch
):
    monkeypatch.setattr(table_module, "_CELLS_IN_BATCH", 1)  # several batches
    if interface == "function":
        emap, _ = ea.fit_encode(
            case["folder"] / source, target="bad", out=tmp_path / "encoded.parquet", **OPTIONS
        )
    else:
        command(
            "run",
            case["folder"] / source,
            "--spec",
            case["folder"] / "spec.yaml",
            "--out",
            tmp_path,
        )
        emap = ea.MapStore(tmp_path / "maps").current()
    assert emap.version == case["emap"].version
    assert pd.read_parquet(tmp_path / "encoded.parquet").equals(case["encoded"])


def test_the_transformer_gives_the_same_training_table(case):
    encoder, X, y = transformer(case)
    assert (encoder.fit_transform(X, y) == case["encoded"][case["emap"].feature_names]).all(
        axis=None
    )
    assert encoder.entropy_map_.version == case["emap"].version
