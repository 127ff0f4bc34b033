import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.special import expit
from scipy.stats import entropy
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.tree import DecisionTreeClassifier

import entropy_assets as ea
from entropy_assets.database import lists, statistics_session
from tests import reference
from tests.examples import LOANS, draw


def xor(rows=4000, noise_columns=3, seed=0, text=False):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, noise_columns + 2))).add_prefix("x")
    a, b = table.columns[-2:]
    y = draw(random, np.where((table[a] > 0) ^ (table[b] > 0), 0.85, 0.15))
    if text:
        table[b] = np.where(
            table[b] > 0,
            random.choice(["north", "east"], rows),
            random.choice(["south", "west"], rows),
        )
    return table.rename(columns={a: "a", b: "b"}).assign(y=y)


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize("criterion", ["entropy", "gain_ratio", "gini"])
def test_auto_finds_a_pair_with_no_single_effect(text, criterion):
    emap, train = ea.fit_encode(
        xor(text=text), target="y", interactions="auto", criterion=criterion
    )
    assert [column.name for column in emap.columns if column.kind == "interaction"] == ["a_x_b"]
    new = ea.encode(emap, xor(seed=1, text=text))
    assert min(roc_auc_score(table["y"], table["a_x_b__woe"]) for table in (train, new)) > 0.8
    assert ea.check(emap, train).success


def test_auto_finds_it_among_hundreds_of_columns():
    assert (
        ea.fit(xor(noise_columns=300), target="y", interactions="auto").columns[-1].name == "a_x_b"
    )


@pytest.mark.parametrize("seed", range(3))
def test_auto_adds_none_on_additive_data(seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        random.normal(size=(30_000, 8)) + 0.5 * seed * random.normal(size=(30_000, 1))
    ).add_prefix("x")
    table["y"] = draw(
        random, expit(table["x0"] - table["x1"] + 0.5 * table["x2"].abs() + (table["x3"] > 1) - 1)
    )
    assert len(ea.fit(table, target="y", interactions="auto").columns) == 8


@pytest.mark.parametrize("criterion", ["entropy", "gini"])
def test_the_tree_is_scikit_learns_where_every_split_is_significant(criterion):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(10, size=(20_000, 3)), columns=list("abc"))
    y = draw(
        random, expit(0.4 * table["a"] - 0.3 * table["b"] + 0.04 * table["a"] * table["c"] - 1.5)
    )
    emap = ea.fit(
        table.assign(y=y),
        target="y",
        interactions=[list("abc")],
        criterion=criterion,
        max_groups=8,
        outputs="group",
    )
    leaves = DecisionTreeClassifier(criterion=criterion, max_depth=3).fit(table, y).apply(table)
    matched = pd.crosstab(leaves, ea.encode(emap, table)["a_x_b_x_c__group"]) > 0
    assert matched.shape == (8, 8)
    assert matched.sum().sum() == 8


def test_rules_are_readable_and_handle_missing_and_unseen():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "age": random.choice([20, 40, 60, np.nan], 4000),
            "region": random.choice(["n", "s"], 4000),
        }
    )
    table["y"] = (table["region"] == "n") & ~(table["age"] > 30)
    emap = ea.fit(table, target="y", interactions=[["age", "region"]], outputs=["group", "imputed"])
    rules = emap.to_frame().query("kind == 'interaction'")
    assert rules.query("count_true > 0")["label"].tolist() == [
        "age in {(-inf, 30] | (missing)} and region in n"
    ]
    encoded = ea.encode(emap, table)["age_x_region__group"]
    assert encoded.value_counts().sort_index().tolist() == rules["rows"].tolist()
    assert (
        ea.encode(emap, pd.DataFrame({"age": [20], "region": ["new"]}))["age_x_region__group"][0]
        == -1
    )


def test_a_listed_set_with_no_signal_is_one_constant_column():
    _, train = ea.fit_encode(xor(), target="y", interactions=[["x0", "x1"]])
    assert train["x0_x_x1__entropy"].nunique() == 1


def test_no_row_sees_its_own_label_and_order_does_not_matter(loans, tmp_path):
    options = {"interactions": [["income", "purpose"], ["age", "branch", "late_payments"]], **LOANS}
    emap, train = ea.fit_encode(loans, **options)
    _, flipped = ea.fit_encode(loans.assign(bad=loans["bad"] ^ (loans.index == 0)), **options)
    assert train.filter(like="_x_").iloc[0].equals(flipped.filter(like="_x_").iloc[0])
    assert ea.fit(loans[::-1], **options).version == emap.version
    emap.save(tmp_path / "map.json")
    assert ea.encode(tmp_path / "map.json", loans).equals(ea.encode(emap, loans))


@pytest.mark.parametrize(
    "sets", [[["age"]], [["age", "age"]], [["age", "bad"]], [["age", "nothing"]], "all"]
)
def test_a_bad_set_is_refused(loans, sets):
    with pytest.raises(ea.EntropyAssetsError, match="interaction"):
        ea.fit(loans, interactions=sets, **LOANS)


def test_the_pair_test_converges_to_a_logistic_regression_on_correlated_columns():
    random = np.random.default_rng(0)
    a = random.integers(5, size=20_000)
    b = np.where(random.random(len(a)) < 0.6, a, random.integers(5, size=len(a)))
    y = draw(random, expit((a - b) / 2 + (a == 1) * (b == 3) * 2))
    cells, counts = reference.table_of(5 * a + b, y)
    joint = {"pair": 0 * cells, "a": cells // 5, "b": cells % 5, "mass": lists(counts)}
    with statistics_session() as database:
        database.register(joint=pa.table(joint))
        parameters = {"scale": 1.0, "totals": counts.sum(0).tolist(), "alpha": 0.05, "columns": 2}
        parameters |= {"least_share": 0.002, "least_nats": 20}
        (found,) = database.query("measure/interaction", effects=[1.0], **parameters)[
            "statistic"
        ].to_pylist()

    dummies = pd.get_dummies(pd.DataFrame({"a": a, "b": b}).astype("category"), drop_first=True)
    model = LogisticRegression(alpha=1e-12, tol=1e-10, max_iter=5000).fit(dummies, y)
    additive = log_loss(y, model.predict_proba(dummies), normalize=False)
    assert found == pytest.approx(
        2 * (additive - counts.sum(1) @ entropy(counts, axis=1)), rel=1e-4
    )
