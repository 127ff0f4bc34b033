"""Work on files, each beside the floor that it is held to.

python benchmarks/files.py
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from itertools import count
from pathlib import Path

import duckdb
from scale import measured
from timing import best_of_turns
from workloads import mixed

import entropy_assets as ea

MILLIONS = 3
os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"


def python(*arguments):
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def in_duckdb(query, source, out):
    with duckdb.connect() as connection:
        connection.read_parquet(str(source)).create_view("loans")
        connection.execute(f"copy ({query}) to ? (format parquet)", [str(out)])


def report(work, own, floor, seconds, most):
    print(
        f"{work:<22}{own:6.2f} s  {floor:<28}{seconds:6.2f} s",
        f"{own / seconds:5.2f} of it, target {most} {'met' if own <= most * seconds else 'MISSED'}",
        flush=True,
    )


def large(folder):
    source = folder / "large.parquet"
    emap, encoded = ea.fit(source, target="y"), folder / "encoded.parquet"
    writing, selecting, checking = best_of_turns(
        partial(ea.encode, emap, source, out=encoded),
        partial(in_duckdb, ea.to_sql(emap, "loans"), source, folder / "selected.parquet"),
        lambda: ea.check(emap, encoded).raise_if_failed(),
    )
    report("the SELECT, 3M rows", selecting, "encode, Parquet to Parquet", writing, 1.5)
    report("check, 3M rows", checking, "encode, Parquet to Parquet", writing, 0.3)


def from_a_database(folder):
    """First, while this process is small: a child's peak starts from its parent's."""
    source, database = folder / "large.parquet", folder / "large.duckdb"
    measured(Path(__file__).with_name("scale.py"), "--write", source, MILLIONS)
    load = f"duckdb.connect({str(database)!r}).read_parquet({str(source)!r}).create('loans')"
    python("-c", f"import duckdb; {load}")
    for data in (source, database):
        command = ("-m", "entropy_assets", "--memory-limit", "500MB", "fit", data)
        seconds, peak = measured(*command, "--target", "y", "--out", folder / "map.json")
        print(f"fit of {data.name:<15}{seconds:6.2f} s {peak:5.2f} GB, limit 500MB", flush=True)


def small(folder):
    mixed(50_000).to_parquet(source := folder / "small.parquet")
    (imports := folder / "imports.py").write_text("import dagster, great_expectations")
    command = ("-m", "entropy_assets", "run", source, "--target", "y", "--out")
    roots = (folder / f"root {number}" for number in count())
    running, importing = best_of_turns(
        lambda: python(*command, next(roots)), partial(python, imports)
    )
    report("run, 50,000 rows", running, "importing Dagster and GX", importing, 1.2)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        from_a_database(Path(scratch))
        large(Path(scratch))
        small(Path(scratch))
