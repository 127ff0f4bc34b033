"""Seconds for customers, time, scorecards and versions, and how they grow with ten times as much.

python benchmarks/wide.py [--only WORD]
"""

import argparse
import logging
from functools import cache, partial

import numpy as np
import pandas as pd
from click.testing import CliRunner
from timing import once_each
from workloads import LEVELS, mixed

import entropy_assets as ea
from entropy_assets.cli import main as command
from entropy_assets.sklearn import EntropyClassifier

# The rows, the copies of 15 columns, the customers and the periods.
SHAPES = {
    "base": (60_000, 1, 2_000, 12),
    "10× rows": (600_000, 1, 2_000, 12),
    "10× columns": (60_000, 10, 2_000, 12),
    "10× customers": (60_000, 1, 20_000, 12),
    "10× periods": (60_000, 1, 2_000, 120),
}
ROLES = {"target": "y", "entity": "customer", "time": "month"}


def history(rows, copies, customers, periods):
    table = mixed(rows, 10 * copies, LEVELS[1::2] * copies, seed=7, skewed=True)
    months = pd.date_range("2015-01-31", periods=periods, freq="ME")
    place = np.arange(rows)
    return table.assign(customer=place % customers, month=months[place * periods // rows])


def typed(*arguments):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def jobs(table, folder):
    """A job that needs a map, a scorecard or a store comes after the one that makes it."""
    emap = cache(partial(ea.fit, table, **ROLES))
    card = cache(partial(ea.fit_scorecard, table, **ROLES))
    table.to_parquet(source := folder / "rows.parquet")
    flags = [f"--{name}={value}" for name, value in ROLES.items()]
    store, features = ea.MapStore(folder / "maps"), table.drop(columns=[*ROLES.values()])
    return {
        "fit": emap,
        "fit_encode, holdout": partial(ea.fit_encode, table, holdout="3 months", **ROLES),
        "fit, preset": partial(ea.fit, table, preset="scorecard", **ROLES),
        "fit, frozen": lambda: ea.fit(table, emap().to_spec()),
        "rank": partial(ea.rank, table, **ROLES),
        "drift": lambda: ea.drift(emap(), table),
        "stability": lambda: ea.stability(emap(), table, by="group"),
        "to_sql": lambda: [ea.to_sql(emap(), "t", own) for own in ("postgres", "spark")],
        "fit_scorecard": card,
        "fit_scorecard, preset": partial(ea.fit_scorecard, table, preset="scorecard", **ROLES),
        "fit_scorecard, on a map": lambda: ea.fit_scorecard(table, emap()),
        "predict": lambda: card().predict(table),
        "predict_row, first call": lambda: card().predict_row(table.iloc[0]),
        "evaluate": lambda: card().evaluate(table),
        "write_report": lambda: ea.write_report(card(), folder / "report.html", batch=table),
        "EntropyClassifier": lambda: (
            EntropyClassifier().fit(features, table["y"]).predict(features)
        ),
        "run --model": partial(typed, "run", source, *flags, "--model", "--out", folder),
        "promote": partial(store.promote, "latest", "approved"),
        "store.model": store.model,
    }


def timed(shape, only):
    return once_each(partial(jobs, history(*shape)), only)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the jobs whose name holds this")
    only = parser.parse_args().only
    logging.getLogger("entropy_assets").setLevel(logging.ERROR)
    timed((3000, 1, 500, 12), only)  # loads the libraries
    seconds = pd.DataFrame({name: timed(shape, only) for name, shape in SHAPES.items()})
    print(seconds.to_string(float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
