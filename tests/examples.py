"""Small tables with known answers."""

import io

import numpy as np
import pandas as pd

TEXTBOOK = {"merge": "none", "smoothing": 0, "min_group_share": 0}
LOANS = {"target": "bad", "keys": "loan_id"}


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
