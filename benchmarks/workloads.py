"""Seeded tables to time."""

import numpy as np
import pandas as pd
from scipy.special import expit

LEVELS = (2, 3, 5, 8, 12, 20, 40, 100, 400, 1500)


def mixed(rows, numeric=20, levels=LEVELS, classes=2, seed=0, skewed=False):
    """Numeric columns (normal, skewed, integer, counts; 2–20% missing), text and the target `y`.

    With no `classes`, the target is a skewed amount.
    Levels are equally common or, if `skewed`, as words are: the nth has 1/n of the first's rows.
    """
    random = np.random.default_rng(seed)
    columns, score = {}, np.zeros(rows)
    weight = 1.5 / np.sqrt(numeric + len(levels))
    for at in range(numeric):
        z = random.normal(size=rows)
        values = (z, np.exp(z), np.round(40 + 12 * z), random.poisson(np.exp(z / 2)).astype(float))[
            at % 4
        ]
        columns[f"n{at}"] = np.where(
            random.random(rows) < 0.02 + 0.18 * (at % 20) / 19, np.nan, values
        )
        score += weight * (z, np.abs(z), 0 * z)[at % 3]
    for at, count in enumerate(levels):
        codes = random.integers(count, size=rows)
        if skewed:
            shares = 1 / np.arange(1, count + 1)
            codes = random.choice(count, rows, p=shares / shares.sum())
        columns[f"t{at}"] = pd.array(
            [f"level {level}" for level in range(count)], dtype="str"
        ).take(codes)
        score += weight * np.random.default_rng(at).normal(size=count)[codes]
    score -= score.mean()
    if classes == 2:
        return pd.DataFrame(
            columns | {"y": (random.random(rows) < expit(score - 1.5)).astype(np.int64)}
        )
    noisy = score + random.logistic(size=rows)
    if not classes:
        return pd.DataFrame(columns | {"y": (1000 * np.exp(noisy / 2)).round(2)})
    return pd.DataFrame(
        columns | {"y": np.searchsorted(np.quantile(noisy, np.arange(1, classes) / classes), noisy)}
    )


def snapshots(customers, months):
    """The main table, month by month. Every other column is fixed for each `customer`."""
    table = mixed(customers * months, seed=3)
    owner = np.tile(np.arange(customers), months)
    fixed = {name: table[name].array.take(owner) for name in table.columns[::2]}
    return table.assign(**fixed, customer=owner)


def public_tables(folder):
    """Each table that the folder's index.csv lists, by name, with its target renamed to `y`."""
    for entry in pd.read_csv(folder / "index.csv").itertuples():
        table = pd.read_parquet(folder / f"{entry.name}.parquet")
        table = table.rename(columns={"y": "y_", entry.target: "y"})
        yield entry.name, table.dropna(subset="y").reset_index(drop=True)
