import re
from xml.etree import ElementTree

import pytest
from scipy import stats

import entropy_assets as ea
from entropy_assets.demo import synthetic_loans
from entropy_assets.measure.maps import summarise
from tests.examples import LOANS, TEXTBOOK, from_counts


def test_it_holds_what_a_validator_needs(loans, tmp_path):
    columns = {"age": {"cuts": [30, 60], "reason": "Set by lending policy"}}
    emap, train = ea.fit_encode(loans.assign(written_off=loans["bad"]), columns=columns, **LOANS)
    batch = synthetic_loans(900, seed=1).assign(written_off=0, purpose="boat")
    ea.write_report(emap, tmp_path / "report.html", encoded=train, batch=batch)
    page = (tmp_path / "report.html").read_text()
    wanted = [
        emap.version,
        "Set by lending policy",
        "Merge log",
        "Missing has its own group",
        "likely leak",
        "min_group_share",
    ]
    assert [text for text in wanted if text not in page] == []
    assert "column &#39;purpose&#39;: 0% of its values are missing and 100% unseen" in page
    assert page.count("<svg") == sum(len(column.groups) > 1 for column in emap.columns)
    assert not re.search(r"""(src|href)=["']?(?!#|["'])|url\(|@import""", page)


def test_intervals_are_wilsons_and_equal_entropies_are_pointed_out():
    emap = ea.fit(
        from_counts({"a": (90, 10), "b": (10, 90), "c": (50, 50)}), target="y", **TEXTBOOK
    )
    (summary,) = summarise(emap, emap.columns)
    assert emap.columns[0].groups[0].label == "b"
    wilson, first = (
        tuple(stats.binomtest(90, 100).proportion_ci(method="wilson")),
        summary.intervals[1],
    )
    assert (first["share_low"], first["share_high"]) == pytest.approx(wilson)
    assert (first["entropy_low"], first["entropy_high"]) == pytest.approx(
        [stats.entropy([p, 1 - p]) for p in wilson[::-1]]
    )
    assert summary.lookalikes == [(1, 3)]


def test_multiclass_intervals_cover_the_true_entropy():
    mix = [0.6, 0.3, 0.1]
    counts = stats.multinomial(80, mix, seed=0).rvs(300)
    emap = ea.fit(
        from_counts({f"l{at}": row for at, row in enumerate(counts)}), target="y", **TEXTBOOK
    )
    intervals = summarise(emap, emap.columns)[0].intervals.values()
    assert (
        0.92
        <= sum(i["entropy_low"] <= stats.entropy(mix) <= i["entropy_high"] for i in intervals) / 300
        <= 0.99
    )


def test_a_chart_is_well_formed_whatever_the_levels():
    emap = ea.fit(from_counts({"</text>&": (90, 10), "\x01]]>": (10, 90)}), target="y")
    texts = [
        element.text for element in ElementTree.fromstring(ea.plot(emap, "x")._repr_svg_()).iter()
    ]
    assert "</text>&" in texts


def test_in_a_browser_text_stays_text_nothing_overflows_and_the_filter_works(
    browser, loans, tmp_path
):
    name = '"><img src=x onerror="document.title=1">'
    emap = ea.fit(
        loans.rename(columns={"purpose": name}),
        columns={name: {"reason": "</td><script>document.title=1</script>"}},
        **LOANS,
    )
    ea.write_report(emap, tmp_path / "report.html")
    page = browser.new_page(viewport={"width": 375, "height": 700})
    page.goto((tmp_path / "report.html").as_uri())
    assert page.title() == f"Entropy map {emap.version}"
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.fill("#filter", "onerror")
    assert page.locator("section:not([hidden])").count() == 1
