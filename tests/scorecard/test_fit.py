"""What a scorecard learns, and what it must not."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.metrics import roc_auc_score

import entropy_assets as ea
from entropy_assets.database import tuned
from entropy_assets.demo import synthetic_snapshots
from tests.examples import LOANS, draw, draw_classes, from_counts, panel

CHURN = {"target": "churn", "entity": "customer_id", "time": "month"}


def table_with(log_odds, rows, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 3)), columns=["a", "b", "c"])
    truth = expit(log_odds(table))
    return table.assign(y=draw(random, truth)), truth


def test_it_finds_the_true_probabilities_of_a_line_and_a_curve():
    def log_odds(own):
        return own["a"] + np.cos(2 * own["b"]) - 1

    card = ea.fit_scorecard(table_with(log_odds, 20_000)[0], target="y")
    new, truth = table_with(log_odds, 5000, seed=1)
    assert np.abs(card.predict(new)["probability"] - truth).mean() < 0.025
    spread = card.to_frame().groupby("column")["points"].std()
    assert spread["c"] < spread["b"] / 10


def test_a_column_with_no_signal_on_its_own_gets_points():
    random = np.random.default_rng(0)
    skill, error = random.normal(size=(2, 5000))
    table = pd.DataFrame({"seen": skill + error, "error": error, "y": draw(random, expit(skill))})
    assert len(ea.fit(table, target="y").column("error").groups) == 1
    card = ea.fit_scorecard(table, target="y")
    assert card.out_of_fold.auc == pytest.approx(roc_auc_score(table["y"], skill), abs=0.01)
    assert len(card.emap.column("error").groups) == sum(card.to_frame()["column"] == "error")


def test_pairs_learn_what_no_sum_can():
    def log_odds(own):
        return 1.5 * own["a"] * own["b"]

    (table, _), (new, truth) = table_with(log_odds, 5000), table_with(log_odds, 5000, seed=1)
    card = ea.fit_scorecard(table, target="y", interactions="auto")
    assert card.evaluate(new).auc > roc_auc_score(new["y"], truth) - 0.015
    assert ea.check(card.emap).success
    again = ea.fit_scorecard(table, card.emap.to_spec())
    assert again.predict(new)["score"].tolist() == pytest.approx(card.predict(new)["score"], abs=3)


@pytest.mark.parametrize("options", [{}, {"alpha": 1}])
def test_noise_stays_noise_out_of_fold(options):
    """With `alpha=1`, labels choose groups in every column."""
    random = np.random.default_rng(0)
    levels = {f"id{at}": random.integers(400, size=3000).astype(str) + "x" for at in range(3)}
    numbers = {f"n{at}": random.normal(size=3000) for at in range(10)}
    table = pd.DataFrame({**levels, **numbers, "y": random.integers(2, size=3000)})
    card = ea.fit_scorecard(table, target="y", **options)
    assert card.out_of_fold.auc < 0.53
    assert card.predict(table)["probability"].std() < 0.04


def test_a_maps_many_levels_do_not_teach_it_their_own_labels():
    random = np.random.default_rng(0)

    def drawn():
        x = random.integers(1000, size=6000)
        return pd.DataFrame({"x": x.astype(str) + "x", "y": draw(random, expit(x % 2 - 0.5))})

    table = drawn()
    card = ea.fit_scorecard(table, ea.fit(table, target="y"))
    found = card.evaluate(drawn())
    assert card.out_of_fold.auc == pytest.approx(found.auc, abs=0.03)
    assert found.log_loss < np.log(2)


def test_the_penalty_is_chosen_by_entity():
    table, new = (panel(500, seed=seed).drop(columns="month") for seed in (0, 1))
    by_entity = ea.fit_scorecard(table, target="y", entity="customer_id")
    by_row = ea.fit_scorecard(
        table.assign(row=table.index), target="y", entity="row", exclude="customer_id"
    )
    assert by_entity.strength > 10 * by_row.strength
    assert by_entity.evaluate(new).log_loss < by_row.evaluate(new).log_loss - 0.1
    assert by_entity.out_of_fold.auc < roc_auc_score(table["y"], table["driver"]) + 0.01


def test_weights_undo_an_undersampled_class(loans, new):
    goods = loans[loans["bad"] == 0][::4].assign(w=4)
    table = pd.concat([goods, loans[loans["bad"] == 1].assign(w=1)])
    card = ea.fit_scorecard(table, weight="w", **LOANS)
    assert card.predict(new)["probability"].mean() == pytest.approx(loans["bad"].mean(), abs=0.015)


def test_a_frequency_counts_as_repeated_rows():
    counts = {"a": (9000, 1000), "b": (5000, 5000), "c": (2000, 6000)}
    table = from_counts(counts).value_counts().reset_index()
    card = ea.fit_scorecard(table, target="y", frequency="count")
    found = card.predict(pd.DataFrame({"x": list(counts)}))["probability"]
    assert found.tolist() == pytest.approx([0.1, 0.5, 0.75], abs=0.003)
    assert card.out_of_fold.rows == 28_000


@pytest.mark.parametrize("preset", [None, "scorecard"])
def test_rows_outside_the_window_shape_nothing(preset):
    table = synthetic_snapshots(1500)
    options = {**CHURN, "holdout": "3 months", "label_delay": "3 months", "preset": preset}
    card = ea.fit_scorecard(table, **options)
    later = table["month"] > "2025-06-30"
    changed = table.assign(
        churn=table["churn"] ^ later.astype(int), gigabytes=table["gigabytes"] + 50 * later
    )
    assert ea.fit_scorecard(changed, **options) == card
    held_out = table[later & (table["month"] <= "2025-09-30")]
    expected = roc_auc_score(held_out["churn"], card.predict(held_out)["probability"])
    assert card.out_of_time.auc == pytest.approx(expected)


def test_the_order_of_the_rows_changes_nothing(loans, card, monkeypatch):
    assert ea.fit_scorecard(loans[::-1], **LOANS) == card
    monkeypatch.setattr(tuned, "tuning_rows", 1000)
    assert ea.fit_scorecard(loans[::-1], **LOANS) == ea.fit_scorecard(loans, **LOANS) != card


def test_a_sample_of_a_large_table_keeps_rare_events_and_the_rate(monkeypatch):
    monkeypatch.setattr(tuned, "most_rows_drawn", 3000)
    monkeypatch.setattr(tuned, "tuning_rows", 2000)
    table, truth = table_with(lambda own: own["a"] - 5, 60_000)
    card = ea.fit_scorecard(table, target="y")
    assert card.out_of_fold.rows_read == pytest.approx(2000, abs=10)
    found = card.evaluate(table)
    assert 11_000 < found.rows_read < 13_000
    assert found.auc == pytest.approx(roc_auc_score(table["y"], truth), abs=0.01)
    assert card.predict(table)["probability"].mean() == pytest.approx(table["y"].mean(), rel=0.08)


@pytest.mark.parametrize("preset", [None, "scorecard"])
def test_more_classes_get_probabilities(preset):
    random = np.random.default_rng(0)
    x = random.integers(4, size=9000)
    truth = softmax(np.outer(x, [-0.7, 0, 0.5]), axis=1)
    table = pd.DataFrame({"x": x, "y": np.array(["a", "b", "c"])[draw_classes(random, truth)]})
    found = ea.fit_scorecard(table, target="y", preset=preset).predict(table[["x"]])
    assert list(found) == ["probability_a", "probability_b", "probability_c"]
    assert np.abs(found.to_numpy() - truth).max() < 0.04


def test_the_preset_gives_whole_monotone_points_with_no_wrong_sign(loans):
    random = np.random.default_rng(0)
    # On its own it rises with the risk, and beside late_payments it falls.
    mixed = 2 * loans["late_payments"] - 0.15 * loans["bad"] + 1.5 * random.normal(size=len(loans))
    loans = loans.assign(mixed=mixed)
    card = ea.fit_scorecard(loans, preset="scorecard", **LOANS)
    table = card.to_frame().merge(card.emap.to_frame(), on=["column", "group"])
    assert (table["points"].dtype, type(card.base_points)) == (np.int64, int)
    assert (table["points"] * table["woe"] <= 0).all()
    for _, own in table[table["group"] > 0].query("kind == 'continuous'").groupby("column"):
        assert own["points"].is_monotonic_increasing or own["points"].is_monotonic_decreasing
    assert "wrong sign" in card.dropped["mixed"]
    assert set(card.dropped) | set(table["column"]) == set(loans) - {"bad", "loan_id"}
    assert len(card.predict(loans.drop(columns=list(card.dropped)))) == len(loans)


def test_a_trend_that_is_asked_for_holds_in_the_points(loans):
    card = ea.fit_scorecard(loans, columns={"age": {"monotonic": "descending"}}, **LOANS)
    points = card.to_frame().query("column == 'age'")["points"]
    assert points.is_monotonic_increasing
    assert len(points) > 1


def test_a_map_keeps_its_groups(loans, new):
    emap = ea.fit(loans, **LOANS)
    card = ea.fit_scorecard(new, emap, pdo=40)
    assert (card.emap.version, card.points.scaling.pdo) == (emap.version, 40)
    assert card.out_of_fold.auc > 0.72
    with pytest.raises(ea.EntropyAssetsError, match="'max_groups' cannot change"):
        ea.fit_scorecard(new, emap, max_groups=3)


def test_on_other_rows_a_maps_own_values_are_what_is_fitted_and_measured(loans, new):
    emap = ea.fit(loans, **LOANS, exclude="branch")
    turned = new.assign(late_payments=np.where(new["bad"] == 1, 0, new["late_payments"]))
    card = ea.fit_scorecard(turned[:1500], emap, preset="scorecard")
    assert "wrong sign" in card.dropped["late_payments"]
    assert card.out_of_fold.gini == pytest.approx(card.evaluate(turned[:1500]).gini, abs=0.03)
    assert type(card.base_points) is int


def test_a_map_and_its_scorecard_each_keep_out_of_the_holdout():
    table = synthetic_snapshots(1000)
    emap = ea.fit(table, holdout="12 months", **CHURN)
    periods = ea.fit_scorecard(table, emap, holdout="3 months").evaluate(table).periods
    assert periods["place"].tolist() == ["train"] * 21 + ["holdout"] * 3
    with pytest.raises(ea.EntropyAssetsError, match="has seen the holdout"):
        ea.fit_scorecard(table, emap, holdout="15 months")


def test_frozen_groups_draw_a_notice_if_labels_chose_them(card, loans, caplog):
    ea.fit_scorecard(loans, card.emap.to_spec("age"))
    assert "frozen" not in caplog.text
    ea.fit_scorecard(loans, ea.fit(loans, **LOANS).to_spec("age"))
    assert "'age': its groups are frozen" in caplog.text


def test_selection_drops_the_noise_that_it_drops_without_a_model(loans):
    options = {"select_min_iv": 0.02, **LOANS}
    dropped = ea.fit_scorecard(loans[:1000], **options).emap.dropped
    assert dropped == ea.fit(loans[:1000], **options).dropped
    assert "lucky_number" in dropped


def test_with_few_events_the_folds_own_rates_rank_nothing():
    def gini(seed):
        random = np.random.default_rng(seed)
        table = pd.DataFrame({"x": random.normal(size=2000), "y": random.random(2000) < 0.01})
        return ea.fit_scorecard(table, target="y").out_of_fold.gini

    assert np.mean([gini(seed) for seed in range(8)]) > -0.15


@pytest.mark.parametrize("through_a_map", [False, True])
def test_a_score_never_points_a_way_that_was_not_said(loans, through_a_map):
    table = loans.assign(bad=loans["bad"].map({0: "good", 1: "bad"}))
    start = ea.fit(table, **LOANS) if through_a_map else ea.Spec(**LOANS)
    with pytest.raises(ea.EntropyAssetsError, match="Set positive to 'bad' or 'good'"):
        ea.fit_scorecard(table, start)
    found = ea.fit_scorecard(table, start, positive="bad").predict(table)
    assert roc_auc_score(table["bad"] == "good", found["score"]) > 0.75


@pytest.mark.parametrize("classes", [(False, True), ("No", "Yes"), (0.0, 1.0)])
def test_a_plain_class_needs_no_name(classes):
    table = from_counts({"a": (90, 10), "b": (10, 90)})
    card = ea.fit_scorecard(table.assign(y=table["y"].map(dict(enumerate(classes)))), target="y")
    assert card.predict_row({"x": "b"})["probability"] > 0.8


@pytest.mark.parametrize(
    ("options", "message"),
    [({"pdo": 0}, "double the odds"), ({"odds": -1}, "above 0"), ({"folds": 0}, "2 folds")],
)
def test_options_that_cannot_serve_are_refused(loans, options, message):
    with pytest.raises(ea.EntropyAssetsError, match=message):
        ea.fit_scorecard(loans, **options, **LOANS)
