"""The measures against scikit-learn and SciPy, and the page that shows them."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from sklearn.metrics import log_loss, roc_auc_score, roc_curve

import entropy_assets as ea
from entropy_assets.demo import synthetic_snapshots
from tests.examples import LOANS


@pytest.mark.parametrize("preset", [None, "scorecard"])
def test_the_measures_are_those_of_the_libraries(loans, new, preset):
    card = ea.fit_scorecard(loans, preset=preset, **LOANS)
    found, scored = card.evaluate(new), card.predict(new)
    bad, p = new["bad"] == 1, scored["probability"]
    assert found.auc == pytest.approx(roc_auc_score(bad, p))
    assert found.gini == pytest.approx(2 * roc_auc_score(bad, p) - 1)
    assert found.ks == pytest.approx(ks_2samp(p[bad], p[~bad]).statistic)
    assert found.log_loss == pytest.approx(log_loss(bad, p))
    curve = np.column_stack(roc_curve(bad, p, drop_intermediate=False)[:2])
    assert all(np.abs(curve - point).sum(axis=1).min() < 1e-9 for point in found.roc)
    assert len(found.roc) > 40


def test_bands_cut_offs_and_psi_are_a_hand_count(card, new):
    new = new[new["age"] < 50]
    found, scored = card.evaluate(new), card.predict(new)
    edges = found.cut_offs["cut_off"].tolist()
    bands = scored.groupby(pd.cut(scored["score"], [-np.inf, *edges, np.inf], right=False))
    table = found.calibration
    assert table["rows"].tolist() == bands.size().tolist()
    assert table["rate"].tolist() == pytest.approx(bands["bad"].mean().tolist())
    assert table["predicted"].tolist() == pytest.approx(bands["probability"].mean().tolist())
    assert table["fitted_share"].tolist() == pytest.approx([0.1] * 10, abs=0.02)
    now, then = bands.size().to_numpy() / len(new), table["fitted_share"].to_numpy()
    assert found.psi == pytest.approx((now - then) @ np.log(now / then))
    for cut, *figures in found.cut_offs.to_numpy():
        kept = scored["bad"][scored["score"] >= cut]
        expected = [len(kept) / len(new), kept.mean(), 1 - kept.sum() / new["bad"].sum()]
        assert figures == pytest.approx(expected)


@pytest.mark.parametrize("preset", [None, "scorecard"])
def test_a_few_distinct_scores_keep_their_bands(loans, preset):
    card = ea.fit_scorecard(loans, features=["owns_home", "late_payments"], preset=preset, **LOANS)
    assert card.evaluate(loans).psi == pytest.approx(0, abs=1e-9)
    assert len(card.bands.rows) > 2


def test_the_standard_error_is_that_of_a_bootstrap(card, new):
    scored, random = card.predict(new[:1500]), np.random.default_rng(0)
    draws = (scored.iloc[random.integers(1500, size=1500)] for _ in range(300))
    ginis = [2 * roc_auc_score(own["bad"], own["probability"]) - 1 for own in draws]
    assert card.evaluate(new[:1500]).gini_error == pytest.approx(np.std(ginis), rel=0.12)


def test_weights_count_and_unlabelled_rows_do_not(loans, new):
    card = ea.fit_scorecard(loans.assign(w=1.0), weight="w", **LOANS)
    new = new.assign(w=new["age"] / 7, bad=new["bad"].mask(new.index < 500))
    found, known = card.evaluate(new), new[500:]
    arguments = known["bad"], card.predict(known)["probability"]
    assert (found.rows, found.labelled) == (5000, 4500)
    assert found.auc == pytest.approx(roc_auc_score(*arguments, sample_weight=known["w"]))
    assert found.log_loss == pytest.approx(log_loss(*arguments, sample_weight=known["w"]))


def test_more_classes_are_each_measured_against_the_rest(loans, new):
    loans, new = (own.assign(bad=own["bad"] + (own["age"] > 60)) for own in (loans, new))
    card = ea.fit_scorecard(loans, **LOANS)
    found, shares = card.evaluate(new), card.predict(new).filter(like="probability")
    assert found.auc == pytest.approx(roc_auc_score(new["bad"], shares, multi_class="ovr"))
    assert found.log_loss == pytest.approx(log_loss(new["bad"], shares))


def test_periods_are_measured_apart_and_immature_labels_are_left_out(caplog):
    table = synthetic_snapshots(1500)
    roles = {"target": "churn", "entity": "customer_id", "time": "month"}
    card = ea.fit_scorecard(table, holdout="3 months", label_delay="3 months", **roles)
    periods = card.evaluate(table, every="quarter").periods.set_index("period")
    assert "flatter" in caplog.text
    assert periods["place"][-3:].tolist() == ["train", "holdout", "later"]
    assert periods.loc["2025-Q4", "labelled"] == 0
    assert periods["auc"].isna().tolist() == [False] * 7 + [True]
    own = card.predict(table[table["month"].dt.to_period("Q") == "2024Q3"])
    assert periods["auc"]["2024-Q3"] == pytest.approx(roc_auc_score(own["churn"], -own["score"]))


def test_only_its_own_rows_draw_a_notice(card, loans, new, caplog):
    card.evaluate(new[: len(loans)])
    assert "flatter" not in caplog.text
    card.evaluate(loans)
    assert "flatter" in caplog.text


def test_one_class_has_no_auc_and_no_target_is_refused(card, new):
    found = card.evaluate(new[new["bad"] == 0])
    assert (found.auc, found.ks) == (None, None)
    assert found.log_loss > 0
    with pytest.raises(ea.EntropyAssetsError, match="'bad'"):
        card.evaluate(new.drop(columns="bad"))


def test_the_report_shows_the_points_and_measures_with_names_as_text(loans, new, tmp_path):
    loans, new = (own.rename(columns={"age": "<i>age"}) for own in (loans, new))
    card = ea.fit_scorecard(loans, preset="scorecard", **LOANS)
    ea.write_report(card, tmp_path / "report.html", batch=new)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<i>age" not in page
    assert f"<td>{roc_auc_score(new['bad'], -card.predict(new)['score']):.4f}<td>" in page
    for own in card.to_frame().query("column == 'income' and points != 0").itertuples():
        assert f"{own.label}<td>{own.rows:,}<td>{own.points:+}".replace("<td>-", "<td>−") in page
    assert all(title in page for title in ("ROC", "Calibration by band", "cut-offs: batch"))
