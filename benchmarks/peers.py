"""Each encoder behind the same two functions, from frame to frame, with one output a column."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
from fastbinning import CategoricalBinning, NumericalBinning
from optbinning import BinningProcess, OptimalBinning
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, TargetEncoder

import entropy_assets as ea

THREADS = 2
ROWS_WORTH_THREADS = 5_000


def text_columns(table):
    return [name for name in table if name.startswith("t")]


def by_name(work, names, rows):
    """On threads where they are quicker."""
    if rows < ROWS_WORTH_THREADS:
        return {name: work(name) for name in names}
    with ThreadPoolExecutor(THREADS) as pool:
        return dict(zip(names, pool.map(work, names), strict=True))


class Ours:
    def fit(self, table):
        self.emap = ea.fit(table, target="y", outputs="woe")
        return self

    def encode(self, table):
        return ea.encode(self.emap, table)

    def fit_encode(self, table):
        return ea.fit_encode(table, target="y", outputs="woe")[1]


class Optbinning:
    def fit(self, table):
        X, y = table.drop(columns="y"), table["y"].to_numpy()
        text = text_columns(X)
        if (
            y.max() > 1
        ):  # its multiclass binning takes numbers only, so text goes one class against the rest
            for name in text:
                for positive in np.unique(y):
                    OptimalBinning(dtype="categorical").fit(X[name].to_numpy(object), y == positive)
            X, text = X.drop(columns=text), []
        self.process = BinningProcess(
            list(X), categorical_variables=text or None, n_jobs=THREADS
        ).fit(X, y)
        return self

    def encode(self, table):
        return self.process.transform(table, metric="woe", metric_missing="empirical")


class OursContinuous:
    def fit(self, table):
        return ea.fit(table, target="y", target_kind="continuous", outputs="mean")


class OptbinningContinuous:
    def fit(self, table):
        X = table.drop(columns="y")
        process = BinningProcess(list(X), categorical_variables=text_columns(X), n_jobs=THREADS)
        return process.fit(X, table["y"].to_numpy())


class Fastbinning:
    """It takes text as integer codes only. Arrow makes those fastest, on shared threads."""

    def fit(self, table):
        y = table["y"].to_numpy(np.int32)

        def one(name):
            if name not in text_columns(table):
                binning = NumericalBinning(10, 0.02, 0.5)
                binning.fit(table[name].to_numpy(), y)
                return binning, None
            codes, levels = pd.factorize(table[name])
            binning = CategoricalBinning(10, 0.02, 0.5)
            binning.fit(codes.astype(np.int32), y)
            return binning, levels

        names = [name for name in table if name != "y"]
        self.fitted = by_name(one, names, len(table))
        return self

    def encode(self, table):
        def one(name):
            binning, levels = self.fitted[name]
            if levels is None:
                return binning.transform(table[name].to_numpy())
            codes, found = pd.factorize(table[name])
            return binning.transform(levels.get_indexer(found).astype(np.int32)[codes])

        return pd.DataFrame(by_name(one, self.fitted, len(table)), copy=False)


class TargetEncoded:
    def fit_encode(self, table):
        X, text = table.drop(columns="y"), text_columns(table)
        bins = make_pipeline(
            SimpleImputer(strategy="constant", fill_value=-99),
            KBinsDiscretizer(16, encode="ordinal"),
        )
        columns = make_column_transformer(
            (bins, [name for name in X if name not in text]), remainder="passthrough"
        )
        steps = make_pipeline(columns, TargetEncoder(cv=KFold(5))).set_output(transform="pandas")
        return steps.fit_transform(X, table["y"])
