"""A column of text gets its type from the share of its rows, in a file and in a frame."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import entropy_assets as ea
from entropy_assets.columns.values import with_codes
from tests.examples import saved, stepped

INCOMES = stepped(np.random.default_rng(0).permutation(5000) * 17 + 900, 40_000)
MOMENTS = pd.Series(pd.date_range("2015-01-01 08:00:07", periods=600, freq="4D 1min"))


@pytest.fixture(params=["file", "frame"])
def given(request, tmp_path):
    """The table with its `x` as this text."""

    def data(table, text):
        table = table.assign(x=text)
        return saved(table, tmp_path) if request.param == "file" else table

    return data


def with_words(table, words):
    text = table["x"].astype(str)
    text[: len(words)] = words
    return text


def groups(data, **options):
    return ea.fit(data, target="y", **options).to_frame()[["label", "rows"]].values.tolist()


@pytest.mark.parametrize(
    ("distinct", "words"),
    [
        (5000, ["unknown", "refused", "pending", "tbc", "none given", "12OO"]),
        (5000, ["unknown"] * 4000),
        (5000, ["100000+"]),
        (37, ["unknown"]),
        (5, ["unknown"]),
    ],
    ids=["six words", "mostly one word", "a band", "37 numbers", "a rating"],
)
def test_words_among_numbers_are_named_and_the_remedy_gives_the_clean_groups(
    given, distinct, words
):
    table = stepped(np.arange(5000) % distinct, distinct // 2 + 2000 * (len(words) > 10))
    data = given(table, with_words(table, words))
    with pytest.raises(ea.EntropyAssetsError, match="Column 'x' holds numbers, except") as refusal:
        ea.fit(data, target="y")
    assert all(repr(word) in str(refusal.value) for word in set(words))
    clean = table.assign(x=table["x"].mask(table.index < len(words)))
    assert groups(data, missing_values=sorted(set(words))) == groups(clean)


@pytest.mark.parametrize("first", ["?", " ", "0500", "900"])
def test_whole_numbers_are_numbers(given, first):
    clean = INCOMES.assign(x=pd.to_numeric(with_words(INCOMES, [first]), errors="coerce"))
    assert groups(given(INCOMES, with_words(INCOMES, [first]))) == groups(clean)
    assert len(groups(clean)) > 1


def test_one_question_mark_in_a_frame_from_pandas(tmp_path):
    path = saved(INCOMES.assign(x=with_words(INCOMES, ["?"])), tmp_path)
    assert ea.fit(pd.read_csv(path), target="y") == ea.fit(path, target="y")
    assert ea.profile(pd.read_csv(path), target="y")["read_as_missing"][0] == ["?"]


@pytest.mark.parametrize(
    "shares",
    [
        {"0": 25, "1": 25, "2": 25, "3+": 25},
        {"0": 60, "1": 30, "2": 9, "3+": 1},
        {"0": 60, "1": 39, "unknown": 1},
        {"gold": 30, "10": 30, "rent": 40},
        {"1": 30, "2": 30, "3": 29, "A": 11},
    ],
    ids=str,
)
def test_a_scale_or_a_mix_stays_levels(given, shares):
    text = np.repeat(list(shares), list(shares.values()))
    found = ea.profile(given(INCOMES[:100], text), target="y").iloc[0]
    assert (found["type"], found["top_levels"]) == ("text", shares)


def test_nine_rows_in_ten_are_nearly_all(given):
    with pytest.raises(ea.EntropyAssetsError, match="10 rows hold 'A'"):
        ea.profile(given(INCOMES[:100], ["1", "2", "3"] * 30 + ["A"] * 10))


@pytest.mark.parametrize(
    ("distinct", "kind"), [(12, "categorical"), (3750, "high_cardinality"), (3751, "continuous")]
)
def test_digits_that_a_frame_stores_as_text_are_never_read_unsaid(distinct, kind, caplog):
    table = INCOMES.assign(x=(INCOMES.index % distinct).astype(str))
    assert ea.fit(table, target="y").column("x").kind == kind
    (notice,) = caplog.messages
    assert "'x'" in notice
    assert "kind=" in notice
    caplog.clear()
    coded = ea.fit(table, target="y", columns={"x": {"kind": "high_cardinality"}})
    assert coded.column("x").type == "text"
    assert not caplog.messages


def test_leading_zeros_mark_codes_and_say_so(given, caplog):
    emap = ea.fit(given(INCOMES, INCOMES["x"].map("{:05}".format)), target="y")
    assert emap.column("x").type == "text"
    assert "leading zeros" in caplog.text


def test_a_class_may_be_any_text(tmp_path):
    table = INCOMES.assign(y=["1", "2", "3", "10"] * 1249 + ["U"] * 4)
    assert ea.fit(saved(table, tmp_path), target="y").classes == ("1", "10", "2", "3", "U")


@pytest.mark.parametrize(
    ("form", "first", "last"),
    [
        ("%Y-%m-%d %H:%M:%S GMT", "2015-01-01 08:00:07", "2021-07-24 17:59:07"),
        ("%a, %d %b %Y %H:%M:%S GMT", "2015-01-01 08:00:07", "2021-07-24 17:59:07"),
        ("%H:%M:%S", 8 * 3600 + 7, 17 * 3600 + 59 * 60 + 7),
        ("%I:%M %p", 8 * 3600, 17 * 3600 + 59 * 60),
        *((form, "2015-01-01", "2021-07-01") for form in ("%b-%y", "%m/%Y", "%Y/%m", "%Y-%b")),
        *((form, "2015-01-01", "2021-07-01") for form in ("%B %Y", "%Y-%m", "%YM%m", "%b%Y")),
    ],
)
def test_times_and_months_are_ordered(given, form, first, last):
    found = ea.profile(given(INCOMES[:600], MOMENTS.dt.strftime(form)), target="y").iloc[0]
    assert (found["kind"], found["min"], found["max"]) == ("continuous", first, last)


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d %H:%M:%S EST", "%a %b %d %H:%M:%S %Y", "%G-W%V", "%d-%b", "%d. Foo %Y"]
)
def test_dates_that_cannot_be_read_are_refused(given, form):
    with pytest.raises(ea.EntropyAssetsError, match=r"Column 'x' holds dates .* cannot be read"):
        ea.fit(given(INCOMES[:600], MOMENTS.dt.strftime(form)), target="y")


@pytest.mark.parametrize(("form", "rows"), [("%b-%d", 600), ("%b %d", 7), ("%b%d", 7)])
def test_days_without_a_year_are_not_taken_for_years(given, form, rows):
    with pytest.raises(ea.EntropyAssetsError, match=r"'Jan.?01' may be a day"):
        ea.profile(given(INCOMES[:rows], MOMENTS[:rows].dt.strftime(form)))


@pytest.mark.parametrize(
    "levels",
    [["1:10", "1:20", "1:50"], [f"{year}-{year - 1999:02}" for year in range(2001, 2013)]],
    ids=["ratios", "fiscal years"],
)
def test_what_only_looks_like_a_time_is_levels(given, levels):
    found = ea.profile(given(INCOMES[:120], np.resize(levels, 120)), target="y").iloc[0]
    assert (found["type"], found["distinct"]) == ("text", len(levels))


@pytest.mark.parametrize("classes", [("08:00", "12:00"), ("Feb-21", "Jan-21")])
def test_classes_that_look_like_times_stay_as_written(classes, tmp_path):
    path = saved(INCOMES.assign(y=np.array(classes)[INCOMES["y"].astype(int)]), tmp_path)
    assert ea.fit(path, target="y", positive=classes[0]).classes == classes


def test_one_long_postcode_does_not_make_amounts_of_the_rest(given):
    codes = ["100011234", *(f"{3000 + 19 * at:05}" for at in range(1, 5000))]
    assert ea.profile(given(INCOMES, codes), target="y")["type"][0] == "text"


def test_a_word_among_dates_is_named(given):
    with pytest.raises(ea.EntropyAssetsError, match="holds dates, except that 1 row holds 'soon'"):
        ea.fit(given(INCOMES[:600], ["soon", *MOMENTS[1:].dt.strftime("%d/%m/%Y")]), target="y")


@pytest.mark.parametrize("level", ["NA", "None"])
def test_a_level_does_not_hang_on_a_cell_in_another_column(level, tmp_path, caplog):
    table = pd.DataFrame({"x": ["ES", "FR", level, ""] * 100, "n": "1", "y": [0, 1] * 200})
    table.loc[0, "n"] = level
    found = ea.profile(saved(table, tmp_path), target="y").set_index("column")
    assert found.loc["x", "top_levels"] == {"ES": 100, "FR": 100, level: 100}
    assert found["missing"].tolist() == [100, 1]
    ea.fit(tmp_path / "t.csv", target="y")
    assert f"Column 'x' has the level {level!r}" in caplog.text


def test_a_decimal_mark_does_not_hang_on_a_cell_in_another_column(tmp_path):
    table = pd.DataFrame({"x": ["1.234", "2.345", "3.456"], "n": ["1", "2", "3"]})
    assert ea.profile(saved(table, tmp_path))["min"][0] == 1.234
    with pytest.raises(ea.EntropyAssetsError, match=r"'x' .* is ambiguous.*Set decimal"):
        ea.profile(saved(table.assign(n=["1", "2", "3,5"]), tmp_path))


@pytest.mark.parametrize("stored", [pa.string(), pa.large_string(), pa.int64(), pa.float64()])
def test_a_long_column_is_coded_as_arrow_codes_it(stored):
    random = np.random.default_rng(0)
    late = np.append(random.integers(50, size=70_000), random.integers(500, size=5000))
    values = pa.array(late, mask=random.random(len(late)) < 0.1).cast(stored)
    assert with_codes(values).equals(values.dictionary_encode())
