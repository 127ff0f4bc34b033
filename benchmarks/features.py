"""Seconds for every feature and interface: at two sizes ten times apart, or on a folder of tables.

python benchmarks/features.py [--tables FOLDER]
"""

import argparse
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from timing import once_each
from workloads import mixed, public_tables

import entropy_assets as ea
from entropy_assets.dagster import build_entropy_definitions
from entropy_assets.sklearn import EntropyEncoder

os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"


def python(*arguments):
    return partial(
        subprocess.run, [sys.executable, *map(str, arguments)], check=True, capture_output=True
    )


def jobs(table, folder):
    """The target of `table` is `y`."""
    numeric = table.drop(columns="y").select_dtypes("number")
    fit = partial(ea.fit, table, target="y")
    emap, encoded = ea.fit_encode(table, target="y")
    emap.save(saved := folder / "map.json")
    table.to_parquet(parquet := folder / "t.parquet")
    head = table[:10_000].rename(
        columns=lambda name: name if name == "y" else f"c{table.columns.get_loc(name)}"
    )
    head.to_excel(workbook := folder / "10k.xlsx", index=False)
    head.dropna(axis=1, how="all").to_stata(
        stata := folder / "10k.dta", write_index=False, version=118
    )
    duckdb.from_df(table).write_csv(str(csv := folder / "t.csv"))
    (untidy := folder / "untidy.csv").write_bytes(b"A title\n" + csv.read_bytes())
    with duckdb.connect(database := folder / "t.duckdb") as connection:
        connection.from_df(table).create("t")
    (parts := folder / "2000 files").mkdir()
    for at, rows in enumerate(np.array_split(np.arange(len(head := table[:100_000])), 2000)):
        head.iloc[rows].to_parquet(parts / f"{at:04}.parquet", index=False)
    (imports := folder / "imports.py").write_text("import dagster, great_expectations")
    definitions = build_entropy_definitions(
        "t", source=parquet, spec={"target": "y"}, root=folder / "dagster"
    )
    quiet = {"loggers": {"console": {"config": {"log_level": "ERROR"}}}}
    command = partial(python, "-m", "entropy_assets")
    ea.check(emap)  # loads Great Expectations
    return {
        "profile": partial(ea.profile, table, target="y"),
        "fit": fit,
        **{
            f"fit, cuts={cuts}": partial(fit, cuts=cuts)
            for cuts in ("median", "quantile", "chimerge", "mdlp", "tree", "search")
        },
        **{f"fit, merge={merge}": partial(fit, merge=merge) for merge in ("proportion", "none")},
        "fit, monotonic=auto": partial(
            fit, columns={name: {"monotonic": "auto"} for name in numeric}
        ),
        "fit, interactions=auto": partial(fit, interactions="auto"),
        "fit, select_top=10": partial(fit, select_top=10),
        "fit_encode": partial(ea.fit_encode, table, target="y"),
        "encode": partial(ea.encode, emap, table),
        "rank": partial(ea.rank, table, target="y"),
        "check": partial(ea.check, emap, encoded),
        "drift": partial(ea.drift, emap, table),
        "write_report": partial(ea.write_report, emap, folder / "report.html"),
        "save and load": lambda: (emap.save(saved), ea.EntropyMap.load(saved)),
        "EntropyEncoder.fit_transform": partial(
            EntropyEncoder().fit_transform, table.drop(columns="y"), table["y"]
        ),
        **{
            f"fit from {path.name}": partial(ea.fit, path, target="y")
            for path in (parquet, database, csv, untidy, workbook, stata)
        },
        "encode 100,000 rows in 2,000 files": partial(
            ea.encode, emap, parts, out=folder / "encoded.parquet"
        ),
        "(DuckDB alone loads t.csv)": lambda: duckdb.connect().execute(
            "create table t as from read_csv(?)", [str(csv)]
        ),
        "Dagster job": partial(
            definitions.resolve_job_def("t_fit").execute_in_process, run_config=quiet
        ),
        "CLI fit": command("fit", parquet, "--target", "y", "--out", saved),
        "CLI encode": command("encode", saved, parquet, "--out", folder / "encoded.parquet"),
        "CLI run": command("run", parquet, "--target", "y", "--out", folder / "run"),
        "(importing Dagster and GX alone)": python(imports),
    }


def timed(table):
    return once_each(partial(jobs, table))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--tables", type=Path, help="holds <name>.parquet and an index.csv of name,target"
    )
    folder = parser.parse_args().tables
    if folder:
        each = pd.DataFrame({name: timed(table) for name, table in public_tables(folder)})
        seconds = each.agg(["median", "max", "idxmax"], axis=1).infer_objects()
    else:
        seconds = pd.DataFrame(
            {f"{rows:,} rows": timed(mixed(rows, seed=1)) for rows in (50_000, 500_000)}
        )
    print(seconds.to_string(float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
