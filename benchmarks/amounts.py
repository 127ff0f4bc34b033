"""Held-out R² of one standardised ridge regression over each encoder, for continuous targets.

    python benchmarks/amounts.py FOLDER

FOLDER holds `<name>.parquet` tables and an `index.csv` with the columns `name` and `target`.
"""

import argparse
import logging
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from optbinning import ContinuousOptimalBinning
from quality import FOLDS, TREES, binned, imputed_and_encoded, with_categories
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder
from workloads import public_tables

import entropy_assets as ea


def ridge(train, test, y):
    model = make_pipeline(StandardScaler(), Ridge())
    return model.fit(np.asarray(train, float), y).predict(np.asarray(test, float))


def ours(X, y, X_test, **options):
    emap, train = ea.fit_encode(X.assign(_y=y), target="_y", target_kind="continuous", **options)
    return ridge(train[emap.feature_names], ea.encode(emap, X_test), y)


def optbinning(X, y, X_test):
    return ridge(*binned(X, [y], X_test, ContinuousOptimalBinning, "mean"), y)


def target_encoder(X, y, X_test):
    encoder = TargetEncoder(target_type="continuous", cv=KFold(5, shuffle=True, random_state=0))
    return ridge(*imputed_and_encoded(X, y, X_test, encoder), y)


def lightgbm(X, y, X_test):
    X, X_test = with_categories(X, X_test)
    return LGBMRegressor(**TREES).fit(X, y).predict(X_test)


METHODS = {
    "entropy-assets": ours,
    "mean alone": partial(ours, outputs="mean"),
    "ten bands": partial(ours, target_bands=10),
    "optbinning": optbinning,
    "TargetEncoder": target_encoder,
    "LightGBM": lightgbm,
}


def held_out(method, table, seed):
    X, y = table.drop(columns="y"), table["y"].to_numpy(float)
    return np.mean(
        [
            r2_score(y[test], method(X.iloc[train], y[train], X.iloc[test]))
            for train, test in KFold(FOLDS, shuffle=True, random_state=seed).split(X)
        ]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--only", nargs="+", choices=METHODS, default=list(METHODS))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    scores = {
        name: {
            label: np.mean([held_out(METHODS[label], table, seed) for seed in arguments.seeds])
            for label in arguments.only
        }
        for name, table in public_tables(arguments.folder)
    }
    results = pd.DataFrame(scores).T
    results.loc["mean"] = results.mean()
    print(results.to_string(float_format="{:.4f}".format))


if __name__ == "__main__":
    main()
