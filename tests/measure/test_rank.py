"""Ranking and selection."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import mutual_info_score

import entropy_assets as ea
from tests.examples import LOANS, TEXTBOOK, from_counts, motogp, panel


def test_the_worked_example():
    ranking = ea.rank(motogp(), target="gana", **TEXTBOOK).set_index("column")
    expected = {
        "circuito": [0.2529031394192359, 0.11762607230218552, 0.18454440599769317],
        "piloto": [0.016406660285367303, 0.023729069682485355, 0.016243752402921918],
        "continente": [0.008262958045137658, 0.00861899260410146, 0.008073817762399016],
    }
    assert list(ranking.index) == list(expected)
    measures = ranking[["information_gain", "gain_ratio", "gini_gain"]].to_numpy()
    assert measures == pytest.approx(np.array(list(expected.values())), abs=1e-15)
    assert ranking["p_value"].round(3).tolist() == [0.614, 0.457, 0.871]


def test_conditional_entropy_is_weighted_by_size():
    ranking = ea.rank(from_counts({"a": (500, 499), "b": (0, 1)}), target="y", base=2, **TEXTBOOK)
    assert ranking["conditional_entropy"][0] == pytest.approx(0.9989992779302894, abs=1e-15)


@pytest.mark.parametrize("classes", [2, 3])
def test_measures_agree_with_the_encoded_groups(loans, classes):
    table = loans.assign(bad=loans["bad"] * (1 + (classes == 3) * (loans.index % 2)))
    y, ranking = table["bad"], ea.rank(table, **LOANS).set_index("column")
    emap, train = ea.fit_encode(table, outputs=["group", "woe", "probability"], **LOANS)
    groups = ea.encode(emap, table)
    for name in ("income", "purpose", "branch", "late_payments"):
        counts, row = pd.crosstab(groups[f"{name}__group"], y), ranking.loc[name]
        assert row["information_gain"] == pytest.approx(
            mutual_info_score(groups[f"{name}__group"], y)
        )
        assert row["split_information"] == pytest.approx(stats.entropy(counts.sum(axis=1)))
        assert row["p_value"] == pytest.approx(
            stats.chi2_contingency(counts, correction=False).pvalue
        )
        if classes == 2:
            good, bad = (counts / counts.sum()).to_numpy().T
            assert row["information_value"] == pytest.approx(
                ((bad - good) * np.log(bad / good)).sum()
            )
            p = train[f"{name}__probability"]
            prior = 1 / (1 + np.exp(train[f"{name}__woe"]) * (1 - p) / p)
            assert row["out_of_fold_gain"] == pytest.approx(
                np.log(np.where(y, p / prior, (1 - p) / (1 - prior))).mean()
            )


@pytest.mark.parametrize("options", [{}, TEXTBOOK, {"estimator": "neighbours"}], ids=str)
def test_an_identifier_does_not_rank_first(loans, options):
    ranking = ea.rank(loans, target="bad", **options)
    assert "loan_id" in ranking["column"].tolist()[-3 if "estimator" in options else -1 :]


def test_a_leak_is_marked(loans):
    leaky = loans.assign(written_off=loans["bad"] ^ (loans.index % 100 == 0))
    assert ea.rank(leaky, **LOANS).query("likely_leak")["column"].tolist() == ["written_off"]


def test_the_lifeboat_is_a_leak(public_data):
    ranking = ea.rank(public_data / "tables" / "titanic3.parquet", target="survived")
    assert ranking.query("likely_leak")["column"].tolist() == ["boat"]


def test_neighbours_rank_against_a_continuous_target(loans):
    table = loans.assign(
        limit=loans["age"] ** 2 + 100 * np.random.default_rng(0).normal(size=len(loans))
    )
    ranking = ea.rank(table, ea.Spec(outputs="woe"), target="limit", estimator="neighbours")
    assert ranking["column"][0] == "age"
    assert ea.rank(table, target="limit")["column"][0] == "age"


def test_selection_drops_the_weak_and_the_repeated_and_says_why(loans, tmp_path):
    table = loans.assign(income_in_cents=loans["income"] * 100)
    emap, train = ea.fit_encode(table, select_top=3, outputs="woe", **LOANS)
    ranking = ea.rank(table, **LOANS).sort_values("out_of_fold_gain", ascending=False)
    best = [name for name in ranking["column"] if name != "income_in_cents"][:3]
    assert {column.name for column in emap.columns} == set(best)
    assert train.shape[1] == 5
    assert len(emap.dropped) == 8
    assert "repeats 'income', which tells 100%" in emap.dropped["income_in_cents"]
    assert "outside the top 3" in emap.dropped["owns_home"]
    emap.save(tmp_path / "map.json")
    assert ea.EntropyMap.load(tmp_path / "map.json").dropped == emap.dropped
    assert list(ea.encode(emap, table[["loan_id", *best]])) == list(train.drop(columns="bad"))


def test_selection_by_threshold(loans):
    ranking = ea.rank(loans, select_min_gain=0.008, **LOANS)
    assert ((ranking["dropped"] == "") == (ranking["information_gain"] >= 0.008)).all()
    assert 0 < (ranking["dropped"] == "").sum() < 8
    with pytest.raises(ea.EntropyAssetsError, match="keeps no column"):
        ea.fit(loans, select_min_gain=1, **LOANS)


def test_the_profile_marks_identifiers_by_maximum_entropy_and_capacity(loans):
    table = loans.assign(serial=loans.index + 10_000, code=np.where(loans["bad"], "ab", "cd"))
    profile = ea.profile(table, target="bad").set_index("column")
    assert profile.query("identifier_like").index.tolist() == ["loan_id", "serial"]
    assert profile.loc["purpose", "max_entropy"] == pytest.approx(np.log(7))
    assert profile.loc["code", "capacity_bits"] == 4


def test_selection_by_information_value_and_correlation_gives_its_figures(loans):
    random = np.random.default_rng(0)
    loans = loans.assign(echo=-loans["income"] * random.lognormal(0, 0.2, len(loans)))
    options = {"target": "bad", "keys": "loan_id", "outputs": "woe"}
    whole = ea.fit(loans, **options)
    woe = ea.encode(whole, loans)
    correlation = woe["income__woe"].corr(woe["echo__woe"])
    limits = {"select_min_iv": 0.1, "max_redundancy": 1}
    dropped = ea.fit(loans, max_correlation=correlation - 0.01, **limits, **options).dropped
    (repeated,) = dropped.keys() & {"income", "echo"}
    assert f"{correlation:.2f}, is over max_correlation" in dropped[repeated]
    values = whole.to_frame().groupby("column")["iv"].sum()
    assert dropped.keys() - {repeated} == set(values.index[values < 0.1])
    kept = ea.fit(loans, max_correlation=correlation + 0.01, **limits, **options)
    assert {"income", "echo"} <= set(kept.sources)


@pytest.mark.parametrize(("shifted", "is_dropped"), [("2025-03-31", True), ("2025-12-31", False)])
def test_selection_drops_a_column_that_shifts_within_the_training_rows(shifted, is_dropped):
    table = panel(1500)
    table["driver"] += 2 * (table["month"] == shifted)
    options = {"target": "y", "entity": "customer_id", "time": "month", "holdout": "2 months"}
    table["other"] = table["y"] + 3 * table["free"]
    dropped = ea.fit(table, max_psi=0.25, **options).dropped
    assert ("PSI in 2025-03" in dropped.get("driver", "")) == is_dropped
    assert ("driver" in dropped) == is_dropped
    with pytest.raises(ea.EntropyAssetsError, match="Set time"):
        ea.fit(table, target="y", max_psi=0.25)
