"""Awkward tables and bad input, through the public functions."""

import inspect

import numpy as np
import pandas as pd
import pytest

import entropy_assets as ea
from entropy_assets.model.spec import Reading
from entropy_assets.sklearn import EntropyEncoder
from tests.examples import LOANS, from_counts


@pytest.mark.parametrize("classes", [["stay", "leave"], [False, True], [0.0, 1.0]])
def test_the_spelling_of_the_target_does_not_change_the_groups(loans, classes):
    groups = ["column", "group", "label", "rows"]
    respelled = loans.assign(bad=np.array(classes)[loans["bad"]])
    assert (
        ea.fit(respelled, **LOANS)
        .to_frame()[groups]
        .equals(ea.fit(loans, **LOANS).to_frame()[groups])
    )


def test_unlabelled_rows_are_left_out_reported_and_still_encoded(loans, caplog):
    table = loans.assign(bad=loans["bad"].mask(loans.index % 10 == 0))
    emap, train = ea.fit_encode(table, **LOANS)
    assert (emap.rows, emap.unlabelled_rows, len(train)) == (3600, 400, 4000)
    assert "400 rows have no 'bad'" in caplog.text
    assert emap.columns == ea.fit(table.dropna(subset="bad"), **LOANS).columns
    assert ea.check(emap, train).success


@pytest.mark.parametrize("rows", [2, 3, 7, 200])
@pytest.mark.parametrize(
    "options",
    [{}, {"cuts": "search", "smoothing": 0}, {"cuts": "median", "merge": "none"}],
    ids=str,
)
def test_degenerate_columns_and_classes_give_finite_values(rows, options):
    at = np.arange(rows)
    table = pd.DataFrame(
        {
            "constant": 1,
            "empty": None,
            "nan": np.nan,
            "text": "a",
            "number": at,
            "flag": at % 2 == 0,
        }
    )
    table = table.assign(once=np.where(at == 0, 5, np.nan), infinite=np.inf, y=at % 2)
    table.loc[5:6, "y"] = 2
    emap, train = ea.fit_encode(
        table, target="y", outputs=["entropy", "woe", "probability", "imputed"], **options
    )
    assert np.isfinite(train.select_dtypes("number").to_numpy()).all()
    assert ea.check(emap, train).success


@pytest.mark.parametrize("dtype", [float, str, object, "Int64", "category"])
@pytest.mark.parametrize("kind", [None, "categorical"])
def test_codes_that_change_type_still_match(dtype, kind):
    table = from_counts({1: (90, 10), 2: (50, 50), 3: (10, 90)})
    for fitted in (table, table.astype({"x": str})):
        emap = ea.fit(
            fitted, target="y", outputs="probability", smoothing=0, columns={"x": {"kind": kind}}
        )
        for codes in ([1, 2, 3], [1.0, 2.0, 3.0]):
            encoded = ea.encode(emap, pd.DataFrame({"x": codes}).astype(dtype))
            assert encoded["x__probability"].tolist() == [0.1, 0.5, 0.9]


@pytest.mark.parametrize("values", [(1, 2, 3), (0, 1, 1)], ids=["continuous", "binary"])
def test_text_in_a_column_fitted_as_numbers_is_an_error(values):
    emap = ea.fit(from_counts(dict(zip(values, [(9, 1), (5, 5), (1, 9)], strict=True))), target="y")
    with pytest.raises(
        ea.EntropyAssetsError, match="Column 'x' must hold numbers, but 2 rows hold 'twelve'"
    ):
        ea.encode(emap, pd.DataFrame({"x": ["1", "twelve", "twelve"]}))


def test_features_and_exclude_choose_the_columns(loans):
    assert ea.fit(
        loans, target="bad", features=["purpose", "AGE"], outputs="entropy"
    ).feature_names == [
        "purpose__entropy",
        "age__entropy",
    ]
    assert "income__woe" not in ea.fit(loans, target="BAD", exclude="income").feature_names


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t, {"target": "bda"}, "target 'bda' is not in the table. Did you mean 'bad'"),
        (lambda t: t, {}, "No target is named"),
        (lambda t: t.assign(bad=1), LOANS, "only one class, '1'. It needs two"),
        (lambda t: t.assign(bad=None), LOANS, "has no values"),
        (lambda t: t[:0], LOANS, "no rows"),
        (lambda t: t, {"target": "income", "target_kind": "classes"}, "'income' looks continuous"),
        (lambda t: t[:100], {"target": "lucky_number"}, "amounts or classes. Set target_kind"),
        (lambda t: t, {"target": "customer_since"}, "like a time"),
        (lambda t: t, {"target": "loan_id"}, "like an identifier"),
        (
            lambda t: t,
            {**LOANS, "max_group": 3},
            "Unknown option 'max_group'. Did you mean 'max_groups'",
        ),
        (lambda t: t, {**LOANS, "cuts": "optimum"}, "'cuts' cannot be 'optimum'.*optimal, median"),
        (lambda t: t, {**LOANS, "folds": 1}, "'folds' cannot be 1"),
        (
            lambda t: t,
            {**LOANS, "columns": {"age": {"cut": 1}}},
            "Column 'age': Unknown option 'cut'",
        ),
        (lambda t: t, {**LOANS, "columns": {"aeg": {}}}, "Did you mean 'age'"),
        (lambda t: t, {**LOANS, "exclude": "incom"}, "Did you mean 'income'"),
        (lambda t: t, {**LOANS, "features": ["bad"]}, "is the target, so it cannot be a feature"),
        (lambda t: t[["bad"]], {"target": "bad"}, "left to be a feature"),
        (lambda t: t.assign(AGE=1), LOANS, "'age', 'AGE' of the table have the same name"),
        (
            lambda t: t.rename(columns={"income": "age"}),
            LOANS,
            "'age', 'age' of the table have the same name",
        ),
        (
            lambda t: t.assign(age__woe=t.index),
            {"target": "bad", "keys": "age__woe"},
            "two columns named 'age__woe'",
        ),
        (lambda t: t.assign(loan_id=1), LOANS, "put every row in one fold"),
        (lambda t: t.to_numpy(), LOANS, "Cannot read a ndarray as a table"),
        (lambda t: "nowhere.csv", LOANS, "no file at nowhere.csv"),
    ],
)
def test_bad_input_names_its_cause(loans, change, options, message):
    with pytest.raises(ea.EntropyAssetsError, match=message):
        ea.fit_encode(change(loans), **options)


def test_scoring_names_the_columns_that_it_lacks(loans):
    with pytest.raises(ea.EntropyAssetsError, match="lacks: 'age', 'branch'"):
        ea.encode(ea.fit(loans, **LOANS), loans.drop(columns=["age", "branch", "bad"]))


def test_the_letter_case_of_an_excluded_name_changes_nothing(loans):
    assert ea.fit(loans, target="bad", exclude="LOAN_ID") == ea.fit(
        loans, target="bad", exclude="loan_id"
    )


def test_options_in_the_wrong_place_are_named(loans):
    with pytest.raises(ea.EntropyAssetsError, match="Set it for a column"):
        ea.fit(loans, target="bad", special=[-999])
    with pytest.raises(ea.EntropyAssetsError, match="cannot weigh rows"):
        ea.rank(loans, target="bad", weight="age", estimator="neighbours")
    with pytest.raises(ea.EntropyAssetsError, match="by='column'"):
        ea.check_drift(ea.drift(ea.fit(loans, target="bad"), loans, by="group"))


@pytest.mark.parametrize("name", [name for name in ea.__all__ if name.islower()])
def test_help_documents_every_parameter(name):
    function = getattr(ea, name)
    models = {"options": ea.Spec, "reading": Reading, "limits": ea.DriftLimits}
    for parameter in inspect.signature(function).parameters:
        options = models[parameter].model_fields if parameter in models else ()
        for entry in [f"{option} (default " for option in options] or [f"{parameter}: "]:
            assert f"    {entry}" in function.__doc__


def test_help_on_the_transformer_and_the_spec_lists_the_options():
    assert all(
        f"{name} (default " in EntropyEncoder.__doc__ for name in EntropyEncoder().get_params()
    )
    assert "monotonic (default None): The" in ea.Spec.__doc__


@pytest.mark.parametrize("name", ["new.csv", "new.parquet"])
def test_the_stamp_survives_in_every_table(loans, tmp_path, name):
    emap, training = ea.fit_encode(loans, stamp=True, **LOANS)
    ea.encode(emap, loans, out=tmp_path / name)
    written = (pd.read_csv if name.endswith("csv") else pd.read_parquet)(tmp_path / name)
    plain = ea.fit_encode(loans, **LOANS)[1]
    for table in (training, written, ea.encode(emap, loans[:1])):
        assert list(table) == [*plain, "entropy_version"]
        assert set(table["entropy_version"]) == {emap.version}
    assert training[list(plain)].equals(plain)
    assert ea.check(emap, tmp_path / name).success
    assert "'entropy_version': it is not in" in str(ea.check(emap, training[list(plain)]))
    written.loc[7, "entropy_version"] = "0" * 16
    assert f"version {'0' * 16}, not {emap.version}" in str(ea.check(emap, written))
    with pytest.raises(ea.EntropyAssetsError, match="two columns named 'entropy_version'"):
        ea.fit(loans.assign(entropy_version=1), target="bad", keys="entropy_version", stamp=True)


def test_columns_beside_a_spec_change_only_those_named(loans):
    spec = ea.Spec(**LOANS, columns={"age": {"cuts": [40]}, "income": {"cuts": [1000]}})
    emap = ea.fit(loans, spec, columns={"income": {"cuts": [30_000]}})
    assert (emap.column("age").cuts, emap.column("income").cuts) == ((40,), (30_000,))
