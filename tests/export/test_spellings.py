"""One answer everywhere: however a value is spelled or stored, every engine agrees, or stops."""

import unicodedata
from decimal import Decimal
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import entropy_assets as ea
from tests import reference
from tests.awkward import assert_same
from tests.examples import TEXTBOOK, from_counts
from tests.export.databases import ENGINES, TABLE

nfc, nfd = partial(unicodedata.normalize, "NFC"), partial(unicodedata.normalize, "NFD")

WORDS = [
    *("gold", "rent", "no file", "kit", "O'Neil", "a;b", "None", "na", "true"),
    *("two\nlines", "0", "10", "-3", "007", "1.5"),
    *("León", "Málaga y Gijón", "ÉCOLE", "Straße", "İzmir", "ırmak", "Ångström", "Việt Nam", "ǰ"),
    *("Москва", "Йошкар-Ола", "οδος", "ΟΔΌΣ", "서울", "がっこう", "กรุ่ง", "கொழும்பு", "ọ́ja"),
]  # fmt: skip
BLANKS = ["", "", " ", "\t", "\r\n", "\xa0", "\u2009", "\u2003", "\u3000", "\x1f", "\x85"]
CHANGES = [
    *(str, str.upper, str.lower, str.title, str.swapcase, nfd),
    lambda text: nfd(text.upper()),
    lambda text: text.replace(" ", "\xa0"),
    lambda text: text.lstrip("0"),
    lambda text: text.replace("\n", "\r\n"),
    lambda text: text.replace("\n", "\r"),
    *(
        partial(lambda ending, text: text + ending, each)
        for each in (".0", ".00", ",0", ".000", "s")
    ),
    lambda text: nfd(text[: len(text) // 2]) + text[len(text) // 2 :],
    lambda text: text.replace("k", "\u212a").replace("Å", "\u212b").replace(";", "\u037e"),
    lambda text: text.replace("ệ", "ê\u0323").replace("\u0e38\u0e48", "\u0e48\u0e38"),
]
SPARK_ENGINES = {"spark engine": "spark", "spark connect engine": "spark_connect"}
EVERYWHERE = [
    *(pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in ENGINES),
    *(pytest.param(name, marks=pytest.mark.xdist_group("spark")) for name in SPARK_ENGINES),
]

pytestmark = pytest.mark.filterwarnings("ignore:PySpark does not yet")


def encoded_on(request, engine, emap, table):
    if engine in ENGINES:
        return ENGINES[engine](request, table, ea.to_sql(emap, TABLE, engine))
    frame = request.getfixturevalue(SPARK_ENGINES[engine]).createDataFrame(table)
    # Counting looks values up by another statement than encoding does.
    pd.testing.assert_frame_equal(
        ea.drift(emap, frame, by="group"), ea.drift(emap, table, by="group")
    )
    return ea.encode(emap, frame).toArrow().to_pandas()


def numbered(**columns):
    return pa.table({"id": range(len(next(iter(columns.values())))), **columns})


def one_group_each(levels, **options):
    table = from_counts({level: (9, 1 + at) for at, level in enumerate([*levels, None])})
    options = {"outputs": ["group", "imputed"], "columns": {"x": {"kind": "categorical"}}} | options
    return ea.fit(table.assign(id=table.index), target="y", keys="id", **TEXTBOOK, **options)


def assert_agrees(request, engine, emap, table):
    found, expected = encoded_on(request, engine, emap, table), ea.encode(emap, table).to_pandas()
    if (
        engine not in ("duckdb", "postgres")
        and pa.types.is_string(table["x"].type)
        and "x__imputed" in found
    ):
        found["x__imputed"] = found["x__imputed"].map(
            lambda own: nfc(own) if isinstance(own, str) else own
        )
    assert_same(found, expected)


@st.composite
def spellings(draw):
    """Some levels, what means missing, and many ways to write those and other texts."""
    levels = draw(st.lists(st.sampled_from(WORDS), min_size=8, max_size=20, unique=True))
    levels += draw(st.sampled_from([[], [], [], ["aB", "Ab"]]))  # then case matters
    markers = draw(st.sampled_from([None, None, ["unknown", "Vacío", "-9"]]))
    random = draw(st.randoms(use_true_random=True))
    texts = [
        random.choice(BLANKS) + change(word) + random.choice(BLANKS)
        for word in [*WORDS, "aB", "1", "false", "", *reference.MARKERS, *(markers or ())]
        for change in CHANGES
    ]
    return levels, markers, [None, *dict.fromkeys(texts)]


@settings(max_examples=40)
@given(spellings())
def test_a_spelling_gets_the_level_that_the_manual_says(drawn):
    levels, markers, texts = drawn
    emap = one_group_each(levels, missing_values=markers)
    groups = {level: group.group for group in emap.column("x").groups for level in group.levels}
    meant = [
        reference.level_meant(text, list(groups), markers or reference.MARKERS) for text in texts
    ]
    expected = [(groups | {None: 0, "unseen": -1})[level] for level in meant]
    assert ea.encode(emap, numbered(x=texts))["x__group"].to_pylist() == expected


@pytest.mark.parametrize("engine", EVERYWHERE)
def test_every_engine_gives_a_spelling_the_same_group(request, engine):
    @settings(max_examples=4 if "spark" in engine else 15)
    @given(spellings())
    def agrees(drawn):
        levels, markers, texts = drawn
        emap = one_group_each(levels, missing_values=markers)
        mixed = [text for text in texts if text and text not in (nfc(text), nfd(text))]
        if engine in ("duckdb", "postgres"):
            mixed = []
        assert_agrees(request, engine, emap, numbered(x=[t for t in texts if t not in mixed]))
        # Each takes a query of its own, which only SQLite runs quickly.
        for text in mixed if engine == "sqlite" else ():
            try:
                assert_agrees(request, engine, emap, numbered(x=[text]))
            except pd.errors.DatabaseError as error:
                assert "mixes Unicode forms" in str(error)  # noqa: PT017 - to stop is allowed

    agrees()


@pytest.mark.parametrize("engine", EVERYWHERE)
def test_markers_numbers_and_spaces_that_once_split_the_engines(request, engine):
    emap = one_group_each(["gold", "10", "rent"])
    table = numbered(x=["Null", "Nan", "10.00", "10,0", "gold\u2009", "null"])
    found = encoded_on(request, engine, emap, table).sort_values("id")
    assert found["x__group"].tolist() == [
        -1,
        -1,
        *[group_of(emap, "10")] * 2,
        group_of(emap, "gold"),
        0,
    ]


def group_of(emap, level):
    return next(group.group for group in emap.column("x").groups if level in group.levels)


@pytest.mark.parametrize("engine", EVERYWHERE[2:3] + EVERYWHERE[:1])
def test_text_in_mixed_unicode_forms_matches_where_the_engine_composes(request, engine):
    emap, table = one_group_each(["Málaga y Gijón", "b"]), numbered(x=["Ma\u0301laga y Gijón"])
    assert encoded_on(request, engine, emap, table)["x__group"][0] == group_of(
        emap, "Málaga y Gijón"
    )


@pytest.mark.parametrize("engine", [EVERYWHERE[1], *EVERYWHERE[3:]])
def test_text_in_mixed_unicode_forms_stops_the_other_engines(request, engine):
    emap, table = one_group_each(["Málaga y Gijón", "b"]), numbered(x=["Ma\u0301laga y Gijón"])
    with pytest.raises(Exception, match="mixes Unicode forms"):
        encoded_on(request, engine, emap, table)


@pytest.mark.parametrize("engine", EVERYWHERE)
@pytest.mark.parametrize("stored", [pa.float64(), pa.decimal128(18, 4)], ids=str)
def test_codes_stored_as_fractions_match_their_levels(request, engine, stored):
    emap = one_group_each(["007", "12345678", "2.5", "x"], outputs="group", missing_values=["-9"])
    codes = [7, 12345678, Decimal("2.5"), 99, -9, None]
    values = pa.array(codes, pa.decimal128(18, 4)).cast(stored)
    expected = [*(group_of(emap, level) for level in ("007", "12345678", "2.5")), -1, 0, 0]
    assert (
        encoded_on(request, engine, emap, numbered(x=values)).sort_values("id")["x__group"].tolist()
        == expected
    )


@pytest.mark.parametrize("engine", EVERYWHERE[:1] + EVERYWHERE[2:])
def test_timestamps_among_levels_that_look_like_dates_stop_the_query(request, engine):
    emap, day = one_group_each(["2020-01-01", "never"]), pd.Timestamp("2020-01-01")
    assert_agrees(request, engine, emap, numbered(x=["2020-01-01", "2020-01-02"]))
    with pytest.raises(Exception, match="was fitted as text"):
        encoded_on(request, engine, emap, numbered(x=[day.to_pydatetime()]))


@pytest.mark.parametrize("engine", EVERYWHERE)
@pytest.mark.parametrize("stored", [np.float32, np.float64])
def test_numbers_on_and_beside_edges_and_codes_agree(request, engine, stored):
    cuts = [1e-5, 0.1, 0.7999999999, 1.23456789012, 33554450]
    special = {"odd": [0.3, -999], "endless": ["-inf"]}
    table = pd.DataFrame({"id": range(80), "x": np.linspace(-1, 2, 80), "y": [0, 1] * 40})
    options = {
        "outputs": ["group", "imputed"],
        "columns": {"x": {"cuts": cuts, "special": special}},
    }
    emap = ea.fit(table, target="y", keys="id", missing_values=[0.6], **options)
    on = np.array([*cuts, 0.3, 0.6, -999], stored)
    beside = [np.nextafter(on, stored(side)) for side in (-np.inf, np.inf)]
    values = np.concatenate([on, *beside, np.array([np.inf, -np.inf, np.nan, -0.0], stored)])
    groups = ea.encode(emap, numbered(x=values))["x__group"].to_pylist()
    assert groups[:8] + groups[-4:] == [1, 2, 3, 4, 5, -2, -1, -2, 6, -3, -1, 1]
    if engine == "sqlite":  # it has one width
        values = values.astype(str).astype(float)
    found, expected = (
        encoded_on(request, engine, emap, numbered(x=values)),
        ea.encode(emap, numbered(x=values)).to_pandas(),
    )
    # Past 2²⁴, databases print one float32 with different last digits.
    assert_same(*(each.astype({"x__imputed": stored}) for each in (found, expected)))


@pytest.mark.parametrize("engine", EVERYWHERE)
@pytest.mark.parametrize(
    ("levels", "arriving"),
    [([True, False], ["TRUE", "0", "maybe", "NA", None]), ([1.5, 3, np.inf], [1.5, 3, 4, None])],
    ids=["booleans", "numbers as levels"],
)
def test_imputation_agrees(request, engine, levels, arriving):
    assert_agrees(request, engine, one_group_each(levels), numbered(x=arriving))


@pytest.fixture(scope="module")
def with_decimal_commas(tmp_path_factory):
    path = tmp_path_factory.mktemp("commas") / "amounts.csv"
    path.write_text("id;x;y\n" + "".join(f"{at};{7 * at},5;{int(at > 150)}\n" for at in range(300)))
    return ea.fit(path, target="y", keys="id", outputs=["group", "imputed"])


@pytest.mark.parametrize("engine", EVERYWHERE[1:])
def test_numbers_as_text_are_read_alike_or_stop_the_query(request, engine, with_decimal_commas):
    plain = ["7", " 1800.5 ", "1e3", "+2", "\u2009", "NA", "n.d.", "-", "nan", None]
    assert_agrees(request, engine, with_decimal_commas, numbered(x=plain))
    for text in ("1.234", "1,5", "12d", "Null"):
        with pytest.raises(Exception, match=f"must hold numbers, but holds {text}"):
            encoded_on(request, engine, with_decimal_commas, numbered(x=[text]))


@pytest.mark.parametrize("engine", [EVERYWHERE[1], *EVERYWHERE[3:]])
def test_dates_as_text_are_read_alike_or_stop_the_query(request, engine):
    days = pd.DataFrame(
        {"id": range(40), "x": pd.date_range("2020-01-01", periods=40), "y": [0, 1] * 20}
    )
    columns = {"x": {"cuts": ["2020-01-10"], "special": [pd.Timestamp("2020-01-20")]}}
    emap = ea.fit(days, target="y", keys="id", outputs="group", columns=columns)
    texts = [
        "2020-01-10",
        "2020-01-10 00:00:00.000001",
        "2020-01-09T23:59:59.9999",
        "2020-01-20",
        "NaT",
    ]
    found = encoded_on(request, engine, emap, numbered(x=texts)).sort_values("id")
    assert found["x__group"].tolist() == [1, 2, 1, -2, -1]
    for text in ("now", "2020-02-30", "10/01/2020"):
        with pytest.raises(Exception, match=f"must hold dates, but holds {text}"):
            encoded_on(request, engine, emap, numbered(x=[text]))
