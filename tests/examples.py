"""Small tables with known answers."""

import io

import numpy as np
import pandas as pd

TEXTBOOK = {"merge": "none", "smoothing": 0, "min_group_share": 0}
LOANS = {"target": "bad", "keys": "loan_id"}
LOSSES = {"target": "loss", "keys": "id"}


def from_counts(counts, name="x"):
    """`{value: (rows of class 0, rows of class 1, ...)}` as a table with the target `y`."""
    cells = [
        (value, y) for value, row in counts.items() for y, n in enumerate(row) for _ in range(n)
    ]
    return pd.DataFrame(cells, columns=[name, "y"])


def draw(random, probability):
    return (random.random(len(probability)) < probability).astype(int)


def draw_classes(random, shares):
    return (random.random((len(shares), 1)) > np.cumsum(shares, axis=1)[:, :-1]).sum(axis=1)


def partition(emap, name="x"):
    return {frozenset(group.levels) for group in emap.column(name).groups if group.levels}


def motogp():
    rows = """piloto,continente,circuito,gana
Jorge Lorenzo,Europa,Jerez,No
Jorge Lorenzo,Europa,Motorland Aragón,No
Jorge Lorenzo,Europa,Jerez,Si
Jorge Lorenzo,América,Las Américas,No
Jorge Lorenzo,Europa,Le Mans,Si
Jorge Lorenzo,Europa,Mugello,No
Jorge Lorenzo,Asia,Motegui,Si
Jorge Lorenzo,Asia,Sepang,No
Marc Márquez,Asia,Motegui,Si
Marc Márquez,Europa,Mugello,Si
Marc Márquez,Europa,Le Mans,No
Marc Márquez,Asia,Sepang,No
Marc Márquez,América,Termas de Río Hondo,Si
Marc Márquez,Europa,Ricardo Tormo,No
Marc Márquez,Europa,Jerez,Si
Marc Márquez,América,Termas de Río Hondo,No
Marc Márquez,Europa,Motorland Aragón,Si"""
    return pd.read_csv(io.StringIO(rows))


def panel(customers=3000, months=12, seed=0, noise=3):
    """Each customer's label and columns stay fixed, but for `free`. Only `driver` tells."""
    random = np.random.default_rng(seed)
    driver = random.normal(size=customers)
    fixed = pd.DataFrame(
        {
            "customer_id": np.arange(customers) + seed * 10**6,
            "driver": driver,
            "employer": [f"firm {at}" for at in random.integers(800, size=customers)],
            **{f"noise{at}": random.normal(size=customers) for at in range(noise)},
            "y": draw(random, 1 / (1 + np.exp(1 - 0.9 * driver))),
        }
    )
    table = fixed.loc[fixed.index.repeat(months)].reset_index(drop=True)
    ends = pd.date_range("2025-01-31", periods=months, freq="ME")
    return table.assign(month=np.tile(ends, customers), free=random.normal(size=len(table)))


def groups_by_column(emap):
    return {column.name: len(column.groups) for column in emap.columns}


def stepped(values, middle):
    """A table whose label is 1 in nine of ten rows above `middle`, and in one of ten up to it."""
    values = pd.Series(values)
    return pd.DataFrame(
        {"x": values, "y": ((values > middle) ^ (values.index % 10 == 0)).astype(int)}
    )


def saved(table, folder, name="t.csv"):
    table.to_csv(folder / name, index=False)
    return folder / name


def losses(rows=4000, seed=0):
    """`loss` rises with `x`, and differs by `kind`, by `zip` and where `x` is missing."""
    random = np.random.default_rng(seed)
    x, kind, zips = random.normal(size=rows), *(random.integers(n, size=rows) for n in (4, 90))
    is_missing = random.random(rows) < 0.1
    level = np.where(is_missing, 1, 0.6 * x) + 0.4 * (kind > 1) + 0.5 * np.sin(zips)
    return pd.DataFrame(
        {
            "id": np.arange(rows) + seed * 10**6,
            "x": np.where(is_missing, np.nan, x),
            "kind": np.array(list("abcd"))[kind],
            "zip": [f"z{own}" for own in zips],
            "noise": random.normal(size=rows),
            "loss": (1000 * np.exp(level + 0.5 * random.normal(size=rows))).round(2),
        }
    )
