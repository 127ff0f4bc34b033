"""Held-out quality and fitting time of the scorecards, beside LightGBM, EBM and optbinning.

    python benchmarks/models.py FOLDER [--ebm FILE]

FOLDER is as for quality.py. EBM takes hours, so it runs only with `--ebm`, a CSV file that keeps
its figures for later runs. Times are the processor's seconds for one fit and its predictions.
"""

import argparse
import logging
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from interpret.glassbox import ExplainableBoostingClassifier
from optbinning import BinningProcess, Scorecard
from quality import FOLDS, held_out, lightgbm, text_columns
from sklearn.linear_model import LogisticRegression
from speed import seconds
from workloads import mixed, public_tables

import entropy_assets as ea

MEASURES = ["AUC", "log-loss", "seconds"]
MOST_LEVELS_FOR_EBM = 2000  # a column of identifiers makes it many times slower


def ours(X, y, X_test, **options):
    card = ea.fit_scorecard(X.assign(_class=y), target="_class", **options)
    found = card.predict(X_test, reasons=0).filter(like="probability").to_numpy()
    return found if found.shape[1] > 1 else np.hstack([1 - found, found])


def plain_types(rows, text):
    rows = rows.astype({name: object if name in text else float for name in rows})
    return rows.where(rows.notna(), np.nan)


def ebm(X, y, X_test):
    identifiers = [name for name in text_columns(X) if X[name].nunique() > MOST_LEVELS_FOR_EBM]
    X, X_test = (rows.drop(columns=identifiers) for rows in (X, X_test))
    text = text_columns(X)
    types = ["nominal" if name in text else "auto" for name in X]
    model = ExplainableBoostingClassifier(
        outer_bags=4, feature_types=types, n_jobs=1, random_state=0
    )
    return model.fit(plain_types(X, text), y).predict_proba(plain_types(X_test, text))


def optbinning(X, y, X_test):
    """Under the preset's limits, but for correlation and sign, which it cannot set."""
    names = list(X.dropna(axis=1, how="all"))
    text = text_columns(X[names])
    process = BinningProcess(
        names,
        categorical_variables=text,
        max_n_bins=6,
        min_bin_size=0.05,
        selection_criteria={"iv": {"min": 0.02}},
        binning_fit_params={name: {"monotonic_trend": "auto_asc_desc"} for name in names},
    )
    card = Scorecard(process, LogisticRegression(max_iter=2000))
    card.fit(plain_types(X[names], text), y, metric_missing="empirical")
    return card.predict_proba(plain_types(X_test[names], text))


FOR_ACCURACY = {
    "scorecard": ours,
    "interactions": partial(ours, interactions="auto"),
    "LightGBM": lightgbm,
}
FOR_A_COMMITTEE = {"preset": partial(ours, preset="scorecard"), "optbinning": optbinning}


def measured(method, table):
    start = time.process_time()
    auc, loss = held_out(method, table)
    return pd.Series([auc, loss, (time.process_time() - start) / FOLDS], MEASURES)


def ebm_figures(tables, path):
    kept = pd.read_csv(path, index_col="name") if path.exists() else pd.DataFrame(columns=MEASURES)
    for name in (name for name in tables if name not in kept.index):
        kept.loc[name] = measured(ebm, tables[name])
        kept.to_csv(path, index_label="name")
    return {(name, "EBM"): kept.loc[name] for name in tables}


def show(title, figures):
    results = pd.DataFrame(figures).T.astype(float)
    for measure in MEASURES:
        table = results[measure].unstack(sort=False)
        table.loc["mean"] = table.mean()
        print(f"\n{title}: {measure}\n{table.to_string(float_format='{:.4f}'.format)}")


def show_large():
    """On the main table of speed.py, by the clock."""
    table = mixed(1_000_000)
    X, y = table.drop(columns="y"), table["y"].to_numpy()
    calls = {
        "fit_encode": partial(ea.fit_encode, table, target="y"),
        "fit_scorecard": partial(ea.fit_scorecard, table, target="y"),
        **{label: partial(method, X, y, X[:1]) for label, method in FOR_A_COMMITTEE.items()},
        "predict": partial(ea.fit_scorecard(table, target="y").predict, X),
    }
    for label, call in calls.items():
        print(f"1M × 30, {label}: {seconds(call):.2f} s", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--ebm", type=Path, help="the file that keeps EBM's figures")
    methods = [*FOR_ACCURACY, *FOR_A_COMMITTEE, "large"]
    parser.add_argument("--only", nargs="+", choices=methods, default=methods)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    tables = dict(public_tables(arguments.folder))
    binary = {name: table for name, table in tables.items() if table["y"].nunique() == 2}

    def figures(methods, tables):
        return {
            (name, label): measured(method, table)
            for name, table in tables.items()
            for label, method in methods.items()
            if label in arguments.only
        }

    of_ebm = ebm_figures(tables, arguments.ebm) if arguments.ebm else {}
    if found := figures(FOR_ACCURACY, tables) | of_ebm:
        show("For accuracy", found)
    if found := figures(FOR_A_COMMITTEE, binary):
        show("For a committee", found)
    if "large" in arguments.only:
        show_large()


if __name__ == "__main__":
    main()
