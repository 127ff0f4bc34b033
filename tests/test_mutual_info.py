import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn import feature_selection as reference
from sklearn.datasets import make_blobs, make_regression

import entropy_assets as ea


def test_the_reference_values():
    X, y = make_blobs(150, 2, centers=3, cluster_std=0.8, shuffle=False, random_state=12345)
    assert ea.mutual_info_classif(X, y) == pytest.approx(
        [1.105308583648, 0.991134502876], abs=1e-11
    )
    X, y = make_regression(
        300, 4, n_informative=2, tail_strength=0.9, noise=12.0, shuffle=False, random_state=0
    )
    assert ea.mutual_info_regression(X, y) == pytest.approx(
        [0.071914953432, 0.636378122739, 0, 0.097029943182], abs=1e-11
    )


@pytest.mark.parametrize("name", ["mutual_info_classif", "mutual_info_regression"])
@given(
    seed=st.integers(0, 999),
    neighbours=st.integers(1, 6),
    discrete=st.sampled_from([[2], [False, False, True, True], "auto"]),
)
def test_it_matches_scikit_learn(name, seed, neighbours, discrete):
    random = np.random.default_rng(seed)
    X = np.column_stack(
        [random.normal(size=400), random.lognormal(size=400), random.integers(4, size=(400, 2))]
    )
    y = X[:, 0] + X[:, 2] + random.normal(size=400)
    if name == "mutual_info_classif":
        y = np.append(np.digitize(y[1:], [0, 2, 3]), 9)  # and a class of one row
    options = {"n_neighbors": neighbours, "discrete_features": discrete, "random_state": seed}
    assert getattr(ea, name)(X, y, n_jobs=2, **options) == pytest.approx(
        getattr(reference, name)(X, y, **options), abs=1e-6
    )


def test_sparse_columns_are_discrete():
    random = np.random.default_rng(0)
    X, y = sparse.csr_matrix(random.poisson(0.3, (200, 3))), random.integers(2, size=200)
    assert ea.mutual_info_classif(X, y) == pytest.approx(reference.mutual_info_classif(X, y))


def test_missing_values_and_text_carry_information():
    y = np.arange(2000) % 2
    noise = np.random.default_rng(0).normal(size=2000)
    X = pd.DataFrame(
        {
            "gap": np.where(y, np.nan, noise),
            "text": np.where(y, "a", None),
            "noise": noise,
            "empty": np.nan,
        }
    )
    before = X.copy()
    assert ea.mutual_info_classif(X, y, random_state=0) == pytest.approx(
        [np.log(2), np.log(2), 0, 0], abs=0.02
    )
    assert ea.mutual_info_regression(X, y + noise / 100, random_state=0)[1] == pytest.approx(
        np.log(2), abs=0.02
    )
    assert X.equals(before)


def test_it_scores_for_select_k_best():
    X, y = make_regression(300, 4, n_informative=2, shuffle=False, random_state=0)
    assert reference.SelectKBest(ea.mutual_info_regression, k=1).fit(X, y).get_support(
        indices=True
    ).tolist() == [1]


@pytest.mark.parametrize(
    ("y", "message"), [(np.linspace(0, 1, 9), "continuous"), ([0, 1], "a row for each")]
)
def test_a_bad_target_is_refused(y, message):
    with pytest.raises(ea.EntropyAssetsError, match=message):
        ea.mutual_info_classif(np.eye(9), y)


def test_ties_tell_nothing_of_a_rare_class():
    random = np.random.default_rng(0)
    y = np.arange(50_000) < 20
    X = np.column_stack([np.full(len(y), 7.0), 1e6 + random.integers(2, size=len(y)), y])
    constant, noise, copy = ea.mutual_info_classif(X, y)
    assert constant == 0
    assert noise < 0.0005
    assert copy == pytest.approx(stats.entropy([20, 49_980]), rel=0.05)
