import pickle

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import entropy_assets as ea
from entropy_assets.sklearn import EntropyClassifier, EntropyEncoder
from tests.examples import panel

CROSS_FITTING = "fit_transform encodes out of fold, so it differs from fit followed by transform"
EXPECTED_TO_FAIL = dict.fromkeys(
    ["check_transformer_general", "check_transformer_data_not_an_array"], CROSS_FITTING
)
NOT_COUNTS = {
    "check_sample_weight_equivalence_on_dense_data": "a weight of 2 is not a second observation"
}


@estimator_checks.parametrize_with_checks(
    [EntropyEncoder()],
    expected_failed_checks=lambda _: EXPECTED_TO_FAIL | NOT_COUNTS,
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        *EXPECTED_TO_FAIL,
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_dataframe_column_names_consistency",
        "check_set_output_transform_pandas",
    ],
)
def test_without_cross_fitting_the_remaining_checks_pass(check):
    getattr(estimator_checks, check)("EntropyEncoder", EntropyEncoder(folds=0))


def test_it_is_tuned_in_a_pipeline_and_survives_pickling(loans):
    X, y = loans.drop(columns="bad"), loans["bad"]
    pipeline = make_pipeline(EntropyEncoder(keys=["loan_id"]), LogisticRegression())
    search = GridSearchCV(
        pipeline, {"entropyencoder__max_groups": [1, 8]}, scoring="roc_auc", cv=2
    ).fit(X, y)
    assert search.best_params_ == {"entropyencoder__max_groups": 8}
    assert search.best_score_ > 0.7
    assert (pickle.loads(pickle.dumps(search)).predict_proba(X) == search.predict_proba(X)).all()


def test_names_and_index_come_through_set_output(loans):
    X = loans[["age", "purpose"]].set_axis(loans.index + 100)
    columns = make_column_transformer(
        (EntropyEncoder(outputs=["entropy", "imputed"]), ["age", "purpose"]),
        verbose_feature_names_out=False,
    )
    encoded = columns.set_output(transform="pandas").fit_transform(X, loans["bad"].to_numpy())
    assert list(encoded) == ["age__entropy", "age__imputed", "purpose__entropy", "purpose__imputed"]
    assert encoded.index.equals(X.index)
    assert encoded["age__entropy"].dtype == float


def test_conflicting_indexes_are_an_error_and_arrays_pair_by_position(loans):
    X, y = loans[["age", "income"]], loans["bad"]
    with pytest.raises(ea.EntropyAssetsError, match="different indexes"):
        EntropyEncoder().fit(X, y[::-1])
    by_position = EntropyEncoder().fit_transform(
        X.to_numpy(), pd.Series(y.to_numpy(), index=y.index[::-1])
    )
    assert np.array_equal(by_position, EntropyEncoder().fit_transform(X, y))


def test_options_are_those_of_the_spec():
    assert set(clone(EntropyEncoder(alpha=0.1)).get_params()) == set(ea.Spec.model_fields) - {
        "target",
        "model",
    }
    with pytest.raises(ea.EntropyAssetsError, match="Did you mean 'smoothing'"):
        EntropyEncoder(smooth=1)


def test_new_rows_need_neither_weight_nor_keys(loans):
    X = loans.drop(columns="bad")
    encoder = EntropyEncoder(weight="age", keys=["loan_id"]).fit(X, loans["bad"])
    assert np.array_equal(
        encoder.transform(X.drop(columns=["age", "loan_id"])), encoder.transform(X)
    )
    with pytest.raises(ea.EntropyAssetsError, match="income"):
        encoder.transform(X.drop(columns="income"))


@pytest.mark.parametrize("routed", [False, True])
def test_weights_and_groups_reach_the_fit(routed):
    table = panel(500, 6).drop(columns="month").assign(w=lambda own: 1 + own["y"])
    X, encoder = table.drop(columns=["y", "w", "customer_id"]), EntropyEncoder()
    given = {"sample_weight": table["w"].to_numpy(), "groups": table["customer_id"]}
    with config_context(enable_metadata_routing=routed):
        model = LogisticRegression()
        if routed:
            encoder.set_fit_request(sample_weight=True)
            model.set_fit_request(sample_weight=False)
        else:
            given = {f"entropyencoder__{name}": own for name, own in given.items()}
        pipeline = make_pipeline(encoder, model).fit(X, table["y"], **given)
        assert pipeline.predict(X[:3]).shape == (3,)
    expected = ea.fit(table, target="y", weight="w", entity="customer_id")
    assert pipeline[0].entropy_map_.columns == expected.columns


def test_no_argument_is_swallowed():
    table = panel(50, 2).drop(columns="month")
    X, y = table.drop(columns="y"), table["y"]
    with pytest.raises(TypeError, match="weights"):
        EntropyEncoder().fit_transform(X, y, weights=y)
    with pytest.raises(ea.EntropyAssetsError, match="Both groups and the option entity"):
        EntropyEncoder(entity="customer_id").fit(X, y, groups=y)
    with pytest.raises(ea.EntropyAssetsError, match="100 rows and groups has 3"):
        EntropyEncoder().fit(X, y, groups=[1, 2, 3])


def test_an_entity_wins_over_the_groups_of_a_splitter_and_keys_need_a_choice():
    table = panel(300)

    def entities(**options):
        with config_context(enable_metadata_routing=True):
            fitted = cross_validate(
                make_pipeline(EntropyEncoder(exclude=["month"], **options), LogisticRegression()),
                table.drop(columns="y"),
                table["y"],
                cv=GroupKFold(2),
                params={"groups": table["month"]},
                return_estimator=True,
            )
        return fitted["estimator"][0][0].entropy_map_.entities

    assert entities(entity=["customer_id"]).columns == ("customer_id",)
    with pytest.raises(ValueError, match="set_fit_request"):
        entities(keys=["customer_id"])


def test_groups_given_as_an_array_are_not_asked_of_a_database():
    table = panel(300)
    rows = table[["driver"]]
    emap = (
        EntropyEncoder().fit(rows, table["y"], groups=table["customer_id"].to_numpy()).entropy_map_
    )
    assert emap.entities.count == 300
    assert duckdb.sql(ea.to_sql(emap, "rows", "duckdb")).columns == emap.feature_names


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ("customer_id", "one value for each row. To name columns, set entity"),
        (np.zeros((120, 2)), "one value for each row"),
        (np.arange(120) % 3, r"call set_fit_request\(groups=False\)"),
    ],
)
def test_unusable_groups_are_refused(groups, message):
    with pytest.raises(ea.EntropyAssetsError, match=message):
        EntropyEncoder().fit(panel(10)[["driver"]], panel(10)["y"], groups=groups)


@estimator_checks.parametrize_with_checks(
    [EntropyClassifier()], expected_failed_checks=lambda _: NOT_COUNTS
)
def test_the_classifiers_checks(estimator, check):
    check(estimator)


def test_the_classifier_is_the_scorecard_in_the_order_of_its_classes(loans):
    X, y = loans.drop(columns="bad"), loans["bad"].map({0: "good", 1: "bad"})
    model = EntropyClassifier(keys=["loan_id"], positive="bad", pdo=40).fit(X, y)
    card = ea.fit_scorecard(
        loans.assign(bad=y), target="bad", keys="loan_id", positive="bad", pdo=40
    )
    assert (model.scorecard_, model.classes_.tolist()) == (card, ["bad", "good"])
    risk = card.predict(loans)["probability"]
    assert model.predict_proba(X)[:, 0].tolist() == risk.tolist()
    assert (model.predict(X) == "bad").tolist() == (risk > 0.5).tolist()


def test_the_classifier_says_which_way_an_unnamed_score_points(loans, caplog):
    EntropyClassifier().fit(loans[["age"]], loans["bad"])
    assert "higher score" not in caplog.text
    EntropyClassifier().fit(loans[["age"]], loans["bad"].map({0: "good", 1: "bad"}))
    assert "a higher score means less of 'good'" in caplog.text
