"""An aggregated table gives the map of the rows that it counts."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import entropy_assets as ea
from tests.examples import groups_by_column, panel


def sixteen_rows():
    bad = [150, 300, 480, 700, 950, 1250, 1600, 2000]
    return pd.DataFrame(
        {"grade": list("abcdefgh") * 2, "y": [1] * 8 + [0] * 8, "n": bad + [6000 - n for n in bad]}
    )


def repeated(table):
    return table.loc[table.index.repeat(table["n"])].drop(columns="n")


def test_counts_as_frequency_split_and_as_weights_say_why_they_do_not():
    emap = ea.fit(sixteen_rows(), target="y", frequency="n")
    assert (emap.rows, groups_by_column(emap)) == (48_000, {"grade": 8})
    weighed = ea.fit(sixteen_rows(), target="y", weight="n").column("grade")
    assert len(weighed.groups) == 1
    assert "If the weights count rows, name them as frequency" in weighed.evidence.notes[-1]


@given(
    st.integers(0, 99),
    st.sampled_from(
        [
            {},
            {"cuts": "quantile"},
            {"cuts": "mdlp"},
            {"outputs": ["woe", "imputed"]},
            {"interactions": [["age", "purpose"]]},
            {"select_top": 3},
            {"weight": "lucky"},
        ]
    ),
)
def test_the_map_is_that_of_the_repeated_rows(loans, seed, options):
    random = np.random.default_rng(seed)
    table = loans.drop(columns="loan_id").assign(n=random.integers(0, 5, len(loans)))
    table["lucky"] = random.integers(1, 4, len(table))
    table["bad"] = table["bad"].mask(random.random(len(table)) < 0.01)
    emap = ea.fit(table, target="bad", frequency="n", **options)
    expected = ea.fit(repeated(table), target="bad", **options)
    assert emap.columns == expected.columns
    assert (emap.rows, emap.unlabelled_rows) == (expected.rows, expected.unlabelled_rows)


def test_pairs_are_found_among_many_columns_as_in_the_repeated_rows():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(1500, 25))).add_prefix("x")
    table = table.assign(y=(table["x3"] > 0) ^ (table["x24"] > 0), n=random.integers(1, 3, 1500))
    emap = ea.fit(table, target="y", frequency="n", interactions="auto")
    assert emap.columns[25].name == "x3_x_x24"
    assert emap.columns == ea.fit(repeated(table), target="y", interactions="auto").columns


def test_with_an_entity_its_counted_rows_are_its_own():
    table = panel(1000, 6).drop(columns=["month", "free"])
    counted = table.value_counts().reset_index(name="n")
    options = {"target": "y", "entity": "customer_id"}
    emap, expected = ea.fit(counted, frequency="n", **options), ea.fit(table, **options)
    assert (emap.columns, emap.entities) == (expected.columns, expected.entities)


def test_out_of_fold_a_large_count_keeps_its_groups_value_and_a_single_row_is_unseen():
    emap, train = ea.fit_encode(sixteen_rows(), target="y", frequency="n")
    full = ea.encode(emap, sixteen_rows())
    assert train["n"].equals(sixteen_rows()["n"])
    assert train["grade__woe"].to_numpy() == pytest.approx(full["grade__woe"], abs=0.01)
    assert ea.check(emap, train).success

    table = panel(800, 1).drop(columns=["customer_id", "month"])
    once = ea.fit_encode(table.assign(n=1), target="y", frequency="n")[1]
    assert once.drop(columns="n").equals(ea.fit_encode(table, target="y")[1])


def test_drift_counts_a_batchs_frequency():
    emap, batch = ea.fit(sixteen_rows(), target="y", frequency="n"), sixteen_rows()
    batch.loc[:3, "n"] *= 3
    pd.testing.assert_frame_equal(ea.drift(emap, batch), ea.drift(emap, repeated(batch)))


@pytest.mark.parametrize(
    ("first", "message"),
    [
        (-1, "missing, negative or not whole in 1 rows. Give every row a count"),
        (1.5, "not whole in 1 rows.* use weight"),
        (np.nan, "missing, negative"),
        (np.inf, "missing, negative"),
        (1e11, "the limit is 10,000,000,000"),
    ],
)
def test_a_bad_frequency_is_refused(first, message):
    table = sixteen_rows().astype({"n": float})
    table.loc[0, "n"] = first
    with pytest.raises(ea.EntropyAssetsError, match=message):
        ea.fit(table, target="y", frequency="n")


def test_counts_up_to_the_limit_are_fitted():
    table = sixteen_rows().assign(n=lambda own: own["n"] * 208_333, x=list(range(8)) * 2)
    emap = ea.fit(table, target="y", frequency="n")
    assert groups_by_column(emap) == {"grade": 8, "x": 8}
    assert emap.column("x").groups[0].counts == (5850 * 208_333, 150 * 208_333)
