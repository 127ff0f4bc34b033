import numpy as np
import pandas as pd
import pytest
from scipy import stats

import entropy_assets as ea
from entropy_assets.demo import synthetic_loans, synthetic_snapshots
from tests.examples import LOANS, TEXTBOOK, from_counts, panel

FITTED = {"a": (360, 40), "b": (200, 200), None: (20, 180)}


@pytest.fixture(scope="module")
def emap():
    return ea.fit(from_counts(FITTED), target="y", **TEXTBOOK)


def test_psi_shares_and_entropy_changes_agree_with_the_formulas(emap):
    batch = from_counts({"a": (50, 50), "b": (100, 100), None: (60, 540), "new": (50, 50)})
    (row,) = ea.drift(emap, batch).itertuples()
    old, new = np.array([0.4, 0.4, 0.2, 0]), np.array([0.1, 0.2, 0.6, 0.1])
    assert row.psi == pytest.approx(((new - old) * np.log(new / np.maximum(old, 1e-4))).sum())
    assert (row.unseen_share, row.missing_share, row.fitted_missing_share) == pytest.approx(
        (0.1, 0.6, 0.2)
    )
    groups = ea.drift(emap, batch, by="group")
    assert groups["label"].tolist() == ["a", "b", "(missing)", "(unseen)"]
    assert groups["entropy_change"][:3].tolist() == pytest.approx(
        [np.log(2) - stats.entropy([9, 1]), 0, 0]
    )


def test_the_training_rows_have_not_drifted(loans):
    options = {"interactions": [["age", "income"]], "weight": "lucky_number", **LOANS}
    table = loans.assign(lucky_number=loans["lucky_number"] + 1)
    drift = ea.drift(ea.fit(table, **options), table)
    assert drift[["psi", "unseen_share", "collapse", "entropy_change"]].to_numpy() == pytest.approx(
        0, abs=1e-8
    )
    assert drift["gain_kept"].dropna().to_numpy() == pytest.approx(1)


def test_gain_kept_ignores_a_new_class_mix_and_sees_a_reversal(emap):
    rarer = {level: (2 * good, bad) for level, (good, bad) in FITTED.items()}
    flipped = {level: counts[::-1] for level, counts in FITTED.items()}
    expected = ea.rank(from_counts(rarer), target="y", **TEXTBOOK)["information_gain"][0]
    assert ea.drift(emap, from_counts(rarer))["information_gain"][0] == pytest.approx(expected)
    assert ea.drift(emap, from_counts(flipped))["gain_kept"][0] < 0
    assert ea.drift(emap, from_counts(flipped).drop(columns="y"))["gain_kept"].isna().all()


def test_the_signal_is_not_called_checked_without_labels(emap):
    def last_check(rows):
        return ea.check_drift(ea.drift(emap, rows)).to_frame().iloc[-1]

    assert last_check(from_counts(FITTED))["verdict"] == "passed"
    unlabelled = last_check(from_counts(FITTED).drop(columns="y"))
    assert unlabelled[["verdict", "message"]].tolist() == [
        "not checked",
        "The batch has no labels.",
    ]


@pytest.mark.parametrize("unseen", ["prior", "missing"])
def test_half_a_batch_unseen_is_heavy_drift(unseen):
    emap = ea.fit(from_counts(FITTED), target="y", unseen=unseen)
    assert ea.drift(emap, from_counts(FITTED | {"new": (500, 500)}))["psi"][0] > 4


@pytest.mark.parametrize(
    ("values", "stops"),
    [
        ([None] * 50, True),
        (["new"] * 50, True),
        ([None, "new"] * 25, True),
        ([None], False),
        (["new"] * 30 + ["a"] * 20, False),
    ],
)
def test_only_a_collapse_stops_by_default(emap, values, stops):
    drift = ea.drift(emap, pd.DataFrame({"x": values}))
    assert [result.columns for result in ea.check_drift(drift).failures] == (
        [["x"]] if stops else []
    )
    assert ea.check_drift(drift, stop_on="population_stable").success == (len(values) == 1)


def test_a_batch_like_the_training_rows_raises_no_warning():
    drift = ea.drift(ea.fit(synthetic_loans(), **LOANS), synthetic_loans(5000, seed=3))
    assert ea.check_drift(drift).to_frame()["success"].all()


@pytest.mark.parametrize("rows", [5, 50, 200])
def test_small_unshifted_batches_raise_no_warning(rows):
    emap = ea.fit(synthetic_loans(), **LOANS)
    drifts = [ea.drift(emap, synthetic_loans(rows, seed=seed)) for seed in range(1, 11)]
    assert rows > 50 or sum(drift["psi"].max() > 0.25 for drift in drifts) >= 8
    assert all(own.success for drift in drifts for own in ea.check_drift(drift).results)


def test_a_column_that_has_died_warns_in_a_quarter_of_snapshots():
    table = synthetic_snapshots()
    emap = ea.fit(table, target="churn", entity="customer_id", time="month", label_delay="6 months")
    batch = table[table["month"].between("2025-04-01", "2025-06-30")]
    assert ea.check_drift(ea.drift(emap, batch)).to_frame()["success"].all()
    dead = batch.assign(gigabytes=batch["gigabytes"].sample(frac=1, random_state=0).to_numpy())
    (failed,) = (own for own in ea.check_drift(ea.drift(emap, dead)).results if not own.success)
    assert (failed.name, [own.column for own in failed.faults]) == ("signal_kept", ["gigabytes"])


def test_a_clear_shift_warns_even_in_a_small_batch(loans):
    batch = synthetic_loans(50, seed=1).assign(age=19)
    batch.loc[:19, ["purpose", "debt_ratio"]] = "boat", np.nan
    results = ea.check_drift(ea.drift(ea.fit(loans, **LOANS), batch)).results
    warned = {own.name: own.columns for own in results}
    assert "age" in warned["population_stable"]
    assert (warned["few_unseen"], warned["missing_stable"]) == (["purpose"], ["debt_ratio"])


def test_a_batch_of_few_customers_is_small_however_many_rows_they_have():
    emap = ea.fit(panel(), target="y", entity="customer_id", time="month")
    drifts = [ea.drift(emap, panel(30, seed=seed)) for seed in range(1, 6)]
    assert sum(drift["psi"].max() > 0.25 for drift in drifts) >= 3
    assert not any(own.faults for drift in drifts for own in ea.check_drift(drift).results)
