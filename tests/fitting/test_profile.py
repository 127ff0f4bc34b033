import numpy as np
import pandas as pd
import pytest
from scipy import stats

import entropy_assets as ea


def test_each_column_is_described(loans):
    profile = ea.profile(loans, target="bad").set_index("column")
    kinds = profile["kind"][["owns_home", "purpose", "branch", "income", "customer_since"]]
    assert kinds.tolist() == [
        "binary",
        "categorical",
        "high_cardinality",
        "continuous",
        "continuous",
    ]
    for name, row in profile.iterrows():
        assert (row["rows"], row["missing"], row["distinct"]) == (
            len(loans),
            loans[name].isna().sum(),
            loans[name].nunique(),
        )
        assert row["entropy"] == pytest.approx(
            stats.entropy(loans[name].value_counts(dropna=False))
        )
    quartiles = profile.loc["income", ["min", "q1", "median", "q3", "max"]].tolist()
    assert quartiles == pytest.approx(loans["income"].quantile([0, 0.25, 0.5, 0.75, 1]).tolist())
    assert profile.loc["purpose", "top_levels"] == loans["purpose"].value_counts()[:5].to_dict()
    assert profile.loc["customer_since", "min"] == f"{loans['customer_since'].min():%Y-%m-%d}"


def test_it_needs_no_target_and_covers_unlabelled_rows():
    table = pd.DataFrame({"x": [1, 2, 3, 4], "empty": np.nan, "y": [0, 1, 1, None]})
    assert ea.profile(table)["column"].tolist() == ["x", "empty", "y"]
    profile = ea.profile(table, target="y")
    assert profile[["distinct", "missing", "entropy"]].to_numpy() == pytest.approx(
        np.array([[4, 0, np.log(4)], [0, 4, 0]])
    )
