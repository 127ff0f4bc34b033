"""Synthetic tables: a loan book with every kind of column, its losses, and subscribers by month."""

import numpy as np
import pandas as pd
import scipy

TARGET = "bad"
KEY = "loan_id"

_PURPOSE_RISK = {
    "car": -0.3,
    "home": -0.3,
    "education": 0,
    "holiday": 0,
    "medical": 0.4,
    "business": 0.8,
}


def synthetic_loans(rows: int = 20_000, seed: int = 0) -> pd.DataFrame:
    """No row describes a real person. `favourite_colour` and `lucky_number` are pure noise."""
    random = np.random.default_rng(seed)
    age = random.integers(18, 76, rows)
    income = random.lognormal(10.5, 0.5, rows).round(-1)
    debt_ratio = random.beta(2, 5, rows).round(4)
    late_payments = random.poisson(0.5, rows)
    purpose = random.integers(len(_PURPOSE_RISK), size=rows)
    owns_home = random.random(rows) < 0.45
    branch = random.integers(200, size=rows)
    days_open = random.integers(3650, size=rows)
    income_withheld = random.random(rows) < 0.12
    risk = (
        -2.6
        + 0.0012 * (age - 50) ** 2
        - 0.8 * np.log(income / 36_000)
        + 3.0 * np.maximum(debt_ratio - 0.3, 0)
        + 0.6 * late_payments
        + np.array(list(_PURPOSE_RISK.values()))[purpose]
        - 0.5 * owns_home
        + np.random.default_rng(0).normal(0, 0.5, 200)[branch]  # the same branches under every seed
        - 0.5 * (days_open / 3650 - 0.5)
        + 1.7 * income_withheld
    )
    return pd.DataFrame(
        {
            KEY: [f"SYNTH-{seed}-{row:06d}" for row in range(rows)],
            "age": age,
            "income": np.where(income_withheld, np.nan, income),
            "debt_ratio": np.where(random.random(rows) < 0.05, np.nan, debt_ratio),
            "late_payments": late_payments,
            "customer_since": pd.Timestamp("2025-12-31") - pd.to_timedelta(days_open, unit="D"),
            "owns_home": np.where(owns_home, "yes", "no"),
            "purpose": pd.Series(np.array(list(_PURPOSE_RISK))[purpose]).mask(
                random.random(rows) < 0.03
            ),
            "branch": [f"B{number:03d}" for number in branch],
            "favourite_colour": random.choice(["red", "green", "blue", "yellow"], rows),
            "lucky_number": random.integers(1000, size=rows),
            TARGET: (random.random(rows) < scipy.special.expit(risk)).astype(int),
        }
    )


def synthetic_losses(rows: int = 5000, seed: int = 0) -> pd.DataFrame:
    """Loans in default. `lgd` is the share that was lost, which is often none or all of it."""
    random = np.random.default_rng(seed)
    collateral = random.choice(3, rows, p=[0.3, 0.3, 0.4])
    cover = random.lognormal(-0.3, 0.5, rows).round(2)
    months = random.integers(1, 85, rows)
    recovered = np.array([0.7, 0.4, 0])[collateral] * cover + 0.003 * months
    return pd.DataFrame(
        {
            KEY: [f"SYNTH-{seed}-{row:06d}" for row in range(rows)],
            "collateral": np.array(["house", "car", "none"])[collateral],
            "cover": np.where(collateral == 2, np.nan, cover),
            "months_paid": months,
            "lucky_number": random.integers(1000, size=rows),
            "lgd": random.normal(0.85 - recovered, 0.35).clip(0, 1).round(4),
        }
    )


def synthetic_snapshots(customers: int = 3000, months: int = 24, seed: int = 0) -> pd.DataFrame:
    """A row for each subscriber at each month's end from January 2024, until it leaves.

    `churn` says that it left within three months, and so is too low in the last three. `employer`
    and `address_years` are noise. Support calls stop telling anything after a year and a half.
    """
    random = np.random.default_rng(seed)
    shape, month = (customers, months), np.arange(months)
    joined = random.integers(-months, months, customers)[:, None]
    plan = random.choice(3, (customers, 1), p=[0.5, 0.3, 0.2])
    keenness = random.normal(size=(customers, 1))
    usage = keenness + random.normal(0, 0.5, shape)
    calls = random.poisson(np.exp(random.normal(-0.7, 0.7, (customers, 1))), shape)
    odds = -3.4 - 0.6 * plan - 0.6 * keenness + 0.45 * calls * (month < 18)
    leaves = (random.random(shape) < scipy.special.expit(odds)) & (month >= joined)
    last = np.where(leaves[:, :-1].any(axis=1), leaves.argmax(axis=1), np.inf)[:, None]
    who, when = np.nonzero((month >= joined) & (month <= last))
    return pd.DataFrame(
        {
            "customer_id": who + 1,
            "month": pd.date_range("2024-01-31", periods=months, freq="ME")[when],
            "plan": np.array(["monthly", "one year", "two years"])[plan[who, 0]],
            "gigabytes": np.exp(2 + usage[who, when] / 2).round(1),
            "support_calls": calls[who, when],
            "employer": [f"employer {at}" for at in random.integers(400, size=customers)[who]],
            "address_years": random.exponential(6, customers).round(1)[who],
            "churn": (last[who, 0] - when < 3).astype(int),
        }
    )
