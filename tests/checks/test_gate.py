import math

import numpy as np
import pandas as pd
import pytest

import entropy_assets as ea
from entropy_assets.checks import check_gate
from entropy_assets.demo import synthetic_loans
from entropy_assets.measure import class_shifts
from tests.examples import LOANS, from_counts


@pytest.fixture(scope="module")
def current(loans):
    return ea.fit(loans, **LOANS)


@pytest.fixture(scope="module")
def refit():
    return synthetic_loans(4000, seed=5)


def held(current, data, **options):
    report = check_gate(current, ea.fit(data, **{**LOANS, **options}))
    return {failure.name: failure.message for failure in report.failures}


def kept_in(column, share, instead=None):
    return lambda t: t[column].where(np.arange(len(t)) < share * len(t), instead)


@pytest.mark.parametrize("options", [{}, {"select_top": 3}, {"interactions": [["age", "income"]]}])
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"income": None}, "'income': it has gone empty"),
        ({"income": kept_in("income", 0.08)}, "'income': it has gone empty"),
        ({"income": 0}, "'income': it has gone constant"),
        ({"income": lambda t: t["income"] * 0}, "'income': it has gone constant"),
        ({"income": kept_in("income", 0.05, 1.0)}, "'income': it has gone constant"),
        ({"income": "withheld"}, "'income': it has gone constant"),
    ],
)
def test_an_informative_column_that_went_empty_or_constant_holds(
    loans, refit, changes, message, options
):
    faults = held(ea.fit(loans, **LOANS, **options), refit.assign(**changes), **options)
    assert list(faults) == ["columns_kept"]
    assert message in faults["columns_kept"]


def test_levels_special_codes_and_absence_count_too(loans, current, refit):
    assert "'purpose': it has gone constant" in str(held(current, refit.assign(purpose="car")))
    assert "'age': it is no longer in" in str(held(current, refit.drop(columns="age")))
    special = {"columns": {"age": {"special": [-1]}}}
    assert "'age': it has gone empty" in str(held(current, refit.assign(age=-1), **special))
    flag = {"income": lambda t: t["income"] * 0}
    told_by_missing = ea.fit(loans.assign(**flag), **LOANS)
    assert not held(told_by_missing, refit.assign(**flag))
    assert "'income': it has gone constant" in str(held(told_by_missing, refit.assign(income=0)))


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda t: t, {}),
        (lambda t: t.assign(favourite_colour=None, lucky_number=7), {}),
        (lambda t: t.assign(income=kept_in("income", 0.12)), {}),
        (lambda t: t.assign(income=None), {"exclude": "income"}),
        (lambda t: t, {"features": ["age"]}),
        (lambda t: t, {"select_top": 1}),
        (lambda t: t, {"max_groups": 1, "missing": "merge"}),
        (lambda t: t.rename(columns=str.upper), {}),
        (lambda t: t[:2000], {}),
    ],
)
def test_an_ordinary_refit_or_a_choice_of_the_analyst_passes(current, refit, change, options):
    assert not held(current, change(refit), **options)


def test_informative_means_an_information_value_of_002():
    def value(good, bad):
        return (good - bad) * math.log(good / bad) * 2

    for tilt, holds in ((680, False), (730, True)):
        rows = from_counts(
            {"a": (10_000 + tilt, 10_000 - tilt), "b": (10_000 - tilt, 10_000 + tilt)}
        )
        good, bad = 0.5 + tilt / 20_000, 0.5 - tilt / 20_000
        assert (value(good, bad) > 0.02) == holds
        report = check_gate(ea.fit(rows, target="y"), ea.fit(rows.assign(x=None), target="y"))
        assert report.success != holds


def test_only_a_new_leak_holds(loans, current, refit):
    assert "'age': it now nearly" in held(current, refit.assign(age=refit["bad"]))["no_new_leak"]
    assert "'paid'" in held(current, refit.assign(paid=1 - refit["bad"]))["no_new_leak"]
    accepted = ea.fit(loans.assign(paid=1 - loans["bad"]), **LOANS)
    assert not held(accepted, refit.assign(paid=1 - refit["bad"]))


def test_rows_that_fall_by_more_than_half_hold(current, refit):
    assert "1,999 rows, and the current map on 4,000" in held(current, refit[:1999])["rows_kept"]
    unlabelled = refit.assign(bad=kept_in("bad", 0.3))
    assert list(held(current, unlabelled)) == ["rows_kept"]


def test_other_classes_hold(current, refit):
    third = refit.assign(bad=kept_in("bad", 0.99, 2))
    assert "the class '2' is new" in held(current, third, positive=1)["classes_stable"]
    spelled = refit.assign(bad=refit["bad"].map({0: "no", 1: "yes"}))
    assert "the class '1' is gone" in held(current, spelled)["classes_stable"]
    assert "predicts bad = 0, and not bad = 1" in held(current, refit, positive=0)["classes_stable"]


@pytest.mark.parametrize(
    ("old", "new", "holds"),
    [
        ((9000, 1000), (9000, 1950), False),
        ((9000, 1000), (9000, 2050), True),
        ((9000, 1000), (9000, 480), True),
        ((9000, 6), (9000, 22), False),
        ((9000, 6), (9000, 26), True),
    ],
)
def test_a_mix_holds_when_its_odds_double_beyond_chance(old, new, holds):
    maps = [ea.fit(from_counts({"a": counts}), target="y") for counts in (old, new)]
    cells = np.array([*old, *new]) + 0.5
    distance = abs(math.log(cells[0] * cells[3] / (cells[1] * cells[2])))
    is_clear = distance > 3 * math.sqrt((1 / cells).sum())
    assert class_shifts(*maps)["shift"].tolist() == pytest.approx(
        [math.exp(distance) if is_clear else 1] * 2
    )
    assert [own.name for own in check_gate(*maps).failures] == ["classes_stable"] * holds


def test_a_first_map_is_not_called_checked(current):
    report = check_gate(None, current)
    assert report.success
    assert set(report.to_frame()["verdict"]) == {"not checked"}


def test_hmeq_with_its_two_best_columns_empty_is_held(public_data):
    rows = pd.read_parquet(public_data / "tables" / "hmeq.parquet")
    (target,) = (name for name in rows if name.lower() in ("bad", "target"))
    best = ea.rank(rows, target=target)["column"][:2].tolist()
    emptied = ea.fit(rows.assign(**dict.fromkeys(best)), target=target)
    (failure,) = check_gate(ea.fit(rows, target=target), emptied).failures
    assert sorted(failure.columns) == sorted(best)
