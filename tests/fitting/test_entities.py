"""An entity's rows share a fold, and count for what they are worth."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binomtest, chi2_contingency
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import entropy_assets as ea
from entropy_assets.database.sessions import render
from entropy_assets.database.templates import tuned
from entropy_assets.demo import synthetic_snapshots
from entropy_assets.measure import summarise
from tests.examples import draw, groups_by_column, panel


def woe(encoded):
    return encoded.filter(like="__woe")


@pytest.mark.parametrize(
    "options",
    [{"keys": ["customer_id", "month"]}, {"entity": "customer_id", "time": "month"}],
    ids=str,
)
def test_a_model_scores_new_customers_as_it_does_its_training_table(options):
    emap, train = ea.fit_encode(panel(), target="y", **options)
    model, new = LogisticRegression().fit(woe(train), train["y"]), ea.encode(emap, panel(seed=1))
    areas = [roc_auc_score(own["y"], model.decision_function(woe(own))) for own in (train, new)]
    assert areas == pytest.approx([0.72, 0.72], abs=0.02)
    assert list(new.columns[:3]) == ["customer_id", "month", "y"]
    assert (emap.entities.columns, emap.entities.count) == (("customer_id",), 3000)
    again = ea.fit(panel().sample(frac=1, random_state=0), target="y", **options)
    assert (again, again.columns) == (emap, emap.columns)


def test_noise_has_one_group_and_selection_keeps_the_driver():
    table, options = panel(noise=10), {"target": "y", "keys": "customer_id", "exclude": "month"}
    groups = groups_by_column(ea.fit(table, alpha=1e-6, **options))
    assert [name for name in groups if groups[name] > 1] == ["driver"]
    for alpha in (0.05, 1):
        assert ea.fit(table, select_top=1, alpha=alpha, **options).sources == ["driver"]


@pytest.mark.parametrize(("months", "shared"), [(3, 1), (12, 0.5), (12, 0), (36, 1), (None, 0.8)])
def test_noise_passes_about_alpha_of_the_time(months, shared):
    random = np.random.default_rng(0)
    owner = np.repeat(np.arange(500), months or random.integers(1, 37, 500))

    def latent():
        own = random.normal(size=500)[owner]
        return shared**0.5 * own + (1 - shared) ** 0.5 * random.normal(size=len(owner))

    kinds = (lambda z: z, lambda z: z > 0.5, lambda z: z.round().astype(str))
    table = pd.DataFrame({f"x{at}": kinds[at % 3](latent()) for at in range(240)})
    emap = ea.fit(table.assign(id=owner, y=latent() > 0.7), target="y", entity="id", alpha=0.1)
    assert 0.04 <= (emap.summary()["groups"] > 1).mean() <= 0.15


def leavers(customers, levels, effect=0):
    """Those who leave have three rows, and the others twelve. Only `x0` can tell."""
    random = np.random.default_rng(0)
    codes = random.integers(levels, size=(100, customers))
    y = draw(random, expit(effect * random.normal(size=levels)[codes[0]] - 1))
    fixed = pd.DataFrame(
        {f"x{at}": np.char.add("l", own.astype(str)) for at, own in enumerate(codes)}
    )
    return fixed.assign(y=y).loc[fixed.index.repeat(np.where(y, 3, 12))].reset_index(names="id")


@pytest.mark.parametrize("levels", [40, 400, 10**6])
def test_many_levels_are_noise_also_where_leavers_have_fewer_rows(levels):
    emap = ea.fit(leavers(800, levels), target="y", entity="id", alpha=0.1)
    assert (emap.summary()["groups"] > 1).mean() <= 0.15


SKEWED = {
    "a few long histories": lambda random: np.where(np.arange(3000) < 4, 36, 1),
    "a house account": lambda random: np.where(np.arange(2000) < 1, 500, 5),
    "half the rows in one": lambda random: np.where(np.arange(800) < 1, 2400, 3),
    "a power law": lambda random: np.ceil(random.pareto(1.1, 800)).clip(1, 2000).astype(int),
}


@pytest.mark.parametrize(("name", "role"), list(zip(SKEWED, ["keys", "entity"] * 2, strict=True)))
def test_noise_passes_no_more_often_where_a_few_entities_have_most_rows(name, role, caplog):
    summaries = []
    for random in map(np.random.default_rng, range(8)):
        sizes = SKEWED[name](random)
        numbers = pd.DataFrame(random.normal(size=(len(sizes), 12))).add_prefix("number")
        levels = pd.DataFrame(random.integers(200, size=numbers.shape).astype(str))
        table = numbers.join(levels.add_prefix("level"))
        table = table.assign(y=draw(random, np.full(len(sizes), 0.3)))
        table = table.loc[table.index.repeat(sizes)].reset_index()
        summaries.append(ea.fit(table, target="y", **{role: "index"}).summary())
    found = pd.concat(summaries)
    assert ((found["groups"] > 1).groupby(found["kind"]).mean() <= 0.11).all()
    is_lopsided = name in ("half the rows in one", "a power law")
    assert ("a few of them set the values" in caplog.text) == is_lopsided


@pytest.mark.parametrize("most_counts", [tuned.most_level_counts, 100 * 60 * 2])
def test_a_real_effect_of_many_levels_is_kept(most_counts, monkeypatch):
    monkeypatch.setattr(tuned, "most_level_counts", most_counts)
    table = leavers(3000, 200, effect=1)[["id", "x0", "y"]]
    assert len(ea.fit(table, target="y", entity="id", alpha=0.001).column("x0").groups) > 1


@pytest.mark.parametrize(
    ("name", "value"), [("replicates", 30), ("pools", 7), ("effect_chance", 0.1)]
)
def test_the_design_effects_notice_their_constants(name, value, monkeypatch, request):
    table = synthetic_snapshots(600, 12)
    free = np.random.default_rng(0).normal(size=(len(table), 30))
    table = table.join(pd.DataFrame(free).add_prefix("free"))

    def effects():
        emap = ea.fit(table, target="churn", entity="customer_id", time="month")
        return [column.design_effect for column in emap.columns]

    before = effects()
    monkeypatch.setattr(tuned, name, value)
    render.cache_clear()
    request.addfinalizer(render.cache_clear)
    assert effects() != before


def test_a_fixed_column_has_the_customers_evidence_and_a_free_one_the_rows():
    random, table = np.random.default_rng(5), panel(noise=0).drop(columns="month")
    table["kind"] = pd.cut(table["driver"] / 6 + panel(seed=2)["driver"], [-9, -1, 0, 1, 9]).astype(
        str
    )
    table["free"] += 0.06 * table["y"]
    table["mood"] = random.choice(list("abcd"), len(table))
    emap = ea.fit(table, target="y", entity="customer_id")
    once = table.drop_duplicates("customer_id")
    expected = chi2_contingency(pd.crosstab(once["kind"], once["y"])).pvalue
    kind = emap.column("kind")
    assert np.log(kind.evidence.p_value) == pytest.approx(np.log(expected), rel=0.25)
    assert kind.design_effect == pytest.approx(12, rel=0.2)
    plain = ea.fit(table.assign(customer_id=table.index), target="y", entity="customer_id")
    assert len(plain.column("free").groups) > 1
    for name in ("free", "mood"):
        assert emap.column(name).design_effect == 1
        assert emap.column(name).groups == plain.column(name).groups


def test_groups_smoothing_and_intervals_are_those_of_one_row_each():
    table = panel(noise=0)[["customer_id", "driver", "y"]]
    options = {"target": "y", "entity": "customer_id", "cuts": [-1, 0, 0.5, 1]}
    emap, once = ea.fit(table, **options), ea.fit(table.drop_duplicates(), **options)
    column, alone = emap.column("driver"), once.column("driver")
    assert column.design_effect == 12
    (summary,) = summarise(emap, [column])
    for group, own in zip(column.groups, alone.groups, strict=True):
        assert group.counts == tuple(12 * count for count in own.counts)
        assert (group.smoothing, group.woe) == (12 * own.smoothing, pytest.approx(own.woe))
        expected = binomtest(own.counts[1], own.rows).proportion_ci(method="wilson")
        ends = summary.intervals[group.group]
        assert (ends["share_low"], ends["share_high"]) == pytest.approx(expected, abs=1e-6)
    assert ea.check(emap).success
    assert {
        group.smoothing for group in ea.fit(table, smoothing=10, **options).columns[0].groups
    } == {10}
    cut = [
        ea.fit(own, target="y", entity="customer_id") for own in (table, table.drop_duplicates())
    ]
    assert len(cut[0].columns[0].groups) == len(cut[1].columns[0].groups)


def test_no_row_sees_a_label_of_its_entity():
    table, options = panel(600, 6), {"target": "y", "entity": "customer_id", "time": "month"}
    options |= {"alpha": 1, "interactions": [["driver", "noise0"]]}
    own = table["customer_id"] == 7
    before, after = (
        woe(ea.fit_encode(each, **options)[1])
        for each in (table, table.assign(y=table["y"].mask(own, 1 - table["y"])))
    )
    assert before[own].equals(after[own])
    assert not before[~own].equals(after[~own])


def test_an_interaction_of_noise_does_not_split():
    table, options = panel(noise=6).drop(columns=["driver", "month"]), {"entity": "customer_id"}
    sets = [["noise0", "noise1"], ["noise2", "free"], ["noise3", "noise4"]]
    emap = ea.fit(table, target="y", interactions=sets, alpha=0.001, **options)
    assert [len(column.groups) for column in emap.columns if column.axes] == [1, 1, 1]
    found = ea.fit(table, target="y", interactions="auto", **options)
    assert not any(column.axes for column in found.columns)


@pytest.mark.parametrize(
    ("keys", "entity"),
    [
        (["month", "customer_id"], "customer_id"),
        (["row", "customer_id"], "customer_id"),
        (["account", "customer_id", "month"], "customer_id"),
        (["branch", "customer_id", "month"], "customer_id"),
        (["seen", "customer_id"], "customer_id"),
        (["seen_text", "customer_id"], "customer_id"),
        (["row", "month"], None),
        (["row", "branch"], None),
        (["row"], None),
    ],
)
def test_the_entity_is_the_key_that_stands_for_a_customer(keys, entity, caplog):
    table = panel(400, 12, noise=0)
    seen = pd.Timestamp("2025-01-01") + pd.to_timedelta(table.index // 4, "h")
    table = table.assign(
        row=table.index, account=table.index // 6, branch=table["customer_id"] % 25
    )
    table = table.assign(seen=seen, seen_text=seen.astype(str))
    found = ea.fit(table, target="y", keys=keys, features="driver").entities
    assert (found and found.columns[0]) == entity
    assert ("'customer_id' is taken as the entity" in caplog.text) == bool(entity)


@pytest.mark.parametrize(
    ("rows", "distinct", "is_entity"),
    [
        (200, 20, True),
        (200, 19, False),
        (200, 190, True),
        (200, 191, False),
        (60, 55, True),
        (60, 56, False),
    ],
)
def test_an_entity_has_twenty_values_and_a_twentieth_of_its_rows_or_five_repeat(
    rows, distinct, is_entity
):
    # A key's rows differ in class, so that no class holds repeats of its own.
    place = np.arange(rows)
    table = pd.DataFrame(
        {"key": np.where(place < 2 * (rows - distinct), place // 2, place), "y": place % 2}
    )
    table = table.assign(key=place % distinct) if distinct < rows / 2 else table
    assert bool(ea.fit(table.assign(x=place), target="y", keys="key").entities) == is_entity


@pytest.mark.parametrize("name", ["id", "mob_no"])
@pytest.mark.parametrize(("customers", "months"), [(400, 12), (40, 120), (16, 60)])
@pytest.mark.parametrize("form", ["%Y-%m-%d", "%Y%m"])
def test_beside_a_time_the_other_key_is_the_entity(name, customers, months, form):
    table = panel(customers, months, noise=0).rename(columns={"customer_id": name})
    written = table.pop("month").dt.strftime(form)
    table["seen"] = written.astype(int) if form == "%Y%m" else written
    found = ea.fit(table, target="y", keys=[name, "seen"], features="driver").entities
    are_both_like_times = (name, form) == ("mob_no", "%Y%m") and customers <= 366
    assert (found and found.columns) == (None if are_both_like_times else (name,))


@pytest.mark.parametrize("keys", [["region", "month"], ["month"], ["year", "month"]], ids=str)
@pytest.mark.parametrize("is_counted", [False, True])
def test_a_region_or_a_month_of_many_rows_is_no_entity(keys, is_counted):
    months = pd.period_range("2024-01", periods=24, freq="M").strftime("%Y%m").astype(int)
    index = pd.MultiIndex.from_product([range(5), months, [0, 1]], names=["region", "month", "y"])
    table = index.to_frame(index=False).eval("year = month // 100").eval("tariff = region % 3")
    table["n"] = 20 + 30 * table["y"] * table["tariff"]
    table = table if is_counted else table.loc[table.index.repeat(table["n"])].assign(n=1)
    emap = ea.fit(table, target="y", keys=keys, frequency="n", features="tariff")
    assert (emap.entities, groups_by_column(emap)) == (None, {"tariff": 3})


@pytest.mark.parametrize(("options", "warns"), [({}, True), ({"keys": "row"}, False)])
def test_a_time_with_no_word_of_the_customer_gets_a_notice(options, warns, caplog):
    table = panel(100, 6).reset_index(names="row")
    ea.fit(table, target="y", time="month", features="free", **options)
    assert ("taken as a different customer's" in caplog.text) == warns


@pytest.mark.parametrize(("accounts", "entity"), [(10, "owner"), (11, "account")])
def test_a_customer_has_up_to_ten_accounts(accounts, entity):
    table = panel(330, 3, noise=0).rename(columns={"customer_id": "account"})
    table["owner"] = table["account"] // accounts
    emap = ea.fit(table, target="y", keys=["owner", "account", "month"], features="driver")
    assert emap.entities.columns == (entity,)


def test_an_entity_may_be_several_columns_and_carry_changes_nothing():
    table = panel(600, 6).assign(bank=lambda own: own["customer_id"] % 3, note="=1+1")
    table["number"] = table.pop("customer_id") // 3
    options = {"target": "y", "entity": ["bank", "number"], "time": "month"}
    emap, train = ea.fit_encode(table, carry="note", **options)
    assert emap.entities.count == 600
    assert train.iloc[:, :5].equals(table[["bank", "number", "month", "note", "y"]])
    assert woe(train).equals(woe(ea.fit_encode(table, exclude="note", **options)[1]))
    assert list(ea.encode(emap, table[emap.sources])) == emap.feature_names
    assert '"bank",\n    "number",\n    "month",\n    "note"' in ea.to_sql(emap, "rows")


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda ids: ids % 3, {}, "has 3 distinct values, too few for 5 folds. .* lower folds"),
        (lambda ids: ids.mask(ids < 2), {}, "missing in 12 rows, .* Give each its entity"),
        (lambda ids: ids, {"time": "customer_id"}, "cannot be both the entity and the time"),
        (lambda ids: ids, {"features": "customer_id"}, "is the entity, so it cannot be a feature"),
    ],
)
def test_a_bad_entity_is_refused(change, options, message):
    table = panel(100, 6).assign(customer_id=lambda own: change(own["customer_id"]))
    with pytest.raises(ea.EntropyAssetsError, match=message):
        ea.fit_encode(table, target="y", entity="customer_id", **options)


def noise(rows=3000):
    return panel(rows, 1, noise=4).drop(columns=["customer_id", "month", "driver"])


@pytest.mark.parametrize("how", ["twice", "minority", "resampled", "numbered"])
def test_copies_of_rows_count_once_and_share_a_fold(how, caplog):
    table = noise()
    copied = {
        "minority": pd.concat([table, *[table[table["y"] == 1]] * 3]),
        "resampled": table.sample(frac=1, replace=True, random_state=0),
    }.get(how, pd.concat([table, table]))
    options = {"target": "y", "alpha": 0.001}
    if how == "numbered":
        copied, options = copied.assign(row=np.arange(len(copied))), options | {"keys": "row"}
    emap = ea.fit(copied, **options)
    assert set(groups_by_column(emap).values()) == {1}
    assert emap.entities.count == copied.index.nunique()
    assert "as after oversampling" in caplog.text
    train = ea.fit_encode(copied, **options | {"alpha": 1})[1]
    assert (woe(train).groupby(level=0).nunique() == 1).all(axis=None)
    assert roc_auc_score(train["y"], train["employer__woe"]) == pytest.approx(0.5, abs=0.04)


def test_copies_of_a_rare_class_are_found_in_a_long_table():
    table = noise(100_000)
    rare = table[table["y"] == 1][:300]
    emap = ea.fit(pd.concat([table[table["y"] == 0], rare, rare]), target="y")
    assert emap.rows - emap.entities.count == 300


@pytest.mark.parametrize("how", ["minority", "twice"])
def test_a_copied_class_is_found_where_some_rows_repeat_by_chance_too(how):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers([600, 30, 5], size=(3000, 3)).astype(str))
    table = table.add_prefix("x").assign(y=random.random(3000) < 0.1)
    copies = table[table["y"]].sample(2400, replace=True, random_state=0)
    emap = ea.fit(pd.concat([table, table if how == "twice" else copies]), target="y", alpha=0.01)
    assert set(groups_by_column(emap).values()) == {1}


def naturally_repeating():
    random = np.random.default_rng(0)
    small = pd.DataFrame(random.integers(3, size=(5000, 4)), columns=list("abcd")).astype(str)
    party = draw(random, np.full(500, 0.5))
    votes = pd.DataFrame({f"v{at}": party ^ (random.random(500) < 0.1) for at in range(16)})
    area = random.integers(400, size=5000)
    income, density = random.normal(size=(2, 400))[:, area]
    places = pd.DataFrame({"area": area.astype(str), "income": income, "density": density})
    is_dormant, activity = random.random(20_000) < 0.03, random.lognormal(size=(20_000, 1))
    uses = (random.poisson(activity * [20, 10, 8, 5, 3]) + 1) * ~is_dormant[:, None]
    churn = draw(random, np.where(is_dormant, 0.6, 0.003))
    return {
        "dormant accounts": pd.DataFrame(uses).add_prefix("uses").assign(y=churn),
        "small categories": small.assign(y=draw(random, expit(small["a"].astype(int) - 1))),
        "a label that follows from them": small.assign(y=small["a"] > small["b"]),
        "columns that go together": votes.assign(y=party),
        "facts about an area": places.assign(y=draw(random, expit(2 * income))),
        "one rounded number": pd.DataFrame({"x": income.round(2), "y": income > 0}),
        "a few copies": pd.concat([noise(), noise()[:30]]),
    }


@pytest.mark.parametrize("name", naturally_repeating())
def test_natural_repeats_are_independent_rows(name):
    assert ea.fit(naturally_repeating()[name], target="y").entities is None


def test_naming_an_entity_of_single_rows_keeps_copies_apart():
    copied = pd.concat([noise()] * 2, ignore_index=True).reset_index()
    assert ea.fit(copied, target="y", entity="index").entities is None


@pytest.mark.parametrize("options", [{}, {"folds": 0}, {"keys": "row"}], ids=str)
def test_selection_goes_by_gain_out_of_fold_in_any_order_of_the_rows(options):
    random = np.random.default_rng(1)
    weak, many = random.normal(size=3000), random.integers(300, size=3000).astype(str)
    table = pd.DataFrame({"many": many, "weak": weak, "y": draw(random, expit(0.25 * weak))})
    table = table.assign(row=table.index) if "keys" in options else table
    options = {"target": "y", "columns": {"many": {"merge": "none"}}, **options}
    assert ea.rank(table, **options)["column"][0] == "many"
    emap = ea.fit(table, select_top=1, **options)
    assert emap.sources == ["weak"]
    assert ea.rank(table, select_top=1, **options)["column"][0] == "weak"
    again = ea.fit_encode(table[::-1], select_top=1, **options)[0]
    assert (again, again.dropped) == (emap, emap.dropped)


@pytest.mark.parametrize("role", ["entity", "keys"])
def test_neighbours_refuse_an_entity(role):
    with pytest.raises(ea.EntropyAssetsError, match="nor allow for an entity"):
        ea.rank(panel(100), target="y", estimator="neighbours", **{role: "customer_id"})
