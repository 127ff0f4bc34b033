"""Entropy, weight of evidence and smoothing."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import entropy_assets as ea
from tests import reference
from tests.examples import TEXTBOOK, from_counts, motogp, panel


def test_the_worked_example_comes_out_exactly():
    emap = ea.fit(motogp(), target="gana", **TEXTBOOK)
    entropies = {group.label: group.entropy for group in emap.column("piloto").groups}
    assert entropies == {"Jorge Lorenzo": 0.6615632381579821, "Marc Márquez": 0.6869615765973234}
    assert emap.column("piloto").unseen.entropy == 0.6914160776171183
    assert len(emap.column("circuito").groups) == 9


def test_the_worked_example_has_no_significant_column():
    emap = ea.fit(motogp(), target="gana")
    assert [len(column.groups) for column in emap.columns] == [1, 1, 1]


@given(
    st.integers(0, 999), st.integers(2, 5), st.sampled_from([0, 0.5, 10]), st.sampled_from(["e", 2])
)
def test_values_agree_with_the_reference(seed, classes, smoothing, base):
    counts = np.random.default_rng(seed).integers(1, 40, (6, classes))
    table = from_counts({f"level {at}": row for at, row in enumerate(counts)})
    emap = ea.fit(
        table, target="y", merge="none", min_group_share=0, smoothing=smoothing, base=base
    )
    for group in emap.column("x").groups:
        row, totals = counts[int(group.label[-1])], counts.sum(0)
        shares = reference.shares(row, totals, smoothing)
        assert group.counts == tuple(row)
        assert group.entropy == pytest.approx(
            stats.entropy(shares, base=np.e if base == "e" else 2), abs=1e-12
        )
        assert group.probability == pytest.approx(shares, abs=1e-12)
        woe = [reference.weight_of_evidence(row, totals, smoothing, c) for c in range(classes)]
        assert group.woe == pytest.approx(woe, abs=1e-12)


@pytest.mark.parametrize("classes", [5, 12, 19])
def test_an_even_mix_never_exceeds_log_k(classes):
    emap = ea.fit(from_counts({"a": [3] * classes, "b": [7] * classes}), target="y", **TEXTBOOK)
    assert [group.entropy for group in emap.columns[0].groups] == pytest.approx(
        [np.log(classes)] * 2
    )
    assert emap.to_frame()["entropy"].max() <= np.log(classes)


def test_a_pure_unsmoothed_group_has_finite_evidence_of_the_right_sign():
    emap = ea.fit(
        from_counts({"none": (3, 0), "all": (0, 3), "most": (990, 4)}), target="y", **TEXTBOOK
    )
    woe = emap.to_frame().set_index("label")["woe"]
    assert -np.inf < woe["none"] < 0 < woe["all"] < np.inf


def test_positive_turns_the_evidence_round():
    table = from_counts({"a": (90, 10), "b": (50, 50)})
    last, first = (
        ea.fit(table, target="y", **options).to_frame() for options in ({}, {"positive": 0})
    )
    assert first["woe"].tolist() == pytest.approx((-last["woe"]).tolist())
    with pytest.raises(ea.EntropyAssetsError, match="has the classes '0', '1'"):
        ea.fit(table, target="y", positive="bad")


def weighted_table():
    random = np.random.default_rng(3)
    x = random.choice([1.0, 2.0, 3.0, 4.0, np.nan, -999.0], 600)
    return pd.DataFrame(
        {"x": x, "y": random.integers(3, size=600), "w": random.integers(1, 6, 600)}
    )


def test_whole_weights_give_the_entropies_of_repeated_rows():
    table = weighted_table()
    options = {
        "target": "y",
        "smoothing": 0,
        "missing": "separate",
        "columns": {"x": {"cuts": [2.5], "special": [-999]}},
    }
    repeated = ea.fit(table.loc[table.index.repeat(table["w"])], exclude="w", **options).to_frame()
    weighted = ea.fit(table, weight="w", **options).to_frame()
    assert weighted["label"].tolist() == ["(-inf, 2.5]", "(2.5, inf)", "(missing)", "special: -999"]
    assert weighted["entropy"].tolist() == pytest.approx(repeated["entropy"].tolist(), abs=1e-12)


def test_rows_of_next_to_no_weight_count_for_next_to_nothing():
    table = pd.DataFrame({"x": [*range(8), *[10] * 100, *[20] * 100], "w": [1e-12] * 8 + [1] * 200})
    table["y"] = [0, 1] * 4 + [0] * 90 + [1] * 100 + [0] * 10
    groups = ea.fit(table, target="y", weight="w", smoothing=0).column("x").groups
    assert [group.probability[1] for group in groups] == pytest.approx([0.1, 0.9])


@pytest.mark.parametrize("scale", [1e-6, 0.37, 1000])
def test_the_scale_of_weights_changes_nothing(loans, scale):
    weights = np.random.default_rng(0).uniform(0.5, 3, len(loans))
    versions = {
        ea.fit(loans.assign(w=weights * s), target="bad", weight="w").version for s in (1, scale)
    }
    assert len(versions) == 1


def test_weights_that_undo_undersampling_leave_a_test_as_strong_as_it_was():
    table = from_counts({"a": (520, 480), "b": (480, 520)})
    plain = ea.fit(table, target="y").columns[0].evidence.p_value
    weighted = ea.fit(table.assign(w=np.where(table["y"], 1, 20)), target="y", weight="w")
    assert weighted.columns[0].evidence.p_value == pytest.approx(plain, rel=0.05)


@pytest.mark.parametrize("kept", [0.15, 0.5])
def test_nor_do_they_make_noise_significant(kept):
    random = np.random.default_rng(0)
    numbers = pd.DataFrame(random.normal(size=(3000, 60))).add_prefix("x")
    levels = pd.DataFrame(random.integers(300, size=(3000, 60))).map("z{}".format).add_prefix("z")
    y = (random.random(3000) > kept).astype(int)
    emap = ea.fit(numbers.join(levels).assign(y=y, w=np.where(y, 1, 50)), target="y", weight="w")
    assert sum(len(column.groups) > 1 for column in emap.columns) <= 12  # 6 are expected


def test_nor_among_the_many_levels_of_entities():
    table, random = panel(customers=800), np.random.default_rng(0)
    levels = pd.DataFrame(random.integers(200, size=(800, 40))).map("z{}".format).add_prefix("z")
    table = table.join(levels, on="customer_id").assign(w=np.where(table["y"], 1, 50))
    emap = ea.fit(table, target="y", weight="w", entity="customer_id", features=list(levels))
    assert sum(len(column.groups) > 1 for column in emap.columns) <= 5  # 2 are expected


def test_uneven_weights_do_not_make_noise_significant():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(2000, 100))).add_prefix("x")
    emap = ea.fit(
        table.assign(y=random.integers(2, size=2000), w=random.gamma(1, 50, 2000)),
        target="y",
        weight="w",
    )
    assert sum(len(column.groups) > 1 for column in emap.columns) <= 12


@pytest.mark.parametrize("weight", [np.nan, -1, np.inf])
def test_an_unusable_weight_is_refused(weight):
    table = weighted_table().astype({"w": float})
    table.loc[3, "w"] = weight
    with pytest.raises(
        ea.EntropyAssetsError, match="weight 'w' is missing, negative or infinite in 1 rows"
    ):
        ea.fit(table, target="y", weight="w")


def test_no_group_is_surer_than_its_rows_allow():
    random = np.random.default_rng(0)
    x = random.normal(size=3000)
    groups = (
        ea.fit(pd.DataFrame({"x": x, "y": x + 0.3 * random.logistic(size=3000) > 0}), target="y")
        .columns[0]
        .groups
    )
    assert all(min(group.probability) > 0.2 / group.rows for group in groups)
