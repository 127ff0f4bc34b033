"""A table of what SQL engines tend to get wrong, and options that reach every kind of lookup."""

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.special import expit

from tests.examples import draw

NAME = 'it\'s "a" `b` \\ %s\n?'
LEVELS = ["O'Neil", "back\\slash\\", '"quoted"', "{{ x }} ${y}", "Ñandú", "--", "007", "plain"]
OPTIONS = {
    "target": "y",
    "keys": ["id"],
    "outputs": ["entropy", "woe", "group", "probability", "imputed"],
    "interactions": [["amount", NAME]],
    "columns": {
        "count": {"special": {"refused": [-999, -998]}},
        "narrow": {"cuts": [0.1, 0.3, 0.7]},
        "halved": {"cuts": "median"},
        NAME: {"special": ["no file"]},
        "code": {"kind": "categorical"},
    },
}


def awkward(rows=3000, seed=0, classes=2):
    """As Arrow, in which NaN and null are different things."""
    random = np.random.default_rng(seed)
    z = random.normal(size=(10, rows))

    def sometimes(values, share=0.06):
        return pa.array(values, mask=random.random(rows) < share)

    amount = np.where(
        random.random(rows) < 0.04, random.choice([np.nan, np.inf, -np.inf], rows), np.exp(z[0])
    )
    level = np.array([*LEVELS, "no file", " ", "PLAIN "])[
        np.digitize(z[1], np.linspace(-1.2, 1.8, 10))
    ]
    y = draw(random, expit(z.sum(axis=0) / 2 + z[0] * (z[1] > 0)))
    return pa.table(
        {
            "id": np.arange(rows),
            "amount": sometimes(amount),
            NAME: sometimes(level),
            "count": sometimes(
                np.where(z[2] > 1.5, -999 + (z[2] > 2), np.round(3 * z[2])).astype(np.int32)
            ),
            "narrow": expit(z[3]).round(1).astype(np.float32),
            "halved": z[4],
            "vast": 2**53 + np.round(2 * z[5]).astype(np.int64),
            "day": sometimes(
                np.datetime64("2026-01-01") + np.round(40 * z[6]).astype(int).astype("m8[D]")
            ),
            "flag": sometimes(z[7] > 0),
            "code": np.round(z[8]).astype(np.int64),
            "branch": [f"b{at}" for at in np.round(30 * z[9]).astype(int)],
            "y": sometimes(y * (1 + (classes == 3) * (z[3] > 0)), 0.02),
        }
    )


def new_rows(emap):
    """More such rows, with values on every cut, unseen levels, and nulls where the fit met none."""
    table = awkward(400, seed=1).to_pydict()
    for name in ("amount", "halved", "narrow"):
        cuts = emap.column(name).cuts
        table[name][: len(cuts)] = map(float, cuts)
    for name, value in {
        NAME: "new",
        "code": 99,
        "branch": "B1\t",
        "halved": None,
        "vast": None,
    }.items():
        table[name][20] = value
    table[NAME][21:23] = "7", "no\u00a0file"
    return pa.table(table, schema=awkward(5).schema).drop_columns("y")


def assert_same(found, expected):
    """Row by row and exactly, whatever order and types an engine returns."""
    found, expected = (frame.sort_values("id", ignore_index=True) for frame in (found, expected))
    assert list(found) == list(expected)
    for name in expected:
        own, wanted = found[name], expected[name]
        if name == "day__imputed":
            own, wanted = pd.to_datetime(own, format="ISO8601"), pd.to_datetime(wanted)
        assert ((own == wanted) | (own.isna() & wanted.isna())).all(), name
