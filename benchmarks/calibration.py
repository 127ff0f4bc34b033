"""How often noise passes the test for signal, and real effects are kept, on customers' snapshots.

Each customer's label and each noise column share a latent part over its rows, with the given
correlation. "Uneven" customers have from 1 to 36 rows.
"""

import argparse
import logging

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

import entropy_assets as ea

CUSTOMERS = 1500
EVENT_RATE = 0.2
COLUMNS_OF_A_KIND = 25
KINDS = ("number", "flag", "8 levels", "300 levels")


def snapshots(seed: int, rows: int | str, correlation: float) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    sizes = random.integers(1, 37, CUSTOMERS) if rows == "uneven" else np.full(CUSTOMERS, rows)
    owner = np.repeat(np.arange(CUSTOMERS), sizes)

    def latent(shared: float = correlation) -> np.ndarray:
        own = random.normal(size=CUSTOMERS)[owner]
        return shared**0.5 * own + (1 - shared) ** 0.5 * random.normal(size=len(owner))

    def levels(number: int) -> pd.Categorical:
        codes = (ndtr(latent()) * number).astype(int)
        return pd.Categorical.from_codes(codes, [f"level {at}" for at in range(number)])

    makers = (latent, lambda: latent() > 1, lambda: levels(8), lambda: levels(300))
    table = {
        f"{kind} {at}": make()
        for kind, make in zip(KINDS, makers, strict=True)
        for at in range(COLUMNS_OF_A_KIND)
    }
    # Each effect is about five standard errors: of the customers, or of the rows.
    between, within = latent(1), latent(0)
    risk = latent() + 7 * (between / CUSTOMERS**0.5 + within / len(owner) ** 0.5)
    real = {"between": between, "within": within}
    return pd.DataFrame({"customer": owner, "bad": risk > ndtri(1 - EVENT_RATE), **table, **real})


def split_shares(table: pd.DataFrame, **options) -> pd.Series:
    groups = ea.fit(table, target="bad", **options).summary().set_index("column")["groups"]
    return (groups > 1).groupby(groups.index.str.replace(r" \d+$", "", regex=True)).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=20, help="for each row of the result")
    tables = parser.parse_args().tables
    logging.disable(logging.WARNING)
    print(
        "| rows each | correlation |",
        *(f"{name} |" for name in (*KINDS, "between", "within")),
        "all noise, no `entity` |",
    )
    print("|" + " --- |" * 9)
    for rows in (1, 3, 12, 36, "uneven"):
        for correlation in (0,) if rows == 1 else (0, 0.3, 0.7, 1):
            drawn = [snapshots(seed, rows, correlation) for seed in range(tables)]
            found = sum(split_shares(own, entity="customer") for own in drawn) / tables
            # A row's number as its entity has every row count.
            alone = [own.assign(customer=own.index) for own in drawn[:4]]
            naive = sum(split_shares(own, entity="customer") for own in alone) / len(alone)
            shares = [*found[[*KINDS, "between", "within"]], naive[list(KINDS)].mean()]
            print(
                f"| {rows} | {correlation} |", *(f"{share:.1%} |" for share in shares), flush=True
            )


if __name__ == "__main__":
    main()
