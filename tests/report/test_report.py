import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import entropy_assets as ea
from entropy_assets.demo import synthetic_loans
from entropy_assets.measure.maps import summarise
from tests.examples import LOANS, TEXTBOOK, draw, from_counts
from tests.report.pages import Page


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
    assert page.count("<svg") == 2 * sum(len(column.groups) > 1 for column in emap.columns)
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


def test_it_opens_with_what_needs_attention(loans, tmp_path):
    table = loans.assign(bad=np.where(loans["bad"], "bad", "good"), written_off=loans["bad"])
    spec = ea.fit(table, **LOANS).to_spec("income")
    emap = ea.fit(table, spec, columns={"purpose": {"groups": [["car", None]]}})
    ea.write_report(emap, tmp_path / "report.html", batch=table.assign(purpose="boat"))
    text = Page(tmp_path / "report.html").text
    attention = text[text.index("Needs attention") : text.index("Result")]
    wanted = [
        "A check of the batch failed: column 'purpose'",
        "positive class is good only because it comes last",
        "known beforehand: written_off",
        "never met: purpose",
        "one class only, whose value rests on smoothing: written_off",
        "Judge them on other rows: income",
        "no reason given: purpose",
    ]
    assert [own for own in wanted if own not in attention] == []
    assert "groups: [[car, null]]" in text
    assert not re.search(r"\bNone\b|p = 0[,)]", text)


@pytest.fixture(scope="module")
def wordy():
    """Long Japanese labels, an interaction of them, and 1,500 levels."""
    random = np.random.default_rng(0)
    branch, code = random.integers(12, size=9000), random.integers(1500, size=9000)
    x = random.normal(size=9000)
    table = pd.DataFrame(
        {
            "支店": [f"東京都千代田区丸の内一丁目にある法人融資課の支店その{at}" for at in branch],
            "code": [f"z{at}." for at in code],
            "x": x,
            "y": draw(
                random, 0.15 + 0.3 * ((branch % 2) ^ (x > 0)) + 0.3 * (code % 2) + branch / 60
            ),
        }
    )
    return table, ea.fit(table, target="y", interactions=[["支店", "x"]])


def test_every_level_can_be_found(wordy, tmp_path):
    table, emap = wordy
    ea.write_report(emap, tmp_path / "report.html")
    assert set(re.findall(r"z\d+\.", Page(tmp_path / "report.html").text)) == set(table["code"])


OVERLAPS = """() => [...document.querySelectorAll("svg")].flatMap((chart) => {
  const frame = chart.getBoundingClientRect();
  const texts = [...chart.querySelectorAll("text:not([transform*=rotate])")];
  return texts.filter((text, at) => {
    const a = text.getBoundingClientRect();
    return a.left < frame.left || a.right > frame.right || texts.slice(0, at).some((other) => {
      const b = other.getBoundingClientRect();
      return a.left < b.right && b.left < a.right && a.top + 3 < b.bottom && b.top + 3 < a.bottom;
    });
  }).map((text) => text.textContent);
})"""


def test_it_prints_whole_on_a4_and_no_text_of_a_chart_overlaps(browser, wordy, tmp_path):
    table, emap = wordy
    ea.write_report(emap, tmp_path / "report.html", batch=table)
    page = browser.new_page(viewport={"width": 703, "height": 1000})  # A4 less its margins
    page.goto((tmp_path / "report.html").as_uri())
    page.fill("#filter", "nothing")
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("section:visible").count() == len(emap.columns)
    assert page.locator("details td").count() == page.locator("details td:visible").count() > 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 703
    assert page.evaluate(OVERLAPS) == []


def test_on_a_phone_a_table_says_that_it_scrolls_and_the_top_is_at_hand(browser, loans, tmp_path):
    ea.write_report(ea.fit(loans, **LOANS), tmp_path / "report.html")
    page = browser.new_page(viewport={"width": 375, "height": 700})
    page.goto((tmp_path / "report.html").as_uri() + "#c3")
    page.wait_for_selector("#c3 .overflows")
    assert 0 <= page.get_by_text("↑ Top").bounding_box()["y"] < 40
