"""Held-out AUC and log-loss of one standardised logistic regression over each encoder.

    python benchmarks/quality.py FOLDER

FOLDER holds `<name>.parquet` tables and an `index.csv` with the columns `name` and `target`.
"""

import argparse
import logging
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from optbinning import OptimalBinning
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder
from workloads import public_tables

import entropy_assets as ea

FOLDS = 4
TREES = {
    "n_estimators": 200,
    "learning_rate": 0.03,
    "num_leaves": 15,
    "verbose": -1,
    "random_state": 0,
}


def text_columns(X):
    return [name for name in X if not pd.api.types.is_numeric_dtype(X[name])]


def regression(train, y, test):
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))
    return model.fit(np.asarray(train, float), y).predict_proba(np.asarray(test, float))


def ours(X, y, X_test, **options):
    emap, train = ea.fit_encode(X.assign(_class=y), target="_class", **options)
    return regression(train[emap.feature_names], y, ea.encode(emap, X_test))


def binned(X, targets, X_test, binning, metric):
    """Column by column, because BinningProcess fails on a table with a pure or empty column."""
    text, train, test = text_columns(X), [], []
    for y in targets:
        for name in X.dropna(axis=1, how="all"):
            stored, kind = (object, "categorical") if name in text else (float, "numerical")
            fitted, new = (rows[name].to_numpy(stored, na_value=np.nan) for rows in (X, X_test))
            bins = binning(dtype=kind).fit(fitted, y)
            for parts, values in ((train, fitted), (test, new)):
                parts.append(bins.transform(values, metric=metric, metric_missing="empirical"))
    return np.column_stack(train), np.column_stack(test)


def optbinning(X, y, X_test):
    classes = np.unique(y)
    targets = [(y == own).astype(int) for own in (classes if len(classes) > 2 else classes[1:])]
    train, test = binned(X, targets, X_test, OptimalBinning, "woe")
    return regression(train, y, test)


def imputed_and_encoded(X, y, X_test, encoder):
    text = text_columns(X)
    steps = make_column_transformer(
        (encoder, text),
        (
            SimpleImputer(strategy="median", add_indicator=True),
            [name for name in X if name not in text],
        ),
        sparse_threshold=0,
    )
    X, X_test = (
        rows.astype(dict.fromkeys(text, object)).fillna(dict.fromkeys(text, "(missing)"))
        for rows in (X, X_test)
    )
    return steps.fit_transform(X, y), steps.transform(X_test)


def scikit_learn(X, y, X_test, encoder):
    train, test = imputed_and_encoded(X, y, X_test, encoder())
    return regression(train, y, test)


def with_categories(X, X_test):
    types = {name: pd.CategoricalDtype(X[name].dropna().unique()) for name in text_columns(X)}
    return (
        rows.assign(
            **{
                name: rows[name].where(rows[name].isin(t.categories)).astype(t)
                for name, t in types.items()
            }
        ).set_axis(range(X.shape[1]), axis=1)
        for rows in (X, X_test)
    )


def lightgbm(X, y, X_test):
    X, X_test = with_categories(X, X_test)
    return LGBMClassifier(**TREES).fit(X, y).predict_proba(X_test)


METHODS = {
    "entropy-assets": ours,
    "interactions": partial(ours, interactions="auto"),
    "WoE alone": partial(ours, outputs=["woe"]),
    "scorecard": partial(ours, preset="scorecard"),
    "entropy alone": partial(ours, outputs=["entropy"]),
    "optbinning": optbinning,
    "TargetEncoder": partial(
        scikit_learn,
        encoder=partial(TargetEncoder, cv=StratifiedKFold(5, shuffle=True, random_state=0)),
    ),
    "one-hot": partial(scikit_learn, encoder=partial(OneHotEncoder, handle_unknown="ignore")),
    "LightGBM": lightgbm,
}


def held_out(method, table, seed=0):
    """Mean AUC (each class that a fold holds against the rest) and mean log-loss."""
    X, y, scores = table.drop(columns="y"), pd.factorize(table["y"], sort=True)[0], []
    for train, test in StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(X, y):
        predicted = method(X.iloc[train], y[train], X.iloc[test])
        classes = np.unique(y[train])
        aucs = [
            roc_auc_score(y[test] == c, predicted[:, at])
            for at, c in enumerate(classes)
            if c in y[test]
        ]
        scores.append((np.mean(aucs), log_loss(y[test], predicted, labels=classes)))
    return np.mean(scores, axis=0)


def groups_of(table):
    """On all rows, over the columns that have several groups, leaving out missing on its own."""
    groups = ea.fit(table, target="y").to_frame().query("group > 0")
    sizes = groups["rows"].groupby(groups["column"]).filter(lambda own: len(own) > 1) / len(table)
    counts = groups["column"][sizes.index].value_counts()
    return {
        "columns": len(counts),
        "groups": len(sizes),
        "most in a column": counts.max(),
        "under 1%": (sizes < 0.01).sum(),
        "least, %": 100 * sizes.min(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--seeds", type=int, nargs="+", default=[0, 1, 2], help="each shuffles the held-out folds"
    )
    parser.add_argument(
        "--only", nargs="+", choices=METHODS, default=list(METHODS), help="the encoders to run"
    )
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    scores = {
        (name, label): np.mean([held_out(method, table, seed) for seed in arguments.seeds], axis=0)
        for name, table in public_tables(arguments.folder)
        for label, method in METHODS.items()
        if label in arguments.only
    }
    results = pd.DataFrame(scores, index=["AUC", "log-loss"]).T
    for metric in results:
        table = results[metric].unstack(sort=False)
        table.loc["mean"] = table.mean()
        print(f"\n{metric}\n{table.to_string(float_format='{:.4f}'.format)}")
    groups = {name: groups_of(table) for name, table in public_tables(arguments.folder)}
    print(f"\nGroups\n{pd.DataFrame(groups).T.to_string(float_format='{:.3g}'.format)}")


if __name__ == "__main__":
    main()
