"""Every figure on the page, worked out again from the raw file and the page's own labels."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import entropy_assets as ea
from tests import reference
from tests.examples import draw, draw_classes, saved
from tests.report.pages import Page, shows


def loans(seed, rows=4000):
    random = np.random.default_rng(seed)
    age, job = random.integers(20, 60, rows).astype(float), random.choice(list("abcde"), rows)
    risk = (40 - age) / 15 + (job == "a") - 1.5
    table = pd.DataFrame({"age": age, "job": job, "bad": draw(random, expit(risk))})
    table.loc[random.random(rows) < 0.05, "age"] = np.nan
    table.loc[:59, ["job", "bad"]] = "none", 1
    return table


def members(values, label):
    """The rows that a label names."""
    found = pd.Series(False, values.index)
    for part in label.removesuffix(" pure").split(" | "):
        if part == "(missing)":
            found |= values.isna()
        elif part.startswith("("):
            found |= values.between(*map(float, part[1:-1].split(", ")), inclusive="right")
        else:
            found |= values == part
    return found


def assert_shown(cells, values):
    assert [pair for pair in zip(cells, values, strict=True) if not shows(*pair)] == []


def observed_woe(counts, totals, positive):
    is_infinite = counts[positive] in (0, counts.sum())
    return reference.weight_of_evidence(counts, totals, int(is_infinite), positive)


def information_value(counts, totals, positive):
    rest = (counts.sum() - counts[positive]) / (totals.sum() - totals[positive])
    return (counts[positive] / totals[positive] - rest) * observed_woe(counts, totals, positive)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    batch = loans(1, 1000)
    batch.loc[700:, "job"], batch.loc[600:699, "job"] = "new", None
    paths = saved(loans(0), folder, "loans.csv"), saved(batch, folder, "march.csv")
    ea.fit(paths[0], target="bad").save(folder / "map.json")
    ea.write_report(folder / "map.json", folder / "report.html", batch=paths[1])
    return Page(folder / "report.html"), *map(pd.read_csv, paths)


def groups_shown(page, name):
    return [row for row in page.rows("groups", name) if row[0]]


def test_the_heading(written):
    page, raw, _ = written
    bads = raw["bad"].sum()
    assert "loans.csv, 4,000 rows" in page.text
    assert "march.csv, 1,000 rows" in page.text
    assert f"Fitted at {pd.Timestamp.now('UTC'):%Y-%m}" in page.text
    assert f"1: {bads:,} ({bads / 4000:.2%})" in page.text
    assert "The positive class is bad = 1" in page.text


@pytest.mark.parametrize("name", ["age", "job"])
def test_each_group(written, name):
    page, raw, _ = written
    totals, values = np.bincount(raw["bad"]), []
    for _, label, *cells in groups_shown(page, name):
        counts = np.bincount(raw["bad"][members(raw[name], label)], minlength=2)
        rows, m = counts.sum(), reference.rows_to_add(counts, totals)
        encoded = reference.shares(counts, totals, m)
        values.append(information_value(counts, totals, 1))
        assert label.endswith(" pure") == (0 in counts)
        assert_shown(cells.pop(5).split("–"), reference.wilson(counts[1], rows))
        observed = counts[1] / rows, observed_woe(counts, totals, 1), stats.entropy(counts)
        woe = reference.weight_of_evidence(counts, totals, m, 1)
        assert_shown(
            cells,
            [
                rows,
                rows / 4000,
                *counts,
                *observed,
                m,
                encoded[1],
                woe,
                stats.entropy(encoded),
                values[-1],
            ],
        )
    total = list(filter(None, page.rows("groups", name)[-1][2:]))
    assert_shown(total, [4000, 1, *totals, totals[1] / 4000, stats.entropy(totals), sum(values)])


def test_missing_keeps_its_own_count_within_a_group(written):
    page, raw, _ = written
    (row,) = (own for own in page.rows("groups", "age") if own[1] == "of which missing")
    labels = raw["bad"][raw["age"].isna()]
    assert_shown(list(filter(None, row[2:])), [len(labels), *np.bincount(labels)])


def counts_by_group(page, table, name):
    labels = [row[1] for row in groups_shown(page, name)]
    return np.array(
        [np.bincount(table["bad"][members(table[name], own)], minlength=2) for own in labels]
    )


def test_the_ranking(written):
    page, raw, _ = written
    totals = np.bincount(raw["bad"])
    p_values = {
        "age": reference.signal_p_value(raw["age"].to_numpy(), raw["bad"].to_numpy()),
        "job": reference.independence_p_value(pd.crosstab(raw["job"], raw["bad"]).to_numpy()),
    }
    assert len(page.rows("ranks")) == 2
    for name, _, groups, gain, _, ratio, value, p_value, _ in page.rows("ranks"):
        counts = counts_by_group(page, raw, name)
        sizes = counts.sum(1)
        gained = stats.entropy(totals) - sizes @ stats.entropy(counts, axis=1) / 4000
        summed = sum(information_value(own, totals, 1) for own in counts)
        assert_shown(
            [groups, gain, ratio, value, p_value],
            [len(counts), gained, gained / stats.entropy(sizes), summed, p_values[name]],
        )


def test_the_merge_log(written):
    page, raw, _ = written
    for *sides, statistic, p_value, _ in page.rows(None, "job"):
        counts = (np.bincount(raw["bad"][members(raw["job"], own)]) for own in sides)
        assert_shown([statistic, p_value], reference.pearson(*counts))


@pytest.mark.parametrize("name", ["age", "job"])
def test_the_batch(written, name):
    page, raw, batch = written
    before, after = (counts_by_group(page, own, name) for own in (raw, batch))
    rows, new = page.rows("batch", name), np.bincount(batch["bad"]) - after.sum(0)
    if name == "job":
        first, *rows = rows
        assert first[:2] == ["new", "300 of new levels, 100 newly missing"]
        assert_shown(first[2:7], [400, 0.4, 0, 0.4 * np.log(4000), new[1] / 400])
    old_shares, shares = before.sum(1) / 4000, after.sum(1) / 1000
    parts = (shares - old_shares) * np.log(shares / old_shares)
    rates = [own[:, 1] / own.sum(1) for own in (after, before)]
    for row, *values in zip(rows, after.sum(1), shares, old_shares, parts, *rates, strict=True):
        assert_shown(row[2:], values)

    totals = before.sum(0)
    mixes = [reference.shares(own, totals, reference.rows_to_add(own, totals)) for own in before]
    lifts = np.array(mixes) / (totals / 4000)

    def gain(counts, everyone):
        scaled = lifts / (lifts @ (everyone / everyone.sum()))[:, None]
        return (counts * np.log(scaled)).sum() / everyone.sum()

    moved = abs(stats.entropy(after, axis=1) - stats.entropy(before, axis=1))
    (summary,) = (row[1:] for row in page.rows("shifts") if row[0] == name)
    assert_shown(
        summary,
        [
            parts.sum() + (name == "job") * 0.4 * np.log(4000),
            batch[name].isin(["new"]).mean(),
            batch[name].isna().mean(),
            raw[name].isna().mean(),
            np.average(moved, weights=after.sum(1)),
            gain(after, after.sum(0) + new) / gain(before, totals),
        ],
    )


def test_every_one_of_nineteen_classes(tmp_path):
    random = np.random.default_rng(0)
    x = random.integers(8, size=3000)
    y = draw_classes(random, random.dirichlet([0.3] * 19, 8)[x])
    raw, totals = pd.DataFrame({"x": np.array(list("abcdefgh"))[x], "y": y}), np.bincount(y)
    ea.write_report(emap := ea.fit(raw, target="y"), tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    parts = [[row[1:] for row in part] for part in page.tables["x", "classes"]]
    by_class = np.char.strip(np.hstack(parts)).reshape(19, 8, 3)
    for at, (_, label, *cells) in enumerate(groups_shown(page, "x")):
        counts = np.bincount(y[members(raw["x"], label)], minlength=19)
        m = reference.rows_to_add(counts, totals)
        encoded = reference.shares(counts, totals, m)
        value = np.average(
            [information_value(counts, totals, c) for c in range(19)], weights=totals
        )
        entropies = stats.entropy(counts), m, stats.entropy(encoded)
        assert_shown(cells, [counts.sum(), counts.sum() / 3000, *entropies, value])
        for c in range(19):
            woe = reference.weight_of_evidence(counts, totals, m, c)
            assert_shown(by_class[c, at], [counts[c], encoded[c], woe])
    assert all(f">{name}</text>" in ea.plot(emap, "x").svg for name in emap.classes)


def test_weighted_counts_add_up_to_the_rows_and_still_give_the_values(tmp_path):
    raw = loans(0).assign(w=lambda own: np.where(own["bad"], 1, 20))
    ea.write_report(ea.fit(raw, target="bad", weight="w"), tmp_path / "report.html")
    scaled = raw["w"] * 4000 / raw["w"].sum()
    for row in groups_shown(Page(tmp_path / "report.html"), "age"):
        inside = members(raw["age"], row[1])
        counts, m = np.bincount(raw["bad"][inside], scaled[inside]), float(row[10])
        assert_shown(row[4:6], counts)
        woe = reference.weight_of_evidence(counts, np.bincount(raw["bad"], scaled), m, 1)
        assert float(row[12].replace("−", "-")) == pytest.approx(woe, abs=1e-3)
